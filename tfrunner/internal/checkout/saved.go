package checkout

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/reads"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/savedplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/target"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Plan is a saved plan, with what has been read from it.
type Plan struct {
	*tfplan.Plan
	Data      []byte // the file
	Variables []byte // the caller's, for the ephemeral ones
}

// A seal is what a review relied on, and Terraform's saved plan does not hold. Later releases must be able to read it.
type seal struct {
	Reads   reads.Binding `json:"reads"`
	Targets []target.Fact `json:"targets"`
	// Origin is set in an encrypted plan, whose own cannot be read.
	Origin *savedplan.Origin `json:"origin,omitempty"`
}

// seal returns the plan's, or nil if it was saved with none.
func (p Plan) seal() (s *seal, err error) {
	note, err := savedplan.Note(p.Data, p.JSON())
	if note != nil {
		err = json.Unmarshal(note, &s)
	}
	return s, err
}

// IsSealed reports whether tfrunner saved the plan.
func (p Plan) IsSealed() bool {
	s, _ := p.seal()
	return s != nil
}

// SealedTargets returns the targets that the plan was saved with.
func (p Plan) SealedTargets() []tfplan.Target {
	if s, _ := p.seal(); s != nil {
		return target.Shown(s.Targets)
	}
	return nil
}

// Locate sets the targets of a new plan, and returns them in the form that [Checkout.Seal] takes.
// A provider that cannot be asked leaves its account out of them, with a warning.
func (c *Checkout) Locate(ctx context.Context, tf engine.Terraform, p Plan) []target.Fact {
	if savedplan.IsRemote(p.Data) {
		return nil
	}
	facts, unanswered := c.targets(ctx, tf, c.tree, p)
	if unanswered != nil && ctx.Err() == nil {
		c.options.Warn("plan", "The plan is not bound to an AWS account", p.Mask(unanswered.Error()))
	}
	p.Targets = target.Shown(facts)
	return facts
}

func (c *Checkout) targets(ctx context.Context, tf engine.Terraform, tree *source.Tree, p Plan) ([]target.Fact, error) {
	attached := c.attached
	attach := sync.OnceFunc(func() {
		if attached.Host() == nil { // the schema cache is off, but the answer must not depend on that
			_, attached = schemacache.Attach(ctx, tf.WithEnv(map[string]string{"TF_LOG": "", "TF_LOG_PROVIDER": ""}), c.dataDir(), c.scratch, schemacache.NoTypes)
		}
	})
	ask := func(ctx context.Context, address string, config cty.Value, dataSource string) (cty.Value, error) {
		if attach(); attached.Host() == nil {
			return cty.NilVal, errors.New("it cannot be started")
		}
		return attached.Host().Query(ctx, address, tf.Version.String(), config, dataSource)
	}
	facts, err := target.Find(ctx, target.Setup{Root: plannedScope(tree, p.Plan, p.Variables), Env: c.env, Tofu: tf.Tofu, Ask: ask}, p.Plan)
	if attached.Host() != c.attached.Host() {
		_ = attached.Close() // at worst an empty directory is left
	}
	return facts, err
}

// Seal returns a saved plan with what is needed to judge it before an apply. Terraform can still read it.
func (c *Checkout) Seal(ctx context.Context, tf engine.Terraform, p Plan, targets []target.Fact) ([]byte, error) {
	if earlier, err := p.seal(); err != nil || earlier != nil || savedplan.IsRemote(p.Data) {
		return p.Data, err
	}
	binding, err := reads.Bind(plannedScope(c.tree, p.Plan, p.Variables), p.Plan, c.options.Include)
	if err != nil {
		return nil, p.MaskError(err)
	}
	here, err := c.location()
	if err != nil {
		return nil, err
	}
	s := seal{Reads: binding, Targets: targets}
	if savedplan.IsEncrypted(p.Data) {
		state, err := c.State(ctx, tf)
		if err != nil {
			return nil, err
		}
		s.Origin, here.Lineage = &here, state.Lineage
	}
	note, _ := json.Marshal(s) // plain data
	data, err := savedplan.WithNote(p.Data, p.JSON(), note)
	return savedplan.WithFingerprints(data, here), err
}

// CheckFiles fails if the files that a sealed plan's apply reads have changed.
func (c *Checkout) CheckFiles(p Plan) error {
	s, err := p.seal()
	if s == nil || err != nil {
		return err
	}
	return s.Reads.Check(c.dir)
}

// CheckTargets fails if the providers here would apply a sealed plan somewhere else. It sets the plan's targets.
func (c *Checkout) CheckTargets(ctx context.Context, tf engine.Terraform, p Plan) error {
	s, err := p.seal()
	if s == nil || err != nil {
		return err
	}
	tree := c.tree
	if file, err := savedplan.Open(p.Data); err == nil { // else it is encrypted
		if tree, err = file.Configuration(c.dir); err != nil {
			return fmt.Errorf("read its configuration: %w", err)
		}
	}
	now, unanswered := c.targets(ctx, tf, tree, p)
	if err := target.Compare(s.Targets, now); err != nil {
		return errors.Join(err, unanswered)
	}
	p.Targets = target.Shown(s.Targets)
	return nil
}

// Admit fails if a saved plan was made for another state, with an error that matches [savedplan.ErrForeign].
// It passes one that is encrypted or remote, which only the engine can read.
func (c *Checkout) Admit(ctx context.Context, tf engine.Terraform, saved []byte) error {
	file, err := savedplan.Open(saved)
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	origin, err := file.Origin()
	if err != nil {
		return err
	}
	return c.checkOrigin(ctx, tf, origin)
}

// AdmitEncrypted is [Checkout.Admit] for an encrypted plan, once the engine has shown it.
func (c *Checkout) AdmitEncrypted(ctx context.Context, tf engine.Terraform, p Plan) error {
	s, err := p.seal()
	if s == nil || s.Origin == nil || err != nil {
		return err
	}
	return c.checkOrigin(ctx, tf, *s.Origin)
}

func (c *Checkout) checkOrigin(ctx context.Context, tf engine.Terraform, origin savedplan.Origin) error {
	here, err := c.location()
	if err != nil {
		return err
	}
	if err := origin.CheckBackend(here); err != nil {
		return err
	}
	now, err := c.State(ctx, tf)
	if err != nil {
		return err
	}
	return origin.CheckState(here, now)
}

// location returns where the state is kept. Init must have run: it records the backend, and may select the workspace.
func (c *Checkout) location() (savedplan.Origin, error) {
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
