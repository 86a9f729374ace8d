package tfexplore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Run explores the module that cfg names. Its variables are the base input, which must plan. Required ones that it
// lacks are made up.
// Every provider that reaches outside the sandbox is mocked, external too, unless a [tfrunner.Mock] says that it is real.
//
// Findings are no error. If ctx ends or a plan cannot be judged, Run returns what it has found so far beside the error.
// The result is nil only if the base input did not plan.
func Run(ctx context.Context, cfg tfrunner.Config, o Options) (_ *Result, err error) {
	if o.Cases < 0 {
		return nil, errors.New("the number of cases is negative")
	}
	o.Cases = cmp.Or(o.Cases, DefaultCases)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e := &explorer{
		Options: o, cfg: shared(cfg), stop: stop, result: &Result{Seed: o.Seed, Findings: []Finding{}},
		runners:  make([]*tfrunner.Runner, min(runtime.GOMAXPROCS(0), maxBatch)),
		outcomes: map[string]outcome{}, causes: map[cause]*history{}, seen: map[string]bool{},
	}
	if e.baseline, err = readBaseline(o); err != nil {
		return nil, err
	}
	defer func() {
		for _, runner := range e.runners {
			err = errors.Join(err, runner.Close())
		}
	}()
	if err := e.start(ctx); err != nil {
		return nil, err
	}
	known, probes := e.recall()
	e.explore(ctx, known)
	if ctx.Err() == nil && hasCallers(cfg) {
		made := slices.DeleteFunc(e.search.Probes(), func(p inputs.Probe) bool {
			return slices.ContainsFunc(probes, func(known inputs.Probe) bool {
				return known.Argument == p.Argument && e.space.Key(known.Input) == e.space.Key(p.Input)
			})
		})
		if len(made) > o.Cases {
			e.result.Untried, made = fmt.Sprintf("%d more would take more cases.", len(made)-o.Cases), made[:o.Cases]
		}
		if probes = append(probes, made...); len(probes) > 0 {
			if err := e.probe(ctx, probes); err != nil {
				stop(err)
			}
		}
	}
	if cover.Wanted(cover.In(cfg.Coverage)) {
		e.planAll(ctx, e.space.RejectedInputs(maxBatch)) // so that coverage shows which validations can reject
	}
	defer e.rank()
	if ctx.Err() != nil {
		return e.result, fmt.Errorf("stopped after %d of %d cases: %w", e.result.Cases, o.Cases, context.Cause(ctx))
	}
	e.addUnmatchedRules()
	return e.result, e.settleBaseline()
}

// An explorer holds the state of one call to [Run].
type explorer struct {
	Options
	stop   context.CancelCauseFunc
	cfg    tfrunner.Config
	config *forecast.Config
	space  *inputs.Space
	search *inputs.Search
	result *Result

	baseVars *tfvars.Set
	basePlan *tfplan.Plan
	runners  []*tfrunner.Runner // opened when first needed
	outcomes map[string]outcome // by the input's key, so that each is planned once

	causes    map[cause]*history
	isolating int // the plans spent on failures that are no findings

	baseline []Entry
	seen     map[string]bool // the identities of all faults
	found    []Finding       // one for each identity
	failing  int             // the causes of those that fail
}

func (e *explorer) tell(message string) {
	if e.OnProgress != nil {
		e.OnProgress(Progress{Cases: e.result.Cases, Findings: e.failing, Message: message})
	}
}

// explore plans the base and the known inputs, and then other cases a few at a time.
// How many does not depend on the machine, so that a seed gives the same run.
func (e *explorer) explore(ctx context.Context, known []inputs.Input) {
	for batch := append([]inputs.Input{{}}, known...); len(batch) > 0; {
		size := maxBatch
		for i, out := range e.planAll(ctx, batch) {
			if ctx.Err() != nil {
				return
			}
			e.result.Cases++
			e.search.Record(batch[i], out.planned)
			if e.judge(ctx, batch[i], out); !out.planned {
				size = maxBatch / 2 // since what is learnt from one failure spares the next cases
			}
			e.tell("")
		}
		if ctx.Err() != nil {
			return
		}
		batch = e.search.Next(min(size, e.Cases-e.result.Cases))
	}
}

// addUnmatchedRules makes a finding of each rule that no plan put to the test.
func (e *explorer) addUnmatchedRules() {
	if e.Rules == nil {
		return
	}
	for _, rule := range e.Rules.Unmatched() {
		if rule.Err != nil {
			summary := fmt.Sprintf("Rule %q matched nothing in any plan", rule.Name)
			e.report(Finding{ID: summary, Summary: summary, Detail: rule.Err.Error(), Vars: map[string]any{}, Shrunk: true})
		}
	}
}
