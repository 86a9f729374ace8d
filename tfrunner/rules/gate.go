package rules

import (
	"errors"
	"fmt"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Rule is a named check.
type Rule struct {
	Name string
	// Check fails with [tfplan.ErrNoMatch] on a plan that has none of the rule's resources, and only then.
	Check tfplan.Check
	// Optional means that the rule may match nothing. A [Set] and a [Gate] honour it; Check does not.
	Optional bool
	// Warn makes a failure a warning, which fails nothing. Likewise, a Set and a Gate honour it.
	Warn bool
}

func (r Rule) result(err error) Result {
	if r.Warn && !errors.Is(err, tfplan.ErrErrored) {
		return Result{Name: r.Name, Warning: err}
	}
	return Result{Name: r.Name, Err: err}
}

// A Set is rules in the order that they were written.
type Set []Rule

// Check runs every rule on a plan, and returns the failures under the rules' names.
// A rule that matches nothing fails unless it is optional. The method is a [tfplan.Check].
func (s Set) Check(p *tfplan.Plan) error {
	if err := p.Check(); err != nil {
		return err
	}
	g := NewGate(s)
	return errors.Join(g.Check(p), failures(g.Unmatched()))
}

// A Result is the outcome of one rule.
type Result struct {
	Name    string
	Err     error // nil if the rule passed, or only warns
	Warning error // the failure of a rule that only warns
}

func failures(results []Result) error {
	var failed []error
	for _, result := range results {
		if result.Err != nil {
			failed = append(failed, fmt.Errorf("rule %q: %w", result.Name, result.Err))
		}
	}
	return errors.Join(failed...)
}

// A Gate runs rules on many plans, of which each rule needs to match in only one.
// Give it every plan, and then call [Gate.Unmatched]. It is safe for concurrent use.
type Gate struct {
	rules Set

	mu      sync.Mutex
	matched []bool
	misses  []error // a failure of each rule to match, for its suggestions
}

// NewGate returns a gate that has seen no plan.
func NewGate(rules Set) *Gate {
	return &Gate{rules: rules, matched: make([]bool, len(rules)), misses: make([]error, len(rules))}
}

// Results runs the rules on a plan, and returns the result of each that matches something in it.
func (g *Gate) Results(p *tfplan.Plan) []Result {
	var results []Result
	for i, rule := range g.rules {
		err := p.Check(rule.Check)
		missed := errors.Is(err, tfplan.ErrNoMatch)
		if !missed {
			results = append(results, rule.result(err))
		}
		g.mu.Lock()
		if g.matched[i] = g.matched[i] || !missed; missed && g.misses[i] == nil {
			g.misses[i] = err
		}
		g.mu.Unlock()
	}
	return results
}

// Check returns the failures among [Gate.Results], under the rules' names. The method is a [tfplan.Check].
func (g *Gate) Check(p *tfplan.Plan) error { return failures(g.Results(p)) }

// Unmatched returns the result of each rule that has matched nothing in any plan so far:
// a failure, unless the rule is optional.
func (g *Gate) Unmatched() []Result {
	g.mu.Lock()
	defer g.mu.Unlock()
	var results []Result
	for i, rule := range g.rules {
		switch {
		case g.matched[i]:
		case rule.Optional:
			results = append(results, Result{Name: rule.Name})
		case g.misses[i] == nil:
			results = append(results, rule.result(fmt.Errorf("%w: there was no plan to check", tfplan.ErrNoMatch)))
		default:
			results = append(results, rule.result(g.misses[i]))
		}
	}
	return results
}

// Empty reports whether the gate has no rule.
func (g *Gate) Empty() bool { return len(g.rules) == 0 }
