package tfrunner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"weak"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/target"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// SavePlan writes one of this runner's plans to a file that only this user can read, for [Runner.LoadPlan]
// in another process. The file is Terraform's own, and holds secrets. It also records the plan's targets, and the
// content of the local files that its apply will read. Record the digest where the plan is reviewed.
func (r *Runner) SavePlan(ctx context.Context, plan *tfplan.Plan, path string) (digest string, err error) {
	o, ok := r.place.(opened)
	if !ok {
		return "", errSandboxPlan
	}
	return inTurn(ctx, r, func(ctx context.Context) (string, error) {
		unsealed, saved, err := o.saved(plan)
		if err != nil {
			return "", err
		}
		tf, err := r.ready(ctx)
		if err != nil {
			return "", err
		}
		data, err := o.Seal(ctx, tf, unsealed, saved.targets)
		if err == nil {
			err = atomicfile.WriteDurably(path, data)
		}
		if err != nil {
			return "", fmt.Errorf("save plan: %w", r.failure(ctx, "state pull", err))
		}
		return digestOf(data), nil
	})
}

// LoadPlan reads a file from [Runner.SavePlan], so that it can be checked and applied. It refuses one that
// lacks the given digest, is for another backend, workspace, state or target, or would read a file that has changed.
// The plan brings its own configuration, backend and variables; Config.Vars supplies only the ephemeral ones.
func (r *Runner) LoadPlan(ctx context.Context, path, digest string) (*tfplan.Plan, error) {
	o, ok := r.place.(opened)
	if !ok {
		return nil, errSandboxPlan
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("load plan: %w", err)
	}
	if digestOf(data) != digest {
		return nil, fmt.Errorf("%s is not the plan that was reviewed: it does not have the digest %q", path, digest)
	}
	plan, err := inTurn(ctx, r, func(ctx context.Context) (*tfplan.Plan, error) { return o.admit(ctx, data) })
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", path, err)
	}
	return plan, nil
}

var errSandboxPlan = errors.New("a sandbox's plans stay with its private state; use Open to plan in one process and apply in another")

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// saved returns one of the runner's plans with its file.
func (o opened) saved(plan *tfplan.Plan) (checkout.Plan, savedPlan, error) {
	saved, err := o.r.plans.get(plan)
	if err != nil {
		return checkout.Plan{}, saved, err
	}
	data, err := os.ReadFile(saved.path)
	return o.withFile(plan, data), saved, err
}

func (o opened) withFile(plan *tfplan.Plan, data []byte) checkout.Plan {
	return checkout.Plan{Plan: plan, Data: data, Variables: o.r.inputs.Load().AllVariables()}
}

// locate finds where the changes of a new plan, whose file is at path, will land.
func (o opened) locate(ctx context.Context, tf engine.Terraform, plan *tfplan.Plan, path string) ([]target.Fact, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	targets := o.Locate(ctx, tf, o.withFile(plan, data))
	return targets, engine.ContextError(ctx)
}

// admit reads a saved plan, if it belongs here.
func (o opened) admit(ctx context.Context, data []byte) (*tfplan.Plan, error) {
	tf, err := o.r.ready(ctx)
	if err != nil {
		return nil, err
	}
	refusal := func(err error) error {
		if errors.Is(err, savedplan.ErrForeign) {
			return o.stale(err)
		}
		return o.r.failure(ctx, "state pull", err)
	}
	if err := o.Admit(ctx, tf, data); err != nil {
		return nil, refusal(err)
	}
	attached, detach := o.AttachForShow(ctx, tf, data)
	defer detach()
	plan, err := o.r.adoptPlan(ctx, attached, data)
	if err != nil {
		return nil, cmp.Or(engine.ContextError(ctx), err)
	}
	saved := o.withFile(plan, data)
	plan.Refreshed = saved.IsSealed()
	if err := o.AdmitEncrypted(ctx, tf, saved); err != nil {
		return nil, refusal(err)
	}
	err = o.stale(errors.Join(o.CheckFiles(saved), o.CheckTargets(ctx, attached, saved)))
	return plan, cmp.Or(engine.ContextError(ctx), err)
}

// stale returns a reason to refuse a plan, or nil, as an error that matches [ErrStalePlan].
func (o opened) stale(reason error) error {
	if reason == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrStalePlan, o.r.obs.Mask(reason.Error()))
}

// adoptPlan makes a saved plan one of the runner's own.
func (r *Runner) adoptPlan(ctx context.Context, tf engine.Terraform, data []byte) (*tfplan.Plan, error) {
	path := r.private(r.plans.newName())
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	plan, err := r.readPlan(ctx, tf, path, data)
	if err != nil {
		return nil, err
	}
	saved := savedPlan{path: path, varFile: path + ".tfvars.json"}
	variables, err := checkout.AsPlanned(r.Vars(), plan)
	if err == nil {
		err = r.writeVariables(saved.varFile, variables)
	}
	if err != nil {
		return nil, err
	}
	r.plans.put(plan, saved)
	return plan, nil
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
