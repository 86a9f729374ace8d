package expect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Selection is the resources that a policy is about. Its methods return a changed
// selection, or a check of every resource in it:
//
//	expect.Resources("*").Except("aws_ecs_task_definition.*").Deny(tfplan.Delete, tfplan.Replace)
//
// In a selection, every pattern that names no module matches at any depth. Its checks fail
// with [tfplan.ErrNoMatch] if none of its patterns matches anything, unless it is [Selection.Optional].
type Selection struct {
	written    []string
	patterns   []tfaddr.Pattern
	exceptions []tfaddr.Pattern
	optional   bool
	existing   bool
	atMost     int
	err        error // a malformed pattern
}

// Resources selects what any of the patterns matches.
func Resources(pattern string, more ...string) Selection {
	s := Selection{written: append([]string{pattern}, more...)}
	s.patterns, s.err = parseAtAnyDepth(s.written...)
	return s
}

// Except leaves out what the patterns match. They need not match anything.
func (s Selection) Except(patterns ...string) Selection {
	exceptions, err := parseAtAnyDepth(patterns...)
	s.exceptions, s.err = slices.Concat(s.exceptions, exceptions), errors.Join(s.err, err)
	return s
}

// Optional lets the checks pass on a plan in which nothing matches.
func (s Selection) Optional() Selection {
	s.optional = true
	return s
}

// Existing passes over the objects that are new, so that a check can compare Before with After.
// One that is replaced or imported is not new.
func (s Selection) Existing() Selection {
	s.existing = true
	return s
}

// AtMost lets up to n objects in a plan fail Deny, Each, Attr or Tag. One of which the check cannot tell counts too.
func (s Selection) AtMost(n int) Selection {
	s.atMost = n
	return s
}

// tolerate returns a list of offenders, unless it is no longer than AtMost allows.
func (s Selection) tolerate(offenders error) error {
	list, _ := offenders.(interface{ Unwrap() []error }) //nolint:errorlint // its own items are counted, not their causes
	switch {
	case list == nil || s.atMost <= 0:
		return offenders
	case len(list.Unwrap()) <= s.atMost:
		return nil
	}
	return fmt.Errorf("%d found, want at most %d\n%w", len(list.Unwrap()), s.atMost, offenders)
}

func parseAtAnyDepth(texts ...string) (patterns []tfaddr.Pattern, err error) {
	for _, text := range texts {
		pattern, fault := tfaddr.ParsePattern(text)
		patterns, err = append(patterns, pattern.AtAnyDepth()), errors.Join(err, fault)
	}
	return patterns, err
}

// matches returns the objects that the patterns match before or after a move, exceptions included.
func (s Selection) matches(p *tfplan.Plan) ([]*tfplan.Change, error) {
	switch {
	case s.err != nil:
		return nil, s.err
	case len(s.patterns) == 0:
		return nil, errors.New("the zero Selection selects nothing; use expect.Resources")
	}
	var matches []*tfplan.Change
	for i, pattern := range s.patterns {
		matches = append(matches, slices.DeleteFunc(p.Matching(pattern), func(c *tfplan.Change) bool {
			return matchesAny(s.patterns[:i], c)
		})...)
	}
	if len(matches) > 0 || s.optional {
		return matches, nil
	}
	var failures []error
	for _, text := range s.written {
		_, err := p.Select(text) // for its suggestions
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// holds reports whether an address is selected.
func (s Selection) holds(a tfaddr.Address) bool {
	matches := func(pattern tfaddr.Pattern) bool { return pattern.Match(a) }
	return !a.IsZero() && slices.ContainsFunc(s.patterns, matches) && !slices.ContainsFunc(s.exceptions, matches)
}

// remaining returns the selected instances that are there after apply.
func (s Selection) remaining(p *tfplan.Plan) ([]*tfplan.Change, error) {
	matches, err := s.matches(p)
	return slices.DeleteFunc(matches, func(c *tfplan.Change) bool { return !c.Remains() || !s.holds(c.Address) || s.passesOver(c) }), err
}

func (s Selection) passesOver(c *tfplan.Change) bool {
	return s.existing && c.Before.Kind() != tfplan.Object
}

// invocations returns the provider actions that are selected, by their own addresses or by those of their triggers.
func (s Selection) invocations(p *tfplan.Plan) []*tfplan.Change {
	return slices.DeleteFunc(p.Invocations(), func(c *tfplan.Change) bool {
		names := func(pattern tfaddr.Pattern) bool {
			return pattern.Match(c.Address) || !c.Trigger.IsZero() && pattern.Match(c.Trigger)
		}
		return !slices.ContainsFunc(s.patterns, names) || slices.ContainsFunc(s.exceptions, names)
	})
}

// Each calls check for every selected instance that remains after apply, and lists the errors by address.
func (s Selection) Each(check func(*tfplan.Change) error) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		instances, err := s.remaining(p)
		return cmp.Or(err, s.tolerate(listOffenders(instances, check)))
	})
}

