package tfplan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// ErrNoMatch means that a pattern selects nothing in the plan.
var ErrNoMatch = errors.New("matches nothing")

// Select returns those of [Plan.Resources] that a [tfaddr.Pattern] matches; data
// sources only if the pattern says "data.", and [Plan.Invocations] if it says "action.".
// If there are none, the error wraps [ErrNoMatch] and suggests near addresses.
func (p *Plan) Select(pattern string) ([]*Change, error) {
	parsed, err := tfaddr.ParsePattern(pattern)
	if err != nil {
		return nil, p.MaskError(err)
	}
	matches := slices.DeleteFunc(p.Matching(parsed), func(c *Change) bool { return !parsed.Match(c.Address) })
	if len(matches) == 0 {
		return nil, p.MaskError(&noMatchError{p, parsed})
	}
	return matches, nil
}

// Matching is for checks that guard against loss, which a rename must not escape. Unlike [Plan.Select],
// it also returns the objects that the plan moves away from a matching address, and may return none.
func (p *Plan) Matching(pattern tfaddr.Pattern) []*Change {
	if tell := p.parsed().options.OnSelect; tell != nil {
		tell(pattern)
	}
	r, _ := pattern.Resource()
	var matches []*Change
	candidates := p.parsed().candidates(pattern)
	if r.Mode == tfaddr.Action {
		candidates = p.parsed().actions()
	}
	for _, c := range candidates {
		if c.Address.Mode == r.Mode && (pattern.Match(c.Address) || !c.PreviousAddress.IsZero() && pattern.Match(c.PreviousAddress)) {
			matches = append(matches, c)
		}
	}
	return matches
}

// Resource returns the one live object that a pattern matches. It is an error
// if there are none, or several.
func (p *Plan) Resource(pattern string) (*Change, error) {
	matches, err := p.Select(pattern)
	if err != nil {
		return nil, err
	}
	matches = slices.DeleteFunc(matches, func(c *Change) bool { return c.Deposed != "" })
	if len(matches) != 1 {
		return nil, p.MaskError(fmt.Errorf("%s: matches %d instances, want one", pattern, len(matches)))
	}
	return matches[0], nil
}

// noMatchError looks for suggestions only if someone reads it: a check for
// absence never does.
type noMatchError struct {
	plan    *Plan
	pattern tfaddr.Pattern
}

func (e *noMatchError) Unwrap() error { return ErrNoMatch }

func (e *noMatchError) Error() string {
	text := fmt.Sprintf("%s: %v", e.pattern, ErrNoMatch)
	if block, ok := e.emptyBlock(); ok {
		text += fmt.Sprintf("; %s is declared, but the plan has no instance of it", block)
	} else if near := e.near(); len(near) > 0 {
		text += "; did you mean " + strings.Join(near, " or ") + "?"
	}
	return text
}

// emptyBlock returns the block that the pattern names, if the plan has nothing of it.
func (e *noMatchError) emptyBlock() (tfaddr.Address, bool) {
	c := e.plan.parsed()
	block, err := tfaddr.Parse(e.pattern.Block().String())
	if err != nil || c.config == nil {
		return block, false
	}
	_, declared := c.config().blocks()[block]
	return block, declared && !slices.ContainsFunc(c.resources, func(c *Change) bool { return c.Address.Block() == block })
}

// near returns addresses that the pattern may have meant: one with another key,
// one with a letter wrong, or one in another module or mode.
func (e *noMatchError) near() []string {
	const most = 3
	var instances, blocks, elsewhere []string
	seen := map[tfaddr.Address]bool{}
	blockPattern := e.pattern.Block()
	for _, c := range e.plan.parsed().resources {
		if blockPattern.Match(c.Address) {
			instances = append(instances, c.secrets().maskAddress(c.Address))
		}
		block := c.Address.Block()
		if seen[block] {
			continue
		}
		seen[block] = true
		blocks = append(blocks, block.String())
		if e.fitsElsewhere(block) {
			elsewhere = append(elsewhere, block.String())
		}
	}
	if len(instances) > 0 {
		if near := suggest.Near(e.pattern.String(), instances); len(near) > 0 {
			return near
		}
		return instances[:min(len(instances), most)]
	}
	if len(elsewhere) > 0 {
		return elsewhere[:min(len(elsewhere), most)]
	}
	return suggest.Near(blockPattern.String(), blocks)
}

func (e *noMatchError) fitsElsewhere(block tfaddr.Address) bool {
	r, _ := e.pattern.Resource()
	return r.Type == block.Type && (r.Name == block.Name || r.Name == "*")
}
