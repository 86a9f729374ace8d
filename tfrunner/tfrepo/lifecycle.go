package tfrepo

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Lifecycle is the check that every module should pass: it plans, it applies, a second plan is empty,
// and its check blocks hold. Every field is optional, and an error from a function ends the run.
type Lifecycle struct {
	// PlanOnly stops after the first plan, and creates nothing.
	PlanOnly bool
	// AllowChanges holds patterns for what the second plan may change. See [expect.NoChangesExcept].
	AllowChanges []string
	// Check judges the first plan. If it fails, nothing is applied.
	Check tfplan.Check

	// OnStep does the work of each step, such as "Planning", and so can time it.
	OnStep func(doing string, work func() error) error
	// OnApply is given the outputs of the apply.
	OnApply func(tfplan.Outputs) error
	// OnSecondPlan is given that plan, and the verdicts on it.
	OnSecondPlan func(*tfplan.Plan, []rules.Result) error
}

// Run takes a sandbox through the lifecycle, and leaves it to the caller to close.
// It reports whether the apply succeeded, which it may have although a later check fails.
func (l Lifecycle) Run(ctx context.Context, r *tfrunner.Runner) (applied bool, err error) {
	first, err := step(l, "Planning", func() (*tfplan.Plan, error) { return r.Plan(ctx) })
	if err == nil && l.Check != nil {
		err = l.Check(first)
	}
	if err != nil || l.PlanOnly {
		return false, err
	}
	outputs, err := step(l, "Applying", func() (tfplan.Outputs, error) { return r.Apply(ctx, first) })
	if err != nil {
		return false, err
	}
	if l.OnApply != nil {
		if err := l.OnApply(outputs); err != nil {
			return true, err
		}
	}
	return true, l.checkSettled(ctx, r)
}

func step[T any](l Lifecycle, doing string, work func() (T, error)) (result T, err error) {
	if l.OnStep == nil {
		return work()
	}
	err = l.OnStep(doing, func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

func (l Lifecycle) checkSettled(ctx context.Context, r *tfrunner.Runner) error {
	second, err := step(l, "Planning again", func() (*tfplan.Plan, error) { return r.Plan(ctx) })
	if err != nil {
		return err
	}
	results := []rules.Result{{Name: "a second plan is empty", Err: second.Check(expect.NoChangesExcept(l.AllowChanges...))}}
	if len(l.AllowChanges) > 0 {
		results[0].Name += ", but for the allowed changes"
	}
	if len(second.CheckResults()) > 0 {
		verdict := second.Check(expect.NoFailedChecks())
		// Where the plan cannot tell, as when a condition calls timestamp(), the state holds what the apply found.
		if errors.Is(verdict, tfplan.ErrUnknown) {
			state, err := r.State(ctx)
			if err != nil {
				return err
			}
			verdict = state.Check(expect.NoFailedChecks())
		}
		results = append(results, rules.Result{Name: "every check block passes", Err: verdict})
	}
	if l.OnSecondPlan != nil {
		if err := l.OnSecondPlan(second, results); err != nil {
			return err
		}
	}
	for _, result := range results {
		if result.Err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", result.Name, result.Err))
		}
	}
	return err
}
