package tfplan

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Unplanned returns what the plan did not look at, each as a change that is Skipped: objects in the state and,
// if planning failed, what would have been new. A block stands for its instances where the plan does not name them.
func (p *Plan) Unplanned() []*Change {
	c := p.parsed()
	unplanned := slices.DeleteFunc(p.Resources(), func(c *Change) bool { return !c.Skipped })
	if c.config == nil || !p.Errored {
		return unplanned
	}
	listed := map[tfaddr.Address]bool{}
	for _, change := range c.resources {
		listed[change.Address], listed[change.Address.Block()] = true, true
	}
	add := func(address tfaddr.Address, reason string) {
		if !listed[address] && address.Mode == tfaddr.Managed {
			listed[address], listed[address.Block()] = true, true
			unplanned = append(unplanned, &Change{Address: address, Action: NoOp, Reason: reason, Skipped: true, doc: c.doc})
		}
	}
	for _, check := range c.checks { // which name the instances whose conditions failed
		if address, err := tfaddr.Parse(check.Address.Display); err == nil && check.Address.Kind == "resource" && Status(check.Status) != StatusUnknown {
			add(address, "")
		}
	}
	blocks := c.config().blocks()
	for _, address := range slices.SortedFunc(maps.Keys(blocks), func(a, b tfaddr.Address) int { return strings.Compare(a.String(), b.String()) }) {
		if blocks[address].repeated {
			add(address, mayBeEmpty)
		} else {
			add(address, "")
		}
	}
	return unplanned
}