// Attr checks an attribute of every selected instance, as the function [Attr] does.
func (s Selection) Attr(path string, want any) tfplan.Check { return matcherOf(want).at(path, s.Each) }

// Deny checks that the plan does none of the actions to a selected object, whether it is
// selected by its address before a move or after it.
//
// Delete and Replace are distinct, so deny both to keep an object. The deletion of a deposed object
// is a Delete, and an action that tfrunner does not know is both. Move and Import also deny
// an update that comes with a move or an import. Invoke denies the provider actions that a selected
// resource sets off, and those that a pattern such as action.local_command.* selects.
func (s Selection) Deny(action tfplan.Action, more ...tfplan.Action) tfplan.Check {
	denied := append([]tfplan.Action{action}, more...)
	var words []string
	for _, action := range denied {
		if actionTests[action] == nil {
			return failing(fmt.Errorf("%q is not an action that can be denied", action))
		}
		words = append(words, string(action))
	}
	want := "want no " + strings.Join(words, " or ")
	return aboutChanges(func(p *tfplan.Plan) error {
		matches, err := s.matches(p)
		matches = slices.DeleteFunc(matches, func(c *tfplan.Change) bool {
			return !s.holds(c.Address) && !s.holds(c.PreviousAddress) || s.passesOver(c) || c.Action == tfplan.Invoke
		})
		if slices.Contains(denied, tfplan.Invoke) {
			matches = append(matches, s.invocations(p)...)
		}
		return cmp.Or(err, s.tolerate(listChanges(matches, want, func(c *tfplan.Change) bool {
			return c.Action != tfplan.NoOp && slices.ContainsFunc(denied, func(action tfplan.Action) bool { return actionTests[action](c) })
		})))
	})
}

// actionTests tells, for each action that can be denied, whether a change does it.
var actionTests = map[tfplan.Action]func(*tfplan.Change) bool{
	tfplan.Create:          hasAction(tfplan.Create),
	tfplan.Update:          hasAction(tfplan.Update),
	tfplan.Invoke:          hasAction(tfplan.Invoke),
	tfplan.Read:            hasAction(tfplan.Read),
	tfplan.Forget:          hasAction(tfplan.Forget, tfplan.ForgetAndCreate),
	tfplan.ForgetAndCreate: hasAction(tfplan.ForgetAndCreate),
	tfplan.Replace:         replaces,
	tfplan.Delete:          func(c *tfplan.Change) bool { return c.Destroys() && c.Action != tfplan.Replace },
	tfplan.Move:            func(c *tfplan.Change) bool { return !c.PreviousAddress.IsZero() },
	tfplan.Import:          func(c *tfplan.Change) bool { return c.Importing },
}

func hasAction(actions ...tfplan.Action) func(*tfplan.Change) bool {
	return func(c *tfplan.Change) bool { return slices.Contains(actions, c.Action) }
}
