package varcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/memfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
)

// Each check is a module with a directory and a calling file of its own, so the file in a diagnostic tells whose it is.
//
// Terraform validates before it plans, and errors at that stage would hide those of rules that read two variables.
// So values reach a check through root variables, which are unknown until the plan. The control is a
// check that always fails: if Terraform does not say so, then its silence about the others means nothing.
var control = &rule{variables: []string{"reached"}, files: map[string]string{"control.tf": `
variable "reached" {
  validation {
    condition     = !var.reached
    error_message = "The plan was reached."
  }
}
`}}

var (
	checkFile  = regexp.MustCompile(`(?:\./)?tfrunner-check-(\d+)(?:[/\\]|\.tf$)`)
	loadedFile = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)
)

// plan runs Terraform once, and gives each of the checks its failures.
func (t *Table) plan(ctx context.Context, o Options, checks []*check) (err error) {
	reached := &check{rule: control, values: []string{"true"}}
	checks = append(slices.Clip(checks), reached)
	// The process is small and brief, and spends much of it collecting garbage.
	tf := o.Terraform.WithEnv(map[string]string{"GOGC": cmp.Or(o.Terraform.Env["GOGC"], "400")})
	maps.DeleteFunc(tf.Env, func(name, _ string) bool { return strings.HasPrefix(name, "TF_VAR_") })
	values := filepath.Join(o.Scratch, "values.tfvars")
	var offDisk memfile.Set // a value may be ephemeral
	defer offDisk.Close()
	if tf.Dir, err = t.emptyRoot(o, checks); err == nil {
		err = errors.Join(writeRoot(tf.Dir, checks), offDisk.Write(values, valuesOf(checks)))
	}
	if err != nil {
		return fmt.Errorf("write the validation table: %w", err)
	}

	args := []string{"plan", "-json", "-input=false", "-lock=false", "-var-file=" + values}
	_, err = tf.Run(ctx, engine.Command{Args: args, Log: filepath.Join(o.Scratch, "log")})
	failed, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return errors.Join(errors.New("validate variables: Terraform checked nothing"), err)
	}
	var others []engine.Diagnostic
	unclaimed := false
	for _, d := range failed.Diagnostics {
		if d.Severity != "error" {
			continue
		}
		owner, failure := locate(d, checks)
		if unclaimed = unclaimed || owner == nil; owner != nil {
			owner.failures = append(owner.failures, failure)
		}
		if owner != reached {
			others = append(others, failure.Diagnostic)
		}
	}
	if unclaimed || len(reached.failures) == 0 || failed.Killed || ctx.Err() != nil {
		failed.Diagnostics = others
		return failed
	}
	return nil
}

// locate finds the check that a diagnostic is about, if any, and rewrites it to speak of the real module.
func locate(d engine.Diagnostic, checks []*check) (*check, Failure) {
	d.Detail = checkFile.ReplaceAllString(d.Detail, "")
	match := checkFile.FindStringSubmatch(d.Range.Filename)
	if match == nil {
		return nil, Failure{Diagnostic: d}
	}
	index, _ := strconv.Atoi(match[1])
	owner := checks[index]
	d.Range.Filename = strings.TrimPrefix(d.Range.Filename, match[0])
	failure := Failure{Diagnostic: d}
	message, _, _ := strings.Cut(d.Detail, "\n\n")
	for _, text := range owner.files {
		if strings.Contains(text, `"`+message+`"`) {
			failure.Literal = message
		}
	}
	return owner, failure
}

// inputName names the root module's variable for one value of one check.
func inputName(check, value int) string { return fmt.Sprintf("v%d_%d", check, value) }

// valuesOf returns the root module's variable file.
func valuesOf(checks []*check) (text []byte) {
	for i, check := range checks {
		for j := range check.variables {
			text = fmt.Appendf(text, "%s = %s\n", inputName(i, j), check.values[j])
		}
	}
	return text
}

// writeRoot writes a root module that calls each check.
func writeRoot(dir string, checks []*check) error {
	manifest := []source.Installed{{Dir: "."}}
	files := map[string]string{}
	for i, check := range checks {
		name := fmt.Sprint("tfrunner-check-", i)
		var declarations, arguments string
		for j, variable := range check.variables {
			input := inputName(i, j)
			declarations += fmt.Sprintf("variable %q {}\n", input)
			arguments += fmt.Sprintf("  %s = var.%s\n", variable, input)
		}
		files[name+".tf"] = fmt.Sprintf("%smodule %q {\n  source = \"./%[2]s\"\n%s}\n", declarations, name, arguments)
		for file, text := range check.files {
			files[filepath.Join(name, file)] = text
		}
		manifest = append(manifest, source.Installed{Key: name, Source: "./" + name, Dir: name})
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return source.WriteManifest(filepath.Join(dir, ".terraform", "modules"), manifest) // init would only write this
}

// emptyRoot returns a directory with no configuration, but with the module's other files if a rule may read them.
func (t *Table) emptyRoot(o Options, checks []*check) (string, error) {
	top, err := os.MkdirTemp(o.Scratch, "table")
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(checks, func(c *check) bool { return c.readsFiles }) {
		return top, nil
	}
	copied := replica.At(top, t.tree.Dir)
	if _, err := copied.Fill(t.tree, o.Include, top); err != nil {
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
