package expect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

var errSkipped = fmt.Errorf("not planned: %w", errIncomplete)

// Action checks what the plan does to every instance that matches pattern. A
// deposed object is looked at only if no live one has its address.
func Action(pattern string, want tfplan.Action) tfplan.Check {
	return aboutChanges(func(p *tfplan.Plan) error {
		matches, err := p.Select(pattern)
		if err != nil {
			return err
		}
		return listOffenders(withoutShadowed(matches), func(c *tfplan.Change) error {
			switch {
			case c.Skipped:
				return errSkipped
			case c.Guess != "":
				return c.GuessErr()
			case c.Action != want:
				return fmt.Errorf("action = %s, want %s%s", c.Action, want, differences(c))
			default:
				return nil
			}
		})
	})
}

func withoutShadowed(changes []*tfplan.Change) []*tfplan.Change {
	if !slices.ContainsFunc(changes, func(c *tfplan.Change) bool { return c.Deposed != "" }) {
		return changes
	}
	live := map[tfaddr.Address]bool{}
	for _, c := range changes {
		live[c.Address] = live[c.Address] || c.Deposed == ""
	}
	return slices.DeleteFunc(changes, func(c *tfplan.Change) bool { return c.Deposed != "" && live[c.Address] })
}

// differences explains a change: by its reason, or in indented lines by what it alters.
func differences(c *tfplan.Change) string {
	const most = 10
	if why := c.Why(); why != "" {
		return " (" + why + ")"
	} else if c.Action != tfplan.Update && c.Action != tfplan.Replace {
		return ""
	}
	diffs := c.Diff()
	if c.Action == tfplan.Replace {
		diffs = slices.DeleteFunc(diffs, func(d tfplan.Difference) bool { return !d.ForcesReplacement })
	}
	text := ""
	for _, d := range diffs[:min(len(diffs), most)] {
		text += fmt.Sprintf("\n    %s: %s -> %s", d.Path, brief(d.Before), brief(d.After))
	}
	if len(diffs) > most {
		text += fmt.Sprintf("\n    and %d more", len(diffs)-most)
	}
	return text
}

// Moved checks that every instance that matches the pattern to is moved there
// from an address that matches from, and is not destroyed on the way.
func Moved(from, to string) tfplan.Check {
	return aboutChanges(func(p *tfplan.Plan) error {
		origin, err := tfaddr.ParsePattern(from)
		if err != nil {
			return err
		}
		return Each(to, func(c *tfplan.Change) error {
			switch {
			case c.PreviousAddress.IsZero():
				return fmt.Errorf("not moved (action = %s), want moved from %s", c.Action, from)
			case !origin.Match(c.PreviousAddress):
				return fmt.Errorf("moved from %s, want from %s", c.PreviousAddress, from)
			case c.Destroys():
				return fmt.Errorf("moved, but action = %s%s", c.Action, differences(c))
			default:
				return c.GuessErr()
			}
		})(p)
	})
}

// NoDestroy checks that the plan deletes no object, whether outright, by
// replacing it, or as a deposed leftover.
//
// Given patterns, it protects only what they match, by its address before or
// after a move. Each pattern must match something. One that has a wildcard and
// names no module covers every module.
func NoDestroy(patterns ...string) tfplan.Check {
	return forbid("want no destroy", patterns, (*tfplan.Change).Destroys)
}

// NoReplace checks that no instance, or none that the patterns match, gets a new
// object in place of its old one.
func NoReplace(patterns ...string) tfplan.Check {
	return forbid("want no replacement", patterns, replaces)
}

func replaces(c *tfplan.Change) bool {
	return c.Action == tfplan.ForgetAndCreate || c.Destroys() && c.Action != tfplan.Delete
}

// OnlyChanges checks that every resource that the plan changes matches one of
// the patterns. Data sources and outputs may change freely.
func OnlyChanges(patterns ...string) tfplan.Check {
	return aboutChanges(func(p *tfplan.Plan) error {
		allowed, err := scope(p, patterns, tfaddr.ParsePattern)
		return errors.Join(err, listChanges(p.Resources(), "which is not among the changes allowed", func(c *tfplan.Change) bool {
			return c.Action != tfplan.NoOp && c.Action != tfplan.Read && !matchesAny(allowed, c)
		}))
	})
}

