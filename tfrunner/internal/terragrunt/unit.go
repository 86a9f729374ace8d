// Package terragrunt turns a Terragrunt unit into a plain root module and its variables.
// Terragrunt itself evaluates the unit, with `render --json`. It does so in a [View] of the checkout,
// where a few expressions are edited so that it sees the run that a sandbox makes.
package terragrunt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Options say how a unit is read.
type Options struct {
	Env    map[string]string // laid over this process's environment
	Binary string            // the engine, if the caller has chosen one
	Logger *slog.Logger

	// As in [View]. For a unit that is in one already, the view's own count.
	Command string

	mocked, real []string // providers, by their names

	// Applied holds the states of the units that have a sandbox, by their directories.
	Applied map[string]Applied
}

// Applied is the state of a unit's sandbox.
type Applied struct {
	statefile.State
	Marked tfplan.Outputs // with the marks of what a mock made up; nil if there are none
}

// Mock tells of a provider that is mocked, or is left real: by its name, by its source, as "all", or by the types that have stubs.
func (o *Options) Mock(provider string, leftReal bool, stubbed []string) {
	for _, typ := range stubbed {
		name, _, _ := strings.Cut(typ, "_")
		o.mocked = append(o.mocked, name)
	}
	switch {
	case leftReal:
		o.real = append(o.real, path.Base(provider))
	case provider == "all":
		o.mocked = append(o.mocked, account.Known()...)
	case provider != "":
		o.mocked = append(o.mocked, path.Base(provider))
	}
}

func (o Options) mocksAWS() bool {
	return slices.Contains(o.mocked, "aws") && !slices.Contains(o.real, "aws")
}

// Secrets returns those that a unit may be handed by the ones that are applied.
func (o Options) Secrets() (all []string) {
	for _, state := range o.Applied {
		all = append(all, state.Secrets()...)
	}
	return all
}

// A Unit is a directory as Terragrunt has evaluated it. It never changes, and may hold secrets.
type Unit struct {
	Dir    string            // absolute, and in the checkout, where a generated unit need not exist
	Binary string            // the engine that Terragrunt would run; "" leaves the choice open
	Env    map[string]string // of its extra_arguments

	// Warnings name what Terragrunt would do and a sandbox does not, and repeat Terragrunt's own.
	Warnings []string
	// Unappliable, if set, is why Terragrunt would refuse to apply the unit.
	Unappliable error
	// Unplannable, if set, is why a sandbox's plan could differ from Terragrunt's.
	Unplannable error
	// MadeUp leads to the inputs that come from what a dependency's mock made up, or from the mocked AWS identity.
	// The empty path stands for all variables that are set.
	MadeUp []tfaddr.Path

	options   Options
	view      *View
	file      string // the name of its configuration
	command   string // that it was evaluated for
	config    config
	variables []variableArgument
}

// config is what `render --json` prints, as far as it matters here.
type config struct {
	Inputs    map[string]json.RawMessage
	Generate  map[string]generated
	Terraform struct {
		Source    string
		Arguments map[string]extraArguments `json:"extra_arguments"`
		Include   []string                  `json:"include_in_copy"`
		Exclude   []string                  `json:"exclude_from_copy"`
		Before    map[string]hook           `json:"before_hook"`
		After     map[string]hook           `json:"after_hook"`
		OnError   map[string]hook           `json:"error_hook"`
	}
	RemoteState *struct{ Backend string } `json:"remote_state"`
	Dependency  map[string]dependency
	DownloadDir string `json:"download_dir"`
	Binary      string `json:"terraform_binary"`
	IAMRole     string `json:"iam_role"`
	Exclude     struct{ If bool }
	Engine      *struct{}
	Errors      *struct{}
}

// Read has Terragrunt evaluate the unit in dir, which may be in a [View]. That runs its run_cmd calls, and reads
// from their backends the outputs of those dependencies that have no sandbox. Neither gets the credentials of a mocked provider.
func Read(ctx context.Context, dir string, o Options) (*Unit, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	v, err := viewAround(dir)
	if err != nil {
		return nil, err
	}
	if v == nil {
		if v, err = NewView([]string{dir}, o); err != nil {
			return nil, err
		}
		defer v.Close()
	}
	u := &Unit{Dir: v.original(dir), Env: map[string]string{}, options: o, view: v, file: configFile(dir), command: v.Command}
	dependOnAncestors(u.Dir)
	t, err := newTool(v, o)
	if err != nil {
		return nil, err
	}
	defer t.close()
	for _, step := range []func(context.Context, *tool) error{u.evaluate, u.restoreNumbers, u.readArguments, u.traceMadeUp} {
		if err := step(ctx, t); err != nil {
			return nil, err
		}
	}
	u.redirect()
	u.checkTheRest()
	u.refuseOtherCredentials()
	return u, nil
}

