package expect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

var (
	errState      = errors.New("this check is about changes, so it needs a plan, not a state")
	errIncomplete = errors.New("the plan is incomplete (-target, -refresh-only or deferred changes)")
)

// guarded gives a check that is called directly what Plan.Check gives it: an
// errored plan is refused, and secrets are masked.
func guarded(check tfplan.Check) tfplan.Check {
	return func(p *tfplan.Plan) error { return p.Check(check) }
}

// aboutChanges is guarded for a check that any state would pass.
func aboutChanges(check tfplan.Check) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		if p.IsState() {
			return errState
		}
		return check(p)
	})
}

// Each calls check for every instance that matches pattern and remains after
// apply, and lists the errors by address. There must be at least one instance.
func Each(pattern string, check func(*tfplan.Change) error) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		instances, err := remaining(p, pattern)
		if err != nil {
			return err
		}
		return listOffenders(instances, check)
	})
}

func listOffenders(changes []*tfplan.Change, check func(*tfplan.Change) error) error {
	var failures []error
	for _, c := range changes {
		if err := check(c); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.Name(), err))
		}
	}
	return errors.Join(failures...)
}

// remaining returns the instances that match pattern and remain after apply.
// If there are none, the error wraps tfplan.ErrNoMatch.
func remaining(p *tfplan.Plan, pattern string) ([]*tfplan.Change, error) {
	matches, err := p.Select(pattern)
	if err != nil {
		return nil, err
	}
	first := matches[0]
	matches = slices.DeleteFunc(matches, func(c *tfplan.Change) bool { return !c.Remains() })
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s: %w that remains after apply (%s)", pattern, tfplan.ErrNoMatch, first)
	}
	return matches, nil
}

// Exists checks that an instance that matches pattern is there after apply.
func Exists(pattern string) tfplan.Check {
	return counting(pattern, Each(pattern, func(*tfplan.Change) error { return nil }))
}

// Absent checks that no instance that matches pattern is there after apply. It
// fails on an incomplete plan, which may have left the instance out.
func Absent(pattern string) tfplan.Check {
	return counting(pattern, func(p *tfplan.Plan) error {
		instances, err := remaining(p, pattern)
		switch {
		case err == nil:
			return listOffenders(instances, func(*tfplan.Change) error { return errors.New("exists, want it absent") })
		case !errors.Is(err, tfplan.ErrNoMatch):
			return err
		case p.Incomplete:
			return fmt.Errorf("%s: cannot tell that it is absent: %w", pattern, errIncomplete)
		default:
			return nil
		}
	})
}

// Count checks that exactly n instances that match pattern are there after
// apply. A count of zero is [Absent].
func Count(pattern string, n int) tfplan.Check {
	if n == 0 {
		return Absent(pattern)
	}
	return counting(pattern, func(p *tfplan.Plan) error {
		instances, err := remaining(p, pattern)
		if err == nil && len(instances) != n {
			return fmt.Errorf("%s: count = %d, want %d", pattern, len(instances), n)
		}
		return err
	})
}
