package expect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// NoChanges checks that the plan is empty: it changes, moves and imports no
// resource, changes no output and invokes no action. An incomplete plan fails.
//
// Given patterns, it checks only the instances that they match.
func NoChanges(patterns ...string) tfplan.Check {
	if len(patterns) == 0 {
		return NoChangesExcept()
	}
	return forbid(wantNoChanges, patterns, func(c *tfplan.Change) bool { return isChange(c) || c.Skipped })
}

const wantNoChanges = "want no changes"

// NoChangesExcept is [NoChanges] for a module that never settles by design, as when it calls timestamp().
// It passes over what the patterns match, which may be nothing. An output is named as "output.NAME".
// If such an object changes, the data sources that depend on it may be read again, and outputs may become unknown.
func NoChangesExcept(patterns ...string) tfplan.Check {
	var allowed []tfaddr.Pattern
	for _, text := range patterns {
		pattern, err := tfaddr.ParsePattern(text)
		if err != nil {
			return failing(err)
		}
		allowed = append(allowed, pattern)
	}
	return aboutChanges(func(p *tfplan.Plan) error {
		follows := followers(p, allowed)
		failures := []error{listChanges(p.Resources(), wantNoChanges, func(c *tfplan.Change) bool {
			return isChange(c) && !matchesAny(allowed, c) && (c.Action != tfplan.Read || !follows[c.Address.Block().String()])
		})}
		for _, o := range p.OutputChanges() {
			name := tfaddr.Address{Type: "output", Name: o.Name}
			awaitsAllowed := follows != nil && !o.After.IsKnown() && o.Action == tfplan.Update
			if !awaitsAllowed && !slices.ContainsFunc(allowed, func(p tfaddr.Pattern) bool { return p.Match(name) }) {
				failures = append(failures, fmt.Errorf("%s: %s, %s\n    %s -> %s", name, o.Action, wantNoChanges, brief(o.Before), brief(o.After)))
			}
		}
		for _, c := range p.Invocations() {
			failures = append(failures, fmt.Errorf("%s, %s", c, wantNoChanges))
		}
		if p.Incomplete {
			failures = append(failures, fmt.Errorf("cannot tell that nothing else would change: %w", errIncomplete))
		}
		return errors.Join(failures...)
	})
}

// isChange passes over the data source of a check block, which every plan reads again however settled the rest is.
func isChange(c *tfplan.Change) bool {
	return c.Action != tfplan.NoOp && c.Reason != "read_because_check_nested"
}

// followers returns the blocks that are known to depend on an allowed change, or nil if there is no such change.
func followers(p *tfplan.Plan, allowed []tfaddr.Pattern) map[string]bool {
	var blocks []string
	for _, c := range p.Changes() {
		if matchesAny(allowed, c) {
			blocks = append(blocks, c.Address.Block().String())
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	follows := map[string]bool{}
	if graph, err := p.Graph(); err == nil {
		dependents, _ := graph.AllDependents(slices.Compact(blocks)...) // those that a graph with gaps misses are not allowed
		for _, block := range dependents {
			follows[block.String()] = true
		}
	}
	return follows
}
