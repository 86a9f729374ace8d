package checkout

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Seal returns a saved plan with what [Checkout.Admit] needs to judge it. Terraform can still read it.
func (c *Checkout) Seal(saved []byte) ([]byte, error) {
	here, err := c.location()
	return savedplan.WithFingerprints(saved, here), err
}

// Admit fails if a saved plan was made for another state, with an error that matches [savedplan.ErrForeign].
func (c *Checkout) Admit(ctx context.Context, tf engine.Terraform, saved []byte) error {
	file, err := savedplan.Open(saved)
	if err != nil {
		return nil //nolint:nilerr // only the engine can judge it
	}
	here, err := c.location()
	if err != nil {
		return err
	}
	if err := file.CheckBackend(here); err != nil {
		return err
	}
	now, err := c.State(ctx, tf)
	if err != nil {
		return err
	}
	return file.CheckState(here, now)
}

// location returns where the state is kept. Init must have run: it records the backend, and may select the workspace.
func (c *Checkout) location() (savedplan.Location, error) {
	workspace := cmp.Or(c.env["TF_WORKSPACE"], c.selectedWorkspace(), "default")
	return savedplan.Locate(c.root, c.dataDir(), workspace, c.env)
}

// AsPlanned renders vars with the plan's own values, where it has them. The environment or the module's
// files may set a variable that the planning job overrode, and engines refuse such a difference.
func AsPlanned(vars *tfvars.Set, plan *tfplan.Plan) ([]byte, error) {
	var values map[string]json.RawMessage
	var planned struct {
		Variables map[string]struct{ Value json.RawMessage }
	}
	if err := errors.Join(json.Unmarshal(vars.Render(tfvars.JSON), &values), json.Unmarshal(plan.JSON(), &planned)); err != nil {
		return nil, err
	}
	for name, variable := range planned.Variables {
		if v, _ := vars.Variable(name); values[name] != nil && !v.Ephemeral {
			values[name] = variable.Value
		}
	}
	return json.Marshal(values)
}
