package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// withUnit returns c as it is, unless Dir is a Terragrunt unit. Then c gains the unit, with its engine and its environment.
func (c Config) withUnit(ctx context.Context) (_ Config, err error) {
	if c.FS != nil || !terragrunt.IsUnit(c.Dir) {
		return c, nil
	}
	if c.unit, err = c.readUnit(ctx, c.Dir); err != nil {
		return c, err
	}
	env := maps.Clone(c.unit.Env)
	maps.Copy(env, c.Env)
	c.Dir, c.Env, c.Binary = c.unit.Dir, env, c.unit.Binary
	return c, nil
}

// readUnit gives the unit the outputs of those among Needs that are units, and have been applied.
func (c Config) readUnit(ctx context.Context, dir string) (*terragrunt.Unit, error) {
	o := terragrunt.Options{Env: c.Env, Binary: c.Binary, Logger: c.Logger, Command: terragrunt.Command(c.Suite != nil, false), Applied: map[string]statefile.State{}}
	for _, m := range c.Mocks {
		o.Mock(m.Provider, m.Real)
	}
	for _, other := range c.Needs {
		if other == nil || other.inputs.Load().unit == nil {
			continue
		}
		state, err := inTurn(ctx, other, other.place.state)
		if err != nil {
			return nil, fmt.Errorf("use Config.Needs: %w", err)
		}
		if state.Lineage != "" {
			o.Applied[other.inputs.Load().unit.Dir] = state
		}
	}
	unit, err := terragrunt.Read(ctx, dir, o)
	if err != nil && ctx.Err() == nil {
		obs := newObserver(c)
		obs.hide(o.Secrets()...)
		err = errors.New(obs.mask(err.Error()))
	}
	return unit, err
}

// withUnit returns m as it is, unless its directory is a Terragrunt unit. Then m gains the unit.
func (r moduleReader) withUnit(ctx context.Context, m Module) (_ Module, err error) {
	switch dir, _ := filepath.Abs(m.Dir); {
	case m.unit != nil || m.FS != nil:
	case r.cfg.unit != nil && r.cfg.unit.Dir == dir:
		m.Dir, m.unit = dir, r.cfg.unit
	case !terragrunt.IsUnit(m.Dir):
	case r.inPlace:
		return m, fmt.Errorf("%s is a Terragrunt unit, whose backend and hooks only Terragrunt knows; deploy it with Terragrunt, or test it in a sandbox", dir)
	default:
		if m.unit, err = r.cfg.readUnit(ctx, dir); err == nil {
			m.Dir, err = m.unit.Dir, m.unit.CheckEnv(r.cfg.Env)
		}
	}
	return m, err
}

// stage lays a unit out as a plain root module, and returns its directory.
func (r moduleReader) stage(ctx context.Context, unit *terragrunt.Unit) (string, error) {
	r.obs.hide(unit.Secrets()...)
	top, err := os.MkdirTemp(r.scratch, "unit")
	if err != nil {
		return "", err
	}
	return unit.Stage(ctx, top)
}

// unitWarnings returns what there is to say about the Terragrunt unit, if the module is one.
func (r moduleReader) unitWarnings(m Module) (warnings []Diagnostic) {
	if m.unit != nil {
		for _, text := range m.unit.Warnings {
			warnings = append(warnings, Diagnostic{Severity: SeverityWarning, Summary: "Terragrunt: " + r.obs.mask(text)})
		}
	}
	return warnings
}

// unappliable returns why Terragrunt would not apply the module, if it is a unit.
func (m Module) unappliable() error {
	if m.unit == nil {
		return nil
	}
	return m.unit.Unappliable
}

// refuseUnit fails if plan would give a real provider inputs that Terragrunt would not apply.
func (m Module) refuseUnit(plan *tfplan.Plan, mocked []string) error {
	if m.unappliable() != nil && slices.ContainsFunc(plan.Changes(), func(c *tfplan.Change) bool { return c.Remains() && guard.IsReal(c.Provider, mocked) }) {
		return fmt.Errorf("cannot apply %s: %w", m.Dir, m.unappliable())
	}
	return nil
}