func (u *Unit) evaluate(ctx context.Context, t *tool) error {
	handed, err := t.hand(u.options.Applied)
	if err := errors.Join(err, t.useEngine(ctx, u)); err != nil {
		return err
	}
	text, warnings, err := t.render(ctx, u, "--json")
	if errors.Is(err, errUnevaluated) && u.command != "plan" && len(handed) == 0 { // mock outputs may fill in for a plan alone
		u.command, u.Unappliable = "plan", fmt.Errorf("it can only be planned: %w", err)
		text, warnings, err = t.render(ctx, u, "--json")
	}
	if err != nil {
		return err
	}
	// What run_cmd prints comes first, and the configuration is the last line.
	if err := json.Unmarshal([]byte(text[strings.LastIndex(strings.TrimSpace(text), "\n")+1:]), &u.config); err != nil {
		return fmt.Errorf("read what `terragrunt render --json` printed for %s: %w", u.Dir, err)
	}
	u.Binary = u.engine(u.config.Binary)
	u.Warnings, err = u.checkDependencies(warnings, handed)
	return err
}

// Secrets is [Options.Secrets].
func (u *Unit) Secrets() []string { return u.options.Secrets() }

// Format prints the directory alone.
func (u *Unit) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "Unit(%s)", u.Dir) }

// formerNames holds the deprecated names by which Terragrunt still takes some of its variables.
var formerNames = map[string]string{
	"TG_SOURCE": "TERRAGRUNT_SOURCE", "TG_SOURCE_MAP": "TERRAGRUNT_SOURCE_MAP", "TG_TF_PATH": "TERRAGRUNT_TFPATH", "TG_DOWNLOAD_DIR": "TERRAGRUNT_DOWNLOAD",
	"TG_IAM_ASSUME_ROLE": "TERRAGRUNT_IAM_ROLE", "TG_AUTH_PROVIDER_CMD": "TERRAGRUNT_AUTH_PROVIDER_CMD",
}

func (o Options) getenv(name string) string {
	value, set := o.Env[name]
	if !set {
		value = os.Getenv(name)
	}
	if former := formerNames[name]; value == "" && former != "" {
		return o.getenv(former)
	}
	return value
}

// engine returns the binary that is named for the unit, or else OpenTofu if it is on PATH, as Terragrunt chooses.
func (u *Unit) engine(configured string) string {
	return cmp.Or(u.options.Binary, os.Getenv("TFRUNNER_BINARY"), u.options.getenv("TG_TF_PATH"), configured, u.options.lookPath("tofu"))
}

// refuseOtherCredentials keeps a unit that is meant for another role from creating objects with the caller's own.
func (u *Unit) refuseOtherCredentials() {
	for _, name := range []string{"iam_role", "TG_IAM_ASSUME_ROLE", "TG_AUTH_PROVIDER_CMD"} {
		if name == "iam_role" && u.config.IAMRole != "" || name != "iam_role" && u.options.getenv(name) != "" {
			u.passOver("%s, so the providers use your own credentials", name)
			u.Unappliable = cmp.Or(u.Unappliable, fmt.Errorf("%s is not carried out, so its objects could land in another account; "+
				"get those credentials yourself and leave %[1]s empty, or mock the providers", name))
		}
	}
}

// within returns the checkout's form of a path, which is taken from the unit's directory unless it is absolute.
func (u *Unit) within(path string) string { return u.view.original(fspath.From(u.Dir, path)) }

// Files returns the directory that holds the unit's own files: Dir, unless a stack has generated them.
func (u *Unit) Files() string { return u.view.onDisk(u.Dir) }

// CheckEnv fails if the unit needs another environment than the one that a sandbox began with.
func (u *Unit) CheckEnv(env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(u.Env)) {
		if env[name] != u.Env[name] {
			return fmt.Errorf("the Terragrunt unit %s sets %s to another value than the sandbox began with", u.Dir, name)
		}
	}
	return nil
}
