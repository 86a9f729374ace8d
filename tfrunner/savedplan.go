package tfrunner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

var errSandboxPlan = errors.New("a sandbox's plans stay with its private state; use Open to plan in one process and apply in another")

// SavePlan writes one of this runner's plans to a file that only this user can read, for [Runner.LoadPlan]
// in another process. The file is Terraform's own, and holds secrets. Record the digest where the plan is reviewed.
func (r *Runner) SavePlan(ctx context.Context, plan *tfplan.Plan, path string) (digest string, err error) {
	c := r.checkout
	if c == nil {
		return "", errSandboxPlan
	}
	return inTurn(ctx, r, func(context.Context) (string, error) {
		saved, err := r.plans.get(plan)
		if err != nil {
			return "", err
		}
		data, err := os.ReadFile(saved.path)
		if err != nil {
			return "", err
		}
		here, err := c.location()
		if err != nil {
			return "", err
		}
		data = savedplan.WithFingerprints(data, here)
		if err := atomicfile.WriteDurably(path, data); err != nil {
			return "", fmt.Errorf("save plan: %w", err)
		}
		return digestOf(data), nil
	})
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// LoadPlan reads a file from [Runner.SavePlan], so that it can be checked and applied. It refuses one that
// lacks the given digest, or is for another backend, workspace or state. The plan brings its own configuration,
// backend and variables; Config.Vars supplies only the ephemeral ones.
func (r *Runner) LoadPlan(ctx context.Context, path, digest string) (*tfplan.Plan, error) {
	c := r.checkout
	if c == nil {
		return nil, errSandboxPlan
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("load plan: %w", err)
	}
	if digestOf(data) != digest {
		return nil, fmt.Errorf("%s is not the plan that was reviewed: it does not have the digest %q", path, digest)
	}
	return inTurn(ctx, r, func(ctx context.Context) (*tfplan.Plan, error) {
		if file, err := savedplan.Open(data); err == nil { // else only the engine can judge it
			if err = c.refuseForeign(ctx, file); errors.Is(err, savedplan.ErrForeign) {
				err = fmt.Errorf("%w: %w", ErrStalePlan, err)
			}
			if err != nil {
				return nil, fmt.Errorf("load %s: %w", path, err)
			}
		}
		return r.adoptPlan(ctx, data)
	})
}

// location returns where the state is kept. Init must have run.
func (c *checkout) location() (savedplan.Location, error) {
	workspace := cmp.Or(c.env["TF_WORKSPACE"], c.selectedWorkspace(), "default")
	return savedplan.Locate(c.r.inputs.Load().tree.Module, c.dataDir(), workspace, c.env)
}

// refuseForeign fails if a saved plan was made for another state.
func (c *checkout) refuseForeign(ctx context.Context, file *savedplan.File) error {
	if _, err := c.r.ready(ctx); err != nil { // init records the backend, and may select the workspace
		return err
	}
	here, err := c.location()
	if err != nil {
		return err
	}
	if err := file.CheckBackend(here); err != nil {
		return err
	}
	now, err := c.state(ctx)
	if err != nil {
		return c.r.failure(ctx, "state pull", err)
	}
	return file.CheckState(here, now)
}

func (r *Runner) adoptPlan(ctx context.Context, data []byte) (*tfplan.Plan, error) {
	tf, err := r.ready(ctx)
	if err != nil {
		return nil, err
	}
	path := r.private(r.plans.newName())
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	tf, detach := r.checkout.attach(ctx, tf, func() *providers.Usage { return schemacache.TypesIn(data) })
	defer detach()
	plan, err := r.readPlan(ctx, tf, path)
	if err != nil {
		return nil, err
	}
	saved := savedPlan{path: path, varFile: path + ".tfvars.json"}
	variables, err := asPlanned(r.Vars(), plan)
	if err == nil {
		err = r.writeVariables(saved.varFile, variables)
	}
	if err != nil {
		return nil, err
	}
	r.plans.put(plan, saved)
	return plan, nil
}

// asPlanned renders vars with the plan's own values, where it has them. The environment or the module's
// files may set a variable that the planning job overrode, and engines refuse such a difference.
func asPlanned(vars *tfvars.Set, plan *tfplan.Plan) ([]byte, error) {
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