// NoDrift checks that refresh found no resource, or none that the patterns
// match, changed or deleted outside Terraform. Under -target it fails for those
// that were not refreshed. It cannot tell of a plan that shows no drift at all, unless that is [tfplan.Plan.Refreshed].
func NoDrift(patterns ...string) tfplan.Check {
	return aboutChanges(func(p *tfplan.Plan) error {
		within, err := scope(p, patterns, parseGuard)
		suspects := p.Drift()
		if err == nil && len(suspects) == 0 && !p.Refreshed {
			return errors.New("cannot tell that nothing has drifted: a plan made with -refresh=false looks the same; if this one was not, set Plan.Refreshed")
		}
		// A plan that skips everything is -refresh-only, and does refresh it.
		if p.Incomplete && slices.ContainsFunc(p.Resources(), isPlanned) {
			suspects = append(suspects, slices.DeleteFunc(p.Resources(), func(c *tfplan.Change) bool { return !c.Skipped })...)
		}
		return errors.Join(err, listChanges(suspects, "made outside Terraform; want no drift", func(c *tfplan.Change) bool {
			return len(patterns) == 0 || matchesAny(within, c)
		}))
	})
}

func isPlanned(c *tfplan.Change) bool { return !c.Skipped && c.Address.Mode == tfaddr.Managed }

// NoMissingMoves checks that the plan destroys or rewrites nothing that moved
// blocks would keep. The failure holds the blocks; see [tfplan.Plan.SuggestMoves].
func NoMissingMoves() tfplan.Check {
	return aboutChanges(func(p *tfplan.Plan) error {
		var failures []error
		for _, s := range p.SuggestMoves() {
			failures = append(failures, fmt.Errorf("%s:\n\n%s", s.Explanation, s.HCL()))
		}
		return errors.Join(failures...)
	})
}

// forbid returns a check that no object offends, among all or those that the
// patterns match.
func forbid(want string, patterns []string, offends func(*tfplan.Change) bool) tfplan.Check {
	return aboutChanges(func(p *tfplan.Plan) error {
		within, err := scope(p, patterns, parseGuard)
		return errors.Join(err, listChanges(p.Resources(), want, func(c *tfplan.Change) bool {
			return offends(c) && (len(patterns) == 0 || matchesAny(within, c))
		}))
	})
}

func listChanges(changes []*tfplan.Change, want string, offends func(*tfplan.Change) bool) error {
	var failures []error
	for _, c := range changes {
		switch {
		case !mayOffend(c, offends):
		case c.Guess != "":
			failures = append(failures, fmt.Errorf("%s: %w; %s", c.Name(), c.GuessErr(), want))
		case c.Skipped:
			failures = append(failures, fmt.Errorf("%s: %w", c.Name(), errSkipped))
		default:
			failures = append(failures, fmt.Errorf("%s, %s%s", c, want, differences(c)))
		}
	}
	return errors.Join(failures...)
}

// parseGuard reads the pattern of a check that guards against loss. One that has a wildcard
// and names no module covers every depth, so that no module's objects slip past it.
func parseGuard(text string) (tfaddr.Pattern, error) {
	pattern, err := tfaddr.ParsePattern(text)
	if _, exact := pattern.Resource(); !exact {
		pattern = pattern.AtAnyDepth()
	}
	return pattern, err
}

// scope parses patterns. It fails for each that matches no object in the plan,
// counting those that moved away or were deleted outside Terraform.
func scope(p *tfplan.Plan, patterns []string, parse func(string) (tfaddr.Pattern, error)) ([]tfaddr.Pattern, error) {
	var parsed []tfaddr.Pattern
	var failures []error
	for _, text := range patterns {
		pattern, _ := parse(text) // Select reports a malformed one
		parsed = append(parsed, pattern)
		matches := func(c *tfplan.Change) bool { return matchesAny([]tfaddr.Pattern{pattern}, c) }
		if len(p.Matching(pattern)) == 0 && !slices.ContainsFunc(p.Changes(), matches) && !slices.ContainsFunc(p.Drift(), matches) {
			_, err := p.Select(text)
			failures = append(failures, err)
		}
	}
	return parsed, errors.Join(failures...)
}

func matchesAny(patterns []tfaddr.Pattern, c *tfplan.Change) bool {
	return slices.ContainsFunc(patterns, func(pattern tfaddr.Pattern) bool {
		return pattern.Match(c.Address) || !c.PreviousAddress.IsZero() && pattern.Match(c.PreviousAddress)
	})
}
