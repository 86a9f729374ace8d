package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
)

// Locate returns m as it is, unless its directory is a Terragrunt unit. Then m gains the unit.
// Before the first Read, the loader takes the unit's engine and environment.
func (l *Loader) Locate(ctx context.Context, m Module) (_ Module, err error) {
	switch dir, _ := filepath.Abs(m.Dir); {
	case m.Unit != nil || m.FS != nil:
		return m, nil
	case l.unit != nil && l.unit.Dir == dir:
		m.Dir, m.Unit = dir, l.unit
		return m, nil
	case !terragrunt.IsUnit(m.Dir):
		return m, nil
	case l.InPlace:
		return m, fmt.Errorf("%s is a Terragrunt unit, whose backend and hooks only Terragrunt knows; deploy it with Terragrunt, or test it in a sandbox", dir)
	}
	if m.Unit, err = l.readUnit(ctx, m.Dir); err != nil {
		return m, err
	}
	if m.Dir = m.Unit.Dir; l.Engine.Path != "" {
		return m, m.Unit.CheckEnv(l.Env)
	}
	env := maps.Clone(m.Unit.Env)
	maps.Copy(env, l.Env)
	l.unit, l.Env, l.Binary = m.Unit, env, m.Unit.Binary
	return m, nil
}

func (l *Loader) readUnit(ctx context.Context, dir string) (_ *terragrunt.Unit, err error) {
	o := terragrunt.Options{Env: l.Env, Binary: l.Binary, Logger: l.Logger, Command: terragrunt.Command(l.TestDir != "", false)}
	for _, m := range l.Mocks {
		var stubbed []string
		for t := range m.Stubs {
			stubbed = append(stubbed, t.Name)
		}
		o.Mock(m.Provider, m.Real, stubbed)
	}
	if o.Applied, err = l.Applied(ctx); err != nil {
		return nil, err
	}
	l.Secrets.Hide(o.Secrets()...)
	unit, err := terragrunt.Read(ctx, dir, o)
	if err == nil {
		err = unit.Unplannable
	}
	if err != nil && ctx.Err() == nil {
		err = errors.New(l.Secrets.Mask(err.Error()))
	}
	return unit, err
}
