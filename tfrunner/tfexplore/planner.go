package tfexplore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// maxBatch is the number of cases that are made before the outcome of any is known, and so may be planned at once.
const maxBatch = 4

// A planner plans inputs, each only once.
type planner struct {
	cfg      tfrunner.Config
	checker  checker
	runners  []*tfrunner.Runner // opened when first needed
	outcomes map[string]outcome // by the input's key
	plans    int

	// These are of the base input.
	config   *forecast.Config
	baseVars *tfvars.Set
	basePlan *tfplan.Plan
}

// An outcome is what became of one input.
type outcome struct {
	input   inputs.Input
	planned bool
	faults  []fault // of the plan if it failed, and else of the checks
}

func newPlanner(cfg tfrunner.Config, o Options) *planner {
	cfg.Keep = false // there is nothing to keep
	if tell := cfg.OnEvent; tell != nil {
		var turn sync.Mutex
		cfg.OnEvent = func(e tfrunner.Event) {
			turn.Lock()
			defer turn.Unlock()
			tell(e)
		}
	}
	return &planner{
		cfg: cfg, checker: checker{checks: o.Checks, rules: o.Rules},
		runners: make([]*tfrunner.Runner, min(runtime.GOMAXPROCS(0), maxBatch)), outcomes: map[string]outcome{},
	}
}

func (p *planner) close() (err error) {
	for _, runner := range p.runners {
		err = errors.Join(err, runner.Close())
	}
	return err
}

// start plans the base input, and reads the module as init completed it.
func (p *planner) start(ctx context.Context, warn func(string)) (outcome, error) {
	runner, err := tfrunner.Sandbox(ctx, p.cfg)
	if err != nil {
		return outcome{}, err
	}
	p.runners[0], p.baseVars = runner, runner.Vars()

	var warned []string
	read := func() (*source.Tree, error) {
		tree, err := source.LoadTree(runner.Dir(), source.Options{Tofu: runner.Binary().OpenTofu})
		if err != nil {
			return nil, err
		}
		for _, name := range realProviders(p.cfg, tree, runner.Binary().OpenTofu) {
			if !slices.Contains(warned, name) {
				warned = append(warned, name)
				warn(fmt.Sprintf("The provider %s is real, so every case calls its API with made-up values. Nothing is created. Mock it with "+setting.Mocks+".", name))
			}
		}
		return tree, nil
	}
	if _, err := read(); err != nil { // before a provider with no credentials keeps the caller waiting
		return outcome{}, err
	}
	p.plans++
	p.basePlan, err = runner.Plan(ctx)
	tree, unread := read()
	if err != nil && ctx.Err() == nil {
		return outcome{}, fmt.Errorf("exploring starts from an input that plans, and this one does not: %w", err)
	} else if err != nil || unread != nil {
		return outcome{}, errors.Join(err, unread)
	}
	p.config = forecast.New(tree)
	p.checker.locate(p.config)
	return outcome{planned: true, faults: p.checker.check(p.basePlan)}, nil
}

// planAll returns the outcome of each input, and plans those that are new side by side.
func (p *planner) planAll(ctx context.Context, batch []inputs.Input, key func(inputs.Input) string) ([]outcome, error) {
	outcomes, plans, keys := make([]outcome, len(batch)), make([]*tfplan.Plan, len(batch)), make([]string, len(batch))
	todo := make(chan int, len(batch))
	for i, in := range batch {
		var known bool
		keys[i] = key(in)
		if outcomes[i], known = p.outcomes[keys[i]]; !known {
			todo <- i
		}
	}
	close(todo)
	p.plans += len(todo)

	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(len(todo), len(p.runners)) {
		group.Go(func() (err error) {
			for i := range todo {
				if plans[i], outcomes[i].faults, err = p.plan(ctx, worker, batch[i]); err != nil {
					break
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, plan := range plans {
		if plan != nil {
			outcomes[i] = outcome{planned: true, faults: p.checker.check(plan)}
		}
		outcomes[i].input = batch[i]
		p.outcomes[keys[i]] = outcomes[i]
	}
	return outcomes, nil
}

// plan returns the plan of an input, or else the faults that Terraform reports, or else an error.
func (p *planner) plan(ctx context.Context, worker int, in inputs.Input) (plan *tfplan.Plan, _ []fault, err error) {
	if p.runners[worker] == nil {
		if p.runners[worker], err = tfrunner.Sandbox(ctx, p.cfg); err != nil {
			return nil, nil, err
		}
	}
	return planWith(ctx, p.runners[worker], in.Values())
}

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

// realProviders returns the module's names for the providers that may call an API, and are neither mocked nor served.
func realProviders(cfg tfrunner.Config, tree *source.Tree, tofu bool) (names []string) {
	var safe, kept []string
	for _, m := range cfg.Mocks {
		if m.Real {
			kept = append(kept, m.Provider)
			continue
		}
		safe = append(safe, m.Provider)
		for _, stubs := range []map[string]tfrunner.Stub{m.Resources, m.DataSources, m.Ephemerals} {
			for typ := range stubs {
				name, _, _ := strings.Cut(typ, "_")
				safe = append(safe, name)
			}
		}
	}
	for _, p := range cfg.Providers {
		safe = append(safe, p.Source)
	}
	outside := mockset.Module{Tree: tree, Tofu: tofu}.Outside()
	for m := range tree.Modules() {
		providers, _ := m.Providers(tofu) // init reports an invalid source
		for name, provider := range providers {
			isIt := func(text string) bool {
				address, _ := source.ProviderAddress(text, tofu)
				return text == name || address == provider.Address
			}
			withAll := slices.Contains(safe, tfrunner.AllProviders) && !isIt("hashicorp/external")
			if slices.Contains(outside, provider.Address) && (slices.ContainsFunc(kept, isIt) || !withAll && !slices.ContainsFunc(safe, isIt)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}
