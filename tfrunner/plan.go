package tfrunner

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A PlanOption narrows or changes what is planned.
type PlanOption struct {
	flags   []string
	partial bool
	salvage bool
}

// Target plans only the given resources or modules, and what they depend on.
func Target(address string, more ...string) PlanOption {
	return PlanOption{flags: forEach("-target=", address, more), partial: true}
}

// Replace plans to replace the given instances, changed or not.
func Replace(address string, more ...string) PlanOption {
	return PlanOption{flags: forEach("-replace=", address, more)}
}

// DestroyAll plans to destroy everything.
func DestroyAll() PlanOption { return PlanOption{flags: []string{"-destroy"}} }

// RefreshOnly plans no change, but finds those made outside Terraform. See [tfplan.Plan.Drift].
func RefreshOnly() PlanOption { return PlanOption{flags: []string{"-refresh-only"}} }

// EvenIfFailed makes [Runner.Plan] return, beside its error, as much as Terraform planned before it failed.
// Such a plan is [tfplan.Plan.Errored], and cannot be applied. There is none if Terraform did not get as far as planning.
func EvenIfFailed() PlanOption { return PlanOption{salvage: true} }

func forEach(flag, first string, more []string) []string {
	flags := []string{flag + first}
	for _, address := range more {
		flags = append(flags, flag+address)
	}
	return flags
}

// Plan makes and saves a plan, which can be checked and then given to [Runner.Apply].
func (r *Runner) Plan(ctx context.Context, options ...PlanOption) (*tfplan.Plan, error) {
	return inTurn(ctx, r, func(ctx context.Context) (plan *tfplan.Plan, err error) {
		if err := r.readyToPlan(ctx); err != nil {
			return nil, err
		}
		err = r.retry(ctx, func() error {
			plan, err = r.plan(ctx, options)
			return err
		})
		return plan, err
	})
}

// readyToPlan comes before a loop of retries, so that those of init do not multiply them.
func (r *Runner) readyToPlan(ctx context.Context) error {
	if in := r.inputs.Load(); in.Unplannable != nil && !checkout.Hosted(in.Tree.Module) { // whose workspace may set the variables
		return loadError(in.Unplannable)
	}
	_, err := r.ready(ctx)
	return err
}

func (r *Runner) plan(ctx context.Context, options []PlanOption) (*tfplan.Plan, error) {
	tf, err := r.ready(ctx)
	if err != nil {
		return nil, err
	}
	tf, done := r.place.forPlan(ctx, tf)
	defer done()
	saved := savedPlan{path: r.private(r.plans.newName()), varFile: tf.VarFile}
	args := append(r.stateFlags("plan"), "-var-file="+tf.VarFile, "-out="+saved.path)
	for _, option := range options {
		args = append(args, option.flags...)
	}
	r.setWarnings(r.inputs.Load().warnings)
	if err := r.run(ctx, tf, r.private("log"), args); err != nil {
		if r.markSecretOutputs(err) {
			return r.plan(ctx, options)
		}
		partial, again := r.salvage(ctx, tf, saved.path, options)
		if again {
			return r.plan(ctx, options)
		}
		if failed, ok := errors.AsType[*Error](err); ok {
			for _, d := range failed.Diagnostics {
				r.inputs.Load().coverage.Rejected(d.Detail)
			}
		}
		return partial, err
	}
	if err := r.strictly("plan"); err != nil {
		return nil, err
	}
	plan, err := r.readPlan(ctx, tf, saved.path, nil)
	if err != nil {
		return nil, err
	}
	plan.Refreshed = true
	// Not every engine's JSON says so.
	plan.Incomplete = plan.Incomplete || slices.ContainsFunc(options, func(o PlanOption) bool { return o.partial })
	if o, ok := r.place.(opened); ok {
		if saved.targets, err = o.locate(ctx, tf, plan, saved.path); err != nil {
			return nil, err
		}
	} else if again, err := r.sandbox().FollowPlan(plan); err != nil {
		return nil, err
	} else if again {
		return r.plan(ctx, options)
	}
	r.plans.put(plan, saved)
	r.inputs.Load().coverage.Planned(plan)
	return plan, r.inputs.Load().coverage.Err()
}

// salvage returns what a plan that failed has left at path, if the options ask for it. It reports whether
// that shows a path which the sandbox's copy lacked, and which may be the cause.
func (r *Runner) salvage(ctx context.Context, tf engine.Terraform, path string, options []PlanOption) (_ *tfplan.Plan, again bool) {
	s, wanted := r.sandbox(), slices.ContainsFunc(options, func(o PlanOption) bool { return o.salvage })
	if _, err := os.Stat(path); err != nil || !wanted && (s == nil || s.KnowsPaths()) {
		return nil, false
	}
	defer os.Remove(path)
	plan, err := r.readPlan(ctx, tf, path, nil)
	if err != nil {
		return nil, false // the failure to plan is what matters
	}
	if s != nil {
		again, _ = s.FollowPlan(plan) // likewise
	}
	if !wanted {
		return nil, again
	}
	plan.Errored = true // not every engine's JSON says so
	return plan, again
}

// readPlan reads the saved plan at path. If this runner did not make it, foreign is its content.
func (r *Runner) readPlan(ctx context.Context, tf engine.Terraform, path string, foreign []byte) (*tfplan.Plan, error) {
	data, err := r.show(ctx, tf, path)
	if err != nil {
		return nil, err
	}
	plan, err := savedplan.Parse(foreign, data, r.tree.Dir, r.knowledge, func(o *planoption.Set) { o.Overmarked = r.overmarked() })
	if err != nil {
		return nil, err
	}
	r.obs.plan = plan
	return r.marked(plan)
}

// knowledge is the option with which a runner's plans and states are parsed.
func (r *Runner) knowledge(o *planoption.Set) {
	o.Tree, o.Secrets, o.OnSelect = r.tree, r.obs.known(), r.inputs.Load().coverage.Checked
}

// marked returns a new plan or state with the marks of what the mocks guessed and made up.
func (r *Runner) marked(plan *tfplan.Plan) (*tfplan.Plan, error) {
	if s := r.sandbox(); s != nil {
		in := r.inputs.Load()
		s.Mocks().Mark(plan, r.tree, in.AllVariables(), in.MadeUp())
		if plan.IsState() || plan.Summary() == (tfplan.Summary{}) && !plan.Incomplete && !plan.Errored {
			r.settled = plan.Outputs()
		}
		if err := s.Mocks().CheckEffect(); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// markSecretOutputs lets a child module run in a sandbox as it does for a caller. Only in a root module must an output
// that holds a secret say so. It reports whether it has marked any that a failed plan names, so that another may pass.
func (r *Runner) markSecretOutputs(planned error) (marked bool) {
	in := *r.inputs.Load()
	failure, failed := errors.AsType[*Error](planned)
	if !failed || r.sandbox() == nil || in.Unit != nil || !replica.IsChild(in.Tree.Module) {
		return false
	}
	for _, d := range failure.Diagnostics {
		name, isOutput := strings.CutPrefix(d.Address, "output.")
		if isOutput && d.Summary == "Output refers to sensitive values" && replica.MarkSensitive(r.Dir(), name) == nil {
			d.Severity, d.Summary = SeverityWarning, "Taken as sensitive, as it is for a caller"
			d.Detail = "To run as a root module, it needs sensitive = true."
			in.warnings, marked = append(slices.Clip(in.warnings), d), true
			r.obs.diagnose("plan", []Diagnostic{d})
		}
	}
	r.inputs.Store(&in)
	return marked
}
