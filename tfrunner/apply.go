package tfrunner

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Apply applies exactly the given plan, which must come from this runner's Plan or LoadPlan,
// and returns the outputs. It is never retried. Afterward every earlier plan is stale,
// unless the error is [ErrLocked].
func (r *Runner) Apply(ctx context.Context, plan *tfplan.Plan) (tfplan.Outputs, error) {
	return inTurn(ctx, r, func(ctx context.Context) (tfplan.Outputs, error) { return r.apply(ctx, plan) })
}

// Deploy plans, checks and applies. After a failure that [Retry.Transient] accepts
// it starts again from a new plan, which must pass the checks too. A check may call the runner, except to deploy.
func (r *Runner) Deploy(ctx context.Context, checks ...tfplan.Check) (tfplan.Outputs, error) {
	select {
	case r.deploying <- struct{}{}:
		defer func() { <-r.deploying }()
	case <-ctx.Done():
		return nil, engine.ContextError(ctx)
	}
	return inTurn(ctx, r, func(ctx context.Context) (outputs tfplan.Outputs, err error) {
		if err := r.readyToPlan(ctx); err != nil {
			return nil, err
		}
		err = r.retry(ctx, func() error {
			plan, err := r.plan(ctx, nil)
			if err == nil {
				err = r.outOfTurn(func() error { return plan.Check(checks...) })
			}
			if err == nil {
				outputs, err = r.apply(ctx, plan)
			}
			return err
		})
		return outputs, err
	})
}

func (r *Runner) apply(ctx context.Context, plan *tfplan.Plan) (tfplan.Outputs, error) {
	saved, err := r.plans.get(plan)
	if err != nil {
		return nil, err
	}
	tf, err := r.ready(ctx)
	if err != nil {
		return nil, err
	}
	args := r.stateFlags("apply")
	if tf.TakesVarsOnApply() {
		args = append(args, "-var-file="+saved.varFile)
	}

	r.obs.plan = plan
	err = r.place.apply(ctx, plan, func(log string) error {
		err := r.run(ctx, tf, log, append(args, saved.path))
		if !errors.Is(err, ErrLocked) {
			r.plans.expire()
			r.outputs, r.settled = nil, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.inputs.Load().coverage.Applied(plan)
	r.outputs = slices.Collect(maps.Keys(plan.Outputs()))
	// The apply is done, and must not be reported as cancelled.
	outputs, err := r.readOutputs(context.WithoutCancel(ctx))
	return outputs, errors.Join(err, r.strictly("apply"), r.inputs.Load().coverage.Err())
}

// Destroy destroys everything in the state. The runner can go on to plan and apply again.
//
// In a sandbox this is the teardown that Close does: prevent_destroy is lifted, imported objects are
// spared, and failures are retried. After [Open] it is a plain destroy, with no plan to check;
// [DestroyAll] gives one.
func (r *Runner) Destroy(ctx context.Context) error {
	return r.do(ctx, func(ctx context.Context) error {
		r.plans.expire()
		r.outputs, r.settled = nil, nil
		return r.place.destroy(ctx)
	})
}

// Outputs returns the root module's outputs as they are in the state, sensitive ones included.
func (r *Runner) Outputs(ctx context.Context) (tfplan.Outputs, error) {
	return inTurn(ctx, r, r.readOutputs)
}

func (r *Runner) readOutputs(ctx context.Context) (tfplan.Outputs, error) {
	state, err := r.place.state(ctx)
	if err != nil {
		return nil, r.failure(ctx, "state pull", err)
	}
	r.hideSecretsIn(state)

	outputs := map[string]statefile.Output{}
	for _, name := range r.outputs {
		outputs[name] = statefile.Output{}
	}
	maps.Copy(outputs, state.Outputs)
	data, err := json.Marshal(outputs)
	if err != nil {
		return nil, err
	}
	return tfplan.ParseOutputs(data, tfplan.Secrets(r.obs.known()...))
}

// State returns the resources and outputs in the state, without a refresh. It has the form of
// a plan that changes nothing, so the same values and attribute checks serve for both.
func (r *Runner) State(ctx context.Context) (*tfplan.Plan, error) {
	return inTurn(ctx, r, func(ctx context.Context) (*tfplan.Plan, error) {
		tf, err := r.ready(ctx)
		if err != nil {
			return nil, err
		}
		tf, done := r.place.forPlan(ctx, tf)
		defer done()
		data, err := r.show(ctx, tf)
		if err != nil {
			return nil, err
		}
		state, err := tfplan.ParseState(data, r.knowledge)
		if err != nil {
			return nil, err
		}
		return r.marked(state)
	})
}
