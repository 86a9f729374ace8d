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
// their addresses changed. It pairs an object with an address only if all that is
// known of the two agrees and neither has a rival. An instance that refers to a
// moved one may show up only in the next plan, once its arguments are known.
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

// suggestRenames writes one suggestion for each block and its successor.
func (c *content) suggestRenames(pairs []pair) []Suggestion {
	var suggestions []Suggestion
	places := map[[2]tfaddr.Address]int{}
	whole, written := c.wholeRenames(pairs), map[MovedBlock]bool{}
	for _, p := range pairs {
		from, to := p.from.Address, p.to.Address
		blocks := [2]tfaddr.Address{from.Block(), to.Block()}
		if _, ok := places[blocks]; !ok {
			places[blocks] = len(suggestions)
			suggestions = append(suggestions, Suggestion{Cause: Rename, Explanation: fmt.Sprintf(
				"%s is destroyed and the same object is created as %s; to keep it, add these moved blocks", p.from.Name(), p.to.Name())})
		}
		if whole[p.resources()] {
			from, to = unkeyed(from), unkeyed(to)
		}
		move := MovedBlock{c.doc.secrets.maskAddress(from), c.doc.secrets.maskAddress(to)}
		if s := &suggestions[places[blocks]]; !written[move] {
			s.Moves, written[move] = append(s.Moves, move), true
		}
	}
	return suggestions
}

// wholeRenames finds the resources for which one moved block will do: every
// instance keeps its key, the old block is gone and the new one is empty.
func (c *content) wholeRenames(pairs []pair) map[[2]tfaddr.Address]bool {
	kept := map[[2]tfaddr.Address]int{}
	for _, p := range pairs {
		if p.from.Address.Key == p.to.Address.Key && p.from.Reason == "delete_because_no_resource_config" {
			kept[p.resources()]++
		}
	}
	if len(kept) == 0 {
		return nil
	}
	objects := map[tfaddr.Address]int{}
	for _, change := range c.resources {
		if change.Action != Create {
			objects[unkeyed(change.Address)]++
		}
	}
	whole := map[[2]tfaddr.Address]bool{}
	for resources, n := range kept {
		whole[resources] = objects[resources[0]] == n && objects[resources[1]] == 0
	}
	return whole
}

func (p pair) resources() [2]tfaddr.Address {
	return [2]tfaddr.Address{unkeyed(p.from.Address), unkeyed(p.to.Address)}
}

func unkeyed(a tfaddr.Address) tfaddr.Address {
	a.Key = tfaddr.Key{}
	return a
}
