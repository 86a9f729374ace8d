package tfrunner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/secretflow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// stateFlags returns the start of a plan, apply or destroy command line.
func (r *Runner) stateFlags(command string) []string {
	return []string{command, "-json", "-input=false", "-lock-timeout=" + r.cfg.LockTimeout.String(), engine.Parallelism(r.cfg.Parallelism)}
}

// run runs a plan, apply or destroy, and records its warnings.
func (r *Runner) run(ctx context.Context, tf engine.Terraform, log string, args []string) error {
	command := args[0]
	return r.obs.command(command, func() error {
		raw, err := tf.Run(ctx, engine.Command{Args: args, Log: log, OnMessage: r.obs.listen(command)})
		if err != nil {
			return r.failure(ctx, command, err)
		}
		r.hearProviders()
		warnings := r.diagnostics(ctx, command, raw)
		r.obs.diagnose(command, warnings)
		r.setWarnings(slices.Concat(r.Warnings(), warnings))
		return nil
	})
}

// show returns the JSON of a saved plan, or of the state if no plan is named.
func (r *Runner) show(ctx context.Context, tf engine.Terraform, planFile ...string) ([]byte, error) {
	data, err := tf.Capture(ctx, append(tf.WithVars("show", "-json", "-no-color"), planFile...)...)
	return data, r.failure(ctx, "show", err)
}

// failure turns a fault that Terraform or the parser found into an [*Error], and returns any other as it is.
func (r *Runner) failure(ctx context.Context, command string, err error) error {
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return &Error{Command: command, Diagnostics: fromHCL(diags, r.Dir())}
	}
	failed, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return err
	}
	r.hearProviders()
	e := &Error{Command: command, Diagnostics: r.diagnostics(ctx, command, failed.Diagnostics), cause: failed.Err, killed: failed.Killed}
	e.Output = r.obs.Mask(failed.Output)
	r.addCrashes(e)
	r.place.explain(e)
	return e
}

// hearProviders takes in what the providers' proxies have learned.
func (r *Runner) hearProviders() {
	report := r.place.Report()
	r.obs.Hide(report.Secrets...)
	r.obs.crashes = append(r.obs.crashes, report.Crashes...)
}

// addCrashes adds to a failure the output of each provider that died during the command.
func (r *Runner) addCrashes(failure *Error) {
	for _, crash := range r.obs.crashes {
		failure.Output = strings.TrimSpace(failure.Output + "\n" + r.obs.Mask(crash.Error()))
		failure.killed = true
	}
	r.obs.crashes = nil
	// One that Terraform started itself is known only by what Terraform says.
	failure.killed = failure.killed || slices.ContainsFunc(failure.Diagnostics, func(d Diagnostic) bool {
		return d.Summary == "Plugin did not respond" || d.Summary == "Request cancelled" || d.Summary == "Plugin error"
	})
}

// diagnostics masks and locates what Terraform reported.
func (r *Runner) diagnostics(ctx context.Context, command string, raw []engine.Diagnostic) []Diagnostic {
	if len(raw) == 0 || r.tree == nil || r.sandbox() != nil && command == "destroy" { // a sandbox has screened its teardown's
		return distinct(r.obs.masked(raw))
	}
	// A provider may quote a secret that it has only just generated.
	var known *statefile.State
	if state, err := r.place.state(ctx); err == nil {
		r.hideSecretsIn(state)
		known = &state
	}
	raw = r.screened(ctx, command, raw, known, nil)
	diags := r.obs.masked(raw)
	for i := range diags {
		diags[i].nameSubject(r.tree, raw[i], r.Vars())
	}
	return distinct(diags)
}

// Warnings returns the warnings about the variables, and those of the last plan and of any apply since.
func (r *Runner) Warnings() []Diagnostic { return slices.Clone(*r.warnings.Load()) }

func (r *Runner) setWarnings(warnings []Diagnostic) {
	warnings = distinct(warnings)
	r.warnings.Store(&warnings)
}

// strictly fails if there are warnings and the caller wants none.
func (r *Runner) strictly(command string) error {
	if !r.cfg.WarningsAsErrors {
		return nil
	}
	e := &Error{Command: command}
	for _, d := range r.Warnings() {
		// These two say only that the caller used Target.
		if d.Summary != "Resource targeting is in effect" && d.Summary != "Applied changes may be incomplete" {
			d.Severity = SeverityError
			e.Diagnostics = append(e.Diagnostics, d)
		}
	}
	if e.Diagnostics == nil {
		return nil
	}
	return e
}

// screened returns a command's diagnostics with the caller's line numbers, and without any text that masking cannot make safe.
// The state is nil if it cannot be read, and the file unless they are those of a test file.
func (r *Runner) screened(ctx context.Context, command string, raw []engine.Diagnostic, state *statefile.State, file *source.TestFile) []engine.Diagnostic {
	s := r.sandbox()
	if s != nil {
		raw = replica.InOriginalLines(s.Dir(), raw)
	}
	if len(raw) == 0 || !slices.Contains([]string{"plan", "apply", "destroy", "test"}, command) {
		return raw // the others evaluate no secret
	}
	screen := secretflow.Screen{
		Root: r.scope(), TestFile: file, Env: engine.Overlay(r.loader.Env), Hide: r.obs.Hide,
		Proxied: s != nil && s.ProxiesAll(), State: state, Destroying: command == "destroy",
	}
	if !screen.Destroying { // which starts no other command
		screen.Schemas = func() schema.Listing { return r.schemas(ctx) }
	}
	if command == "apply" {
		screen.Applied = r.obs.plan
	}
	return screen.Pass(raw)
}

func (r *Runner) scope() *eval.Scope { return eval.Root(r.tree, r.Vars().Render(tfvars.JSON)) }

// overmarked returns [secretflow.Overmarked] for the module, or nil if only the marks tell what providers call sensitive.
func (r *Runner) overmarked() func(tfaddr.Address, string) bool {
	if s := r.sandbox(); s == nil || !s.ProxiesAll() || r.tree == nil || r.tree.Suite != nil {
		return nil
	}
	return secretflow.Overmarked(r.scope())
}

// hideSecretsIn masks those of a state from now on.
func (r *Runner) hideSecretsIn(state statefile.State) {
	overmarked := r.overmarked()
	r.obs.Hide(state.SecretsExcept(func(address, attribute string) bool {
		object, err := tfaddr.Parse(address)
		return err == nil && overmarked != nil && overmarked(object, attribute)
	})...)
}
