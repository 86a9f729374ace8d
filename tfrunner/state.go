package tfrunner

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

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
		state, err := tfplan.ParseState(data, planoption.Loaded(r.tree), r.recordChecks, tfplan.Secrets(r.obs.known()...))
		if err != nil {
			return nil, err
		}
		return r.marked(state)
	})
}
