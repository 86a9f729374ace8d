package tfrunner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/replica"
)

// Each trial is a module with a directory and a calling file of its own, so the file in a diagnostic tells whose it is.
//
// Terraform validates before it plans, and errors at that stage would hide those of rules that read two variables.
// So values reach a trial through root variables, which are unknown until the plan. The control is a
// trial that always fails: if Terraform does not say so, then its silence about the others means nothing.
var control = &rule{variables: []string{"reached"}, files: map[string]string{"control.tf": `
variable "reached" {
  validation {
    condition     = !var.reached
    error_message = "The plan was reached."
  }
}
`}}

var (
	trialFile  = regexp.MustCompile(`(?:\./)?tfrunner-trial-(\d+)(?:[/\\]|\.tf$)`)
	loadedFile = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)
)

// maxTrials is the number of trials for one process. Terraform's time is quadratic in it.
const maxTrials = 250

// judge runs Terraform once, and gives each of the trials its errors.
func (t *table) judge(ctx context.Context, trials []*trial) error {
	check := &trial{rule: control, values: []string{"true"}}
	trials = append(slices.Clip(trials), check)
	env, err := sandboxEnv(t.cfg.Env)
	if err != nil {
		return err
	}
	dropPrefix(env, "TF_VAR_")
	env["GOGC"] = cmp.Or(env["GOGC"], "400") // the process is small and brief, and spends much of it collecting
	tf := engine.Terraform{Binary: t.binary.Path, Env: env}
	if tf.Dir, err = t.write(trials); err != nil {
		return fmt.Errorf("write the validation table: %w", err)
	}

	args := []string{"plan", "-json", "-input=false", "-lock=false", "-var-file=" + t.private("values.tfvars")}
	_, err = tf.Run(ctx, engine.Command{Args: args, Log: t.private("log")})
	failed, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return errors.Join(errors.New("validate variables: Terraform judged nothing"), err)
	}
	e := &Error{Command: "plan", Output: t.obs.mask(failed.Output), cause: failed.Err}
	unclaimed := false
	for _, raw := range failed.Diagnostics {
		if Severity(raw.Severity) != SeverityError {
			continue
		}
		owner, d := t.locate(raw, trials)
		if unclaimed = unclaimed || owner == nil; owner != nil {
			owner.errors = append(owner.errors, d)
		}
		if owner != check && !slices.Contains(e.Diagnostics[:min(len(e.Diagnostics), maxShown)], d) {
			e.Diagnostics = append(e.Diagnostics, d)
		}
	}
	if unclaimed || len(check.errors) == 0 || failed.Killed || e.cancelled() {
		return e
	}
	return nil
}

// locate finds the trial that a diagnostic is about, if any, and rewrites it to speak of the real module.
func (t *table) locate(raw engine.Diagnostic, trials []*trial) (*trial, Diagnostic) {
	raw.Detail = trialFile.ReplaceAllString(raw.Detail, "")
	d := t.obs.masked([]engine.Diagnostic{raw})[0]
	match := trialFile.FindStringSubmatch(d.File)
	if match == nil {
		return nil, d
	}
	index, _ := strconv.Atoi(match[1])
	owner := trials[index]
	if d.File = strings.TrimPrefix(d.File, match[0]); d.File == "" {
		d.File = varFileName // the call stands for the place where the value was set
	}
	// Words that the module spells out are no secret, even if a weak password under test is among them.
	message, rest, _ := strings.Cut(raw.Detail, "\n\n")
	for _, text := range owner.files {
		if strings.Contains(text, `"`+message+`"`) {
			d.Detail = message + "\n\n" + t.obs.mask(rest)
		}
	}
	return owner, d
}

// write writes a root module that calls each trial, and returns its directory.
func (t *table) write(trials []*trial) (string, error) {
	dir, err := t.surroundings(trials)
	if err != nil {
		return "", err
	}
	type installed struct{ Key, Source, Dir string }
	manifest := []installed{{Dir: "."}}
	files := map[string]string{}
	var values strings.Builder
	for i, trial := range trials {
		name := fmt.Sprint("tfrunner-trial-", i)
		var declarations, arguments string
		for j, variable := range trial.variables {
			input := fmt.Sprintf("v%d_%d", i, j)
			declarations += fmt.Sprintf("variable %q {}\n", input)
			arguments += fmt.Sprintf("  %s = var.%s\n", variable, input)
			fmt.Fprintf(&values, "%s = %s\n", input, trial.values[j])
		}
		files[name+".tf"] = fmt.Sprintf("%smodule %q {\n  source = \"./%[2]s\"\n%s}\n", declarations, name, arguments)
		for file, text := range trial.files {
			files[filepath.Join(name, file)] = text
		}
		manifest = append(manifest, installed{Key: name, Source: "./" + name, Dir: name})
	}
	// Init would only write this.
	modules, _ := json.Marshal(map[string][]installed{"Modules": manifest})
	files[filepath.Join(".terraform", "modules", "modules.json")] = string(modules)

	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(t.private("values.tfvars"), []byte(values.String()), 0o600)
}

// surroundings returns a directory with no configuration, but with the module's other files if a rule may read them.
func (t *table) surroundings(trials []*trial) (string, error) {
	top, err := os.MkdirTemp(t.scratch, "table")
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(trials, func(trial *trial) bool { return trial.readsFiles }) {
		return top, nil
	}
	copied := replica.At(top, t.module.Dir)
	if _, err := copied.Fill(t.module, t.cfg.Include, top); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(copied.Dir)
	for _, entry := range entries {
		if loadedFile.MatchString(entry.Name()) && !entry.IsDir() {
			err = errors.Join(err, os.Remove(filepath.Join(copied.Dir, entry.Name())))
		}
	}
	return copied.Dir, err
}
