// Package terragrunt turns a Terragrunt unit into a plain root module and its variables.
// Terragrunt itself evaluates the unit, with `render --json`; none of its language is parsed here.
package terragrunt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// configFile returns the name of the Terragrunt configuration in dir, or "".
func configFile(dir string) string {
	for _, name := range []string{"terragrunt.hcl.json", "terragrunt.hcl"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return name
		}
	}
	return ""
}

// IsUnit reports whether dir holds a Terragrunt configuration.
func IsUnit(dir string) bool { return dir != "" && configFile(dir) != "" }

// Options say how a unit is read.
type Options struct {
	Env    map[string]string // laid over this process's environment
	Binary string            // the engine, if the caller has chosen one
	Suite  bool              // the engine's test command is to run, so its extra_arguments count too
	Logger *slog.Logger
}

// A Unit is a directory as Terragrunt has evaluated it. It never changes, and may hold secrets.
type Unit struct {
	Dir    string            // absolute
	Binary string            // the engine that Terragrunt would run; "" leaves the choice open
	Env    map[string]string // of its extra_arguments

	// Warnings name what Terragrunt would do and a sandbox does not, and repeat Terragrunt's own.
	Warnings []string
	// Unappliable, if set, is why Terragrunt would refuse to apply the unit.
	Unappliable error

	options   Options
	config    config
	variables []variableArgument
}

// config is what `render --json` prints, as far as it matters here.
type config struct {
	Inputs    map[string]json.RawMessage
	Generate  map[string]generated
	Terraform struct {
		Source    string
		Arguments map[string]extraArguments  `json:"extra_arguments"`
		Include   []string                   `json:"include_in_copy"`
		Exclude   []string                   `json:"exclude_from_copy"`
		Before    map[string]json.RawMessage `json:"before_hook"`
		After     map[string]json.RawMessage `json:"after_hook"`
		OnError   map[string]json.RawMessage `json:"error_hook"`
	}
	RemoteState *struct{ Backend string } `json:"remote_state"`
	Dependency  map[string]struct {
		Path     string   `json:"config_path"`
		MocksFor []string `json:"mock_outputs_allowed_terraform_commands"`
	}
	Binary  string `json:"terraform_binary"`
	IAMRole string `json:"iam_role"`
	Exclude struct{ If bool }
	Engine  *struct{}
	Errors  *struct{}
}

// Read has Terragrunt evaluate the unit in dir. That runs its run_cmd calls, and reads the outputs of its dependencies.
func Read(ctx context.Context, dir string, o Options) (*Unit, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	u := &Unit{Dir: dir, options: o, Env: map[string]string{}}
	dependOnAncestors(dir)
	r, err := u.newRenderer(ctx)
	if err != nil {
		return nil, err
	}
	defer r.close()

	text, warnings, err := r.render(ctx, "--json")
	if err != nil {
		return nil, err
	}
	// What run_cmd prints comes first, and the configuration is the last line.
	if err := json.Unmarshal([]byte(text[strings.LastIndex(strings.TrimSpace(text), "\n")+1:]), &u.config); err != nil {
		return nil, fmt.Errorf("read what `terragrunt render --json` printed for %s: %w", dir, err)
	}
	u.Binary, u.Warnings = u.engine(u.config.Binary), warnings
	if err := u.restoreNumbers(ctx, r); err != nil {
		return nil, err
	}
	if err := u.readArguments(ctx, r); err != nil {
		return nil, err
	}
	u.warnOfTheRest()
	u.checkMockOutputs(warnings)
	return u, nil
}

// Format prints the directory alone.
func (u *Unit) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "Unit(%s)", u.Dir) }

func (u *Unit) getenv(name string) string {
	if value, set := u.options.Env[name]; set {
		return value
	}
	return os.Getenv(name)
}

// engine returns the binary that is named for the unit, or else OpenTofu if it is on PATH, as Terragrunt chooses.
func (u *Unit) engine(configured string) string {
	return cmp.Or(u.options.Binary, os.Getenv("TFRUNNER_BINARY"), u.getenv("TG_TF_PATH"), configured, u.lookPath("tofu"))
}

func (u *Unit) passOver(format string, args ...any) {
	u.Warnings = append(u.Warnings, "Not carried out: "+fmt.Sprintf(format, args...))
}

// warnOfTheRest names what is set for the unit and has no effect here.
func (u *Unit) warnOfTheRest() {
	c := u.config
	hooks := map[string]map[string]json.RawMessage{"before_hook": c.Terraform.Before, "after_hook": c.Terraform.After, "error_hook": c.Terraform.OnError}
	for _, kind := range slices.Sorted(maps.Keys(hooks)) {
		for _, name := range slices.Sorted(maps.Keys(hooks[kind])) {
			u.passOver("%s %q", kind, name)
		}
	}
	set := map[string]bool{
		"iam_role, so the providers use your own credentials": c.IAMRole != "",
		"the exclude block": c.Exclude.If, "the engine block": c.Engine != nil, "the errors block": c.Errors != nil,
	}
	for _, name := range []string{"TG_SOURCE", "TG_SOURCE_MAP", "TG_IAM_ASSUME_ROLE", "TG_AUTH_PROVIDER_CMD"} {
		set[name] = u.getenv(name) != ""
	}
	for _, what := range slices.Sorted(maps.Keys(set)) {
		if set[what] {
			u.passOver("%s", what)
		}
	}
}

var mocked = regexp.MustCompile(`^(?:Config (.+) is a dependency of .* has no outputs|Failed to read outputs from (.+) referenced in )`)

// checkMockOutputs finds mock outputs that are not meant to be applied. Render takes them whatever commands they are for.
func (u *Unit) checkMockOutputs(warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(u.config.Dependency)) {
		d := u.config.Dependency[name]
		if len(d.MocksFor) == 0 || slices.Contains(d.MocksFor, "apply") {
			continue
		}
		for _, warning := range warnings {
			match := mocked.FindStringSubmatch(warning)
			if match != nil && slices.Contains([]string{u.within(match[1] + match[2]), filepath.Dir(u.within(match[1] + match[2]))}, u.within(d.Path)) {
				u.Unappliable = fmt.Errorf("the outputs of dependency %q are mock ones, which the unit allows only for %s; "+
					"apply that dependency first, or mock the providers too, with Config.Mocks", name, strings.Join(d.MocksFor, ", "))
			}
		}
	}
}

// within returns path, taken from the unit's directory unless it is absolute.
func (u *Unit) within(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(u.Dir, path)
}
