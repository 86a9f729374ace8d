package tfexplore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// start plans the base input, and works out what can be varied.
func (e *explorer) start(ctx context.Context) error {
	var madeUp inputs.Input
	err := e.planBase(ctx, nil)
	if missing, ok := errors.AsType[*tfvars.Error](err); ok && vars.OnlyMissing(missing) && e.cfg.FS == nil {
		madeUp, err = e.completeBase(ctx, missing)
	}
	if _, refused := errors.AsType[*tfrunner.Error](err); refused && ctx.Err() == nil {
		return fmt.Errorf("exploring starts from an input that plans, and this one does not: %w", err)
	} else if err != nil {
		return err
	}
	runner := e.runners[0]
	tree, err := source.LoadTree(runner.Dir(), source.Options{Tofu: runner.Binary().OpenTofu}) // as init completed it
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(e.Seed, 0))
	e.config, e.baseVars = forecast.New(tree), runner.Vars()
	if e.space, err = inputs.NewSpace(e.config, e.baseVars, inputs.Options{Pin: e.Pin, Values: e.Values, MadeUp: madeUp.Names()}, random); err != nil {
		return err
	}
	e.search = inputs.NewSearch(e.space, random)
	if e.outcomes[e.space.Key(nil)] = (outcome{planned: true, faults: e.check(e.basePlan)}); len(madeUp) > 0 {
		e.result.Base, e.cfg.Vars = e.space.Shown(madeUp, e.basePlan.Mask), append(slices.Clip(e.cfg.Vars), madeUp.Values())
	}
	return nil
}

// planBase plans the given variables and some more, in a new sandbox that the first worker then has.
func (e *explorer) planBase(ctx context.Context, more inputs.Input) (err error) {
	cfg := e.cfg
	cfg.Vars = append(slices.Clip(cfg.Vars), more.Values())
	if err = e.runners[0].Close(); err != nil {
		return err
	}
	if e.runners[0], err = tfrunner.Sandbox(ctx, cfg); err == nil {
		e.result.Plans++
		e.basePlan, err = e.runners[0].Plan(ctx)
	}
	return err
}

// completeBase makes up the required variables that have no value, and follows Terraform's complaints until they plan.
// That may fill in an optional variable too, but changes no value that the caller or a default gives.
func (e *explorer) completeBase(ctx context.Context, missing *tfvars.Error) (inputs.Input, error) {
	const maxMends = 8
	tree, err := source.LoadTree(e.cfg.Dir, source.Options{})
	if err != nil {
		return nil, err
	}
	config, random := forecast.New(tree), rand.New(rand.NewPCG(0, 0)) // whatever the seed, since a baseline builds on the base
	given, _ := tfvars.Resolve(tfvars.Module{Dir: e.cfg.Dir}, e.cfg.Vars...)
	space, err := inputs.NewSpace(config, given, inputs.Options{Values: e.Values}, random)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, problem := range missing.Problems {
		names = append(names, problem.Variable)
	}
	isSettled := func(name string) bool {
		v, has := given.Variable(name)
		return has && (v.Origin.Layer != tfvars.FromDefault || !space.IsBlank(name) || slices.Contains(e.Pin, name))
	}
	in, tried := space.Required().Only(names), map[string]bool{}
	for mends := 0; ; mends++ {
		err := e.planBase(ctx, in)
		failed, ok := errors.AsType[*tfrunner.Error](err)
		if !ok || failed.Command == "init" {
			return in, err
		}
		tried[space.Key(in)] = true
		err = fmt.Errorf("%w\nThe values of %s were made up, so give your own", err, strings.Join(in.Names(), ", "))
		for _, d := range failed.Diagnostics {
			if d.Severity == tfrunner.SeverityError {
				place := config.PlaceAt(d.File, d.Line)
				blamed := slices.DeleteFunc(append([]string{d.Variable}, place.Inputs...), isSettled)
				in = space.Mend(in, blamed, d.Summary, d.Detail, random, func(trial inputs.Input) bool {
					return len(trial.Only(names)) == len(names) && !tried[space.Key(trial)] && !space.Forecast(trial).Fails(place)
				})
			}
		}
		if mends == maxMends || tried[space.Key(in)] {
			return nil, err
		}
	}
}
