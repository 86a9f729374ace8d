package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"weak"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/target"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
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
	if in := r.inputs.Load(); in.missing != nil && !checkout.Hosted(in.tree.Module) { // whose workspace may set them
		return in.missing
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
	r.setWarnings(r.inputs.Load().warnings())
	if err := r.run(ctx, tf, r.private("log"), args); err != nil {
		if r.markSecretOutputs(err) {
			return r.plan(ctx, options)
		}
		recordRejections(r.inputs.Load().coverage, err)
		return r.salvage(ctx, tf, saved.path, options), err
	}
	if err := r.strictly("plan"); err != nil {
		return nil, err
	}
	plan, err := r.readPlan(ctx, tf, saved.path)
	if err != nil {
		return nil, err
	}
	// Not every engine's JSON says so.
	plan.Incomplete = plan.Incomplete || slices.ContainsFunc(options, func(o PlanOption) bool { return o.partial })
	if err := r.place.survey(ctx, tf, plan, &saved); err != nil {
		return nil, err
	}
	r.plans.put(plan, saved)
	r.inputs.Load().coverage.Planned(plan)
	return plan, r.inputs.Load().coverage.Err()
}

// salvage returns what a plan that failed has left at path, if the options ask for it.
func (r *Runner) salvage(ctx context.Context, tf engine.Terraform, path string, options []PlanOption) *tfplan.Plan {
	if _, err := os.Stat(path); err != nil || !slices.ContainsFunc(options, func(o PlanOption) bool { return o.salvage }) {
		return nil
	}
	defer os.Remove(path)
	plan, err := r.readPlan(ctx, tf, path)
	if err != nil {
		return nil // the failure to plan is what matters
	}
	plan.Errored = true // not every engine's JSON says so
	return plan
}

func (r *Runner) readPlan(ctx context.Context, tf engine.Terraform, path string) (*tfplan.Plan, error) {
	data, err := r.show(ctx, tf, path)
	if err != nil {
		return nil, err
	}
	plan, err := tfplan.Parse(data, planoption.Loaded(r.tree), r.recordChecks, r.spareOvermarked, tfplan.Secrets(r.obs.known()...))
	if err != nil {
		return nil, err
	}
	r.obs.plan = plan
	return r.marked(plan)
}

// A savedPlan is the files that a plan is applied from, and where it lands.
type savedPlan struct {
	path, varFile string
	targets       []target.Fact
}

// savedPlans holds a runner's saved plans. The zero value is empty.
type savedPlans struct {
	count int
	plans map[weak.Pointer[tfplan.Plan]]*savedPlan // nil for one that has gone stale
}

func (s *savedPlans) newName() string {
	s.count++
	return fmt.Sprintf("%d.tfplan", s.count)
}

func (s *savedPlans) put(plan *tfplan.Plan, saved savedPlan) {
	if s.plans == nil {
		s.plans = map[weak.Pointer[tfplan.Plan]]*savedPlan{}
	}
	s.plans[weak.Make(plan)] = &saved
}

func (s *savedPlans) get(plan *tfplan.Plan) (savedPlan, error) {
	switch saved, ours := s.plans[weak.Make(plan)]; {
	case !ours:
		return savedPlan{}, errors.New("the plan is not this runner's: use one that its Plan or LoadPlan returned")
	case saved == nil:
		return savedPlan{}, fmt.Errorf("%w: the state, variables or module have changed since it was made", ErrStalePlan)
	default:
		return *saved, nil
	}
}

// expire makes every plan stale.
func (s *savedPlans) expire() {
	for plan, saved := range s.plans {
		if saved != nil {
			_ = os.Remove(saved.path) // else it goes with its directory
			s.plans[plan] = nil
		}
	}
}
