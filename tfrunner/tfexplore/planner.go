package tfexplore

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// maxBatch is the number of cases that are made before the outcome of any is known, and so may be planned at once.
const maxBatch = 4

// An outcome is what became of one input.
type outcome struct {
	input   inputs.Input
	planned bool
	faults  []fault // of the plan if it failed, and else of the checks
}

// planAll returns the outcome of each input, and plans those that are new side by side. If it cannot, it stops the exploration.
func (e *explorer) planAll(ctx context.Context, batch []inputs.Input) []outcome {
	outcomes, plans := make([]outcome, len(batch)), make([]*tfplan.Plan, len(batch))
	todo := make(chan int, len(batch))
	for i, in := range batch {
		var known bool
		if outcomes[i], known = e.outcomes[e.space.Key(in)]; !known {
			todo <- i
		}
	}
	close(todo)
	e.result.Plans += len(todo)

	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(len(todo), len(e.runners)) {
		group.Go(func() (err error) {
			if e.runners[worker] == nil {
				e.runners[worker], err = tfrunner.Sandbox(ctx, e.cfg)
			}
			for i := range todo {
				if err == nil {
					plans[i], outcomes[i].faults, err = planWith(ctx, e.runners[worker], batch[i].Values())
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		e.stop(err)
		return nil
	}
	for i, plan := range plans {
		if plan != nil {
			outcomes[i] = outcome{planned: true, faults: e.check(plan)}
		}
		outcomes[i].input = batch[i]
		e.outcomes[e.space.Key(batch[i])] = outcomes[i]
	}
	return outcomes
}

// planWith returns the plan of some values, or else the faults that Terraform reports, or else an error.
func planWith(ctx context.Context, runner *tfrunner.Runner, values tfvars.Values) (plan *tfplan.Plan, _ []fault, err error) {
	if err = runner.ResetVars(ctx, values); err == nil {
		plan, err = runner.Plan(ctx)
	}
	if failed, ok := errors.AsType[*tfrunner.Error](err); ok && ctx.Err() == nil {
		if faults := faultsOf(failed); len(faults) > 0 {
			return nil, faults, nil
		}
	}
	return plan, nil, err
}

// shared returns cfg for several sandboxes that only plan.
func shared(cfg tfrunner.Config) tfrunner.Config {
	cfg.Keep, cfg.Mocks = false, mockAll(cfg.Mocks)
	if tell := cfg.OnEvent; tell != nil {
		var turn sync.Mutex
		cfg.OnEvent = func(e tfrunner.Event) {
			turn.Lock()
			defer turn.Unlock()
			tell(e)
		}
	}
	return cfg
}

// mockAll returns mocks with one for every provider that they do not spare, since no API or program should get made-up values.
func mockAll(mocks []tfrunner.Mock) []tfrunner.Mock {
	var rest []tfrunner.Mock
	for _, name := range []string{tfrunner.AllProviders, "hashicorp/external"} {
		if !slices.ContainsFunc(mocks, func(m tfrunner.Mock) bool { return path.Base(m.Provider) == path.Base(name) }) {
			rest = append(rest, tfrunner.Mock{Provider: name})
		}
	}
	optional, _ := tfrunner.Share(tfrunner.Config{Mocks: rest})
	return slices.Concat(mocks, optional.Mocks)
}
