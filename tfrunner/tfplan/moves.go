package tfplan

import (
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Cause is why a plan rebuilds objects that it could keep.
type Cause string

// The causes that [Plan.SuggestMoves] recognises.
const (
	// IndexShift: an element joined or left the list behind a count, and the
	// instances after it took one another's places.
	IndexShift Cause = "index-shift"
	// Rename: a block or a key has a new name, or a block has gone into
	// another module or over to for_each.
	Rename Cause = "rename"
)

// Suggestion is a set of moved blocks that would spare objects from being
// destroyed or rewritten. Secrets in it are masked.
type Suggestion struct {
	Cause       Cause        `json:"cause"`
	Explanation string       `json:"explanation"` // one line: what happens, and what to do
	Moves       []MovedBlock `json:"moves"`
}

// MovedBlock is one moved block, with its addresses as the root module writes them.
type MovedBlock struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// HCL returns the moved blocks, to add to the root module.
func (s Suggestion) HCL() string {
	blocks := make([]string, len(s.Moves))
	for i, move := range s.Moves {
		blocks[i] = fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}\n", move.From, move.To)
	}
	return strings.Join(blocks, "\n")
}

// SuggestMoves finds objects that the plan destroys or rewrites only because
// their addresses changed. It pairs an object with an address only if neither has a rival, and all
// that is known of the two agrees. For a block that is gone, the object's name or most of its arguments will do.
// An instance that only its unknown arguments tell from others shows up in the next plan.
//
// Terraform moves nothing onto an index that is taken, so the blocks for an
// [IndexShift] lead to for_each keys, and go with that change to the block.
func (p *Plan) SuggestMoves() []Suggestion {
	c := p.parsed()
	var suggestions []Suggestion
	shifts := shiftFinder{content: c, slots: map[int]map[tfaddr.Address][]*Change{}, done: map[string]bool{}}
	var renames []pair
	for _, pair := range c.pairs() {
		if level, ok := shiftLevel(pair.from.Address, pair.to.Address); ok {
			if suggestion, ok := shifts.suggest(pair, level); ok {
				suggestions = append(suggestions, suggestion)
			}
		} else if pair.from.Action == Delete && pair.to.Action == Create { // else Terraform would refuse the move
			renames = append(renames, pair)
		}
	}
	return append(suggestions, c.suggestRenames(renames)...)
}

// suggestRenames writes one suggestion for each block or module, and its successor.
func (c *content) suggestRenames(pairs []pair) []Suggestion {
	var suggestions []Suggestion
	places := map[[2]tfaddr.Address]int{}
	whole, written := c.wholeRenames(pairs), map[[2]tfaddr.Address]bool{}
	for _, p := range pairs {
		ends := [2]tfaddr.Address{p.from.Address, p.to.Address}
		for _, wider := range c.containers(p) {
			if whole[wider] {
				ends = wider
			}
		}
		if written[ends] {
			continue
		}
		written[ends] = true
		move := MovedBlock{c.endpoint(ends[0]), c.endpoint(ends[1])}
		blocks := [2]tfaddr.Address{ends[0].Block(), ends[1].Block()}
		if _, ok := places[blocks]; !ok {
			places[blocks] = len(suggestions)
			explanation := "%s is destroyed and made again as %s; to keep it, add these moved blocks"
			if p.edited {
				explanation = "%s is destroyed, and %s is made much like it; if that is a rename, add these moved blocks"
			}
			suggestions = append(suggestions, Suggestion{Cause: Rename, Explanation: fmt.Sprintf(explanation, move.From, move.To)})
		}
		s := &suggestions[places[blocks]]
		s.Moves = append(s.Moves, move)
	}
	return suggestions
}

// containers returns the resources and then the modules whose move would carry p
// along, if the old one is gone from the configuration. A module is an address
// with nothing else in it.
func (c *content) containers(p pair) (containers [][2]tfaddr.Address) {
	from, to := p.from.Address, p.to.Address
	if from.Key != to.Key {
		return nil
	}
	if p.from.Reason == "delete_because_no_resource_config" {
		containers = append(containers, [2]tfaddr.Address{unkeyed(from), unkeyed(to)})
	}
	was, is := from.Module.Calls(), to.Module.Calls()
	for len(was) > 0 && len(is) > 0 && was[len(was)-1] == is[len(is)-1] {
		was, is = was[:len(was)-1], is[:len(is)-1]
	}
	if from.Name == to.Name && len(was) > 0 && len(is) > 0 && (p.from.Reason == "delete_because_no_module" || c.config().lacks(was)) {
		containers = append(containers, [2]tfaddr.Address{{Module: tfaddr.ModuleOf(was...)}, {Module: tfaddr.ModuleOf(is...)}})
	}
	return containers
}

// wholeRenames finds the containers for which one moved block will do: every
// object in the old one goes to the new one, which is empty.
func (c *content) wholeRenames(pairs []pair) map[[2]tfaddr.Address]bool {
	carried := map[[2]tfaddr.Address]int{}
	for _, p := range pairs {
		for _, ends := range c.containers(p) {
			carried[ends]++
		}
	}
	if len(carried) == 0 {
		return nil
	}
	objects := map[tfaddr.Address]int{}
	for _, change := range c.resources {
		if change.Action == Create || change.Address.Mode != tfaddr.Managed {
			continue
		}
		objects[unkeyed(change.Address)]++
		for calls := change.Address.Module.Calls(); len(calls) > 0; calls = calls[:len(calls)-1] {
			objects[tfaddr.Address{Module: tfaddr.ModuleOf(calls...)}]++
		}
	}
	whole := map[[2]tfaddr.Address]bool{}
	for ends, n := range carried {
		whole[ends] = objects[ends[0]] == n && objects[ends[1]] == 0
	}
	return whole
}

// endpoint returns an instance, a resource or a module for a moved block.
func (c *content) endpoint(a tfaddr.Address) string {
	if a.Type == "" {
		return string(c.doc.secrets.maskModule(a.Module))
	}
	return c.doc.secrets.maskAddress(a)
}

func unkeyed(a tfaddr.Address) tfaddr.Address {
	a.Key = tfaddr.Key{}
	return a
}
