package source

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Provisioned returns the addresses of the tree's resource blocks that have a provisioner, or with onDestroy
// one that runs at destroy time. A removed block with one is listed as "removed". The result is never nil.
func (t *Tree) Provisioned(onDestroy bool) []string {
	counts := func(p *Block) bool {
		when := p.Attrs["when"]
		return !onDestroy || when != nil && (hcl.ExprAsKeyword(when.Expr) == "destroy" || p.Literal("when") == "destroy")
	}
	blocks := []string{}
	for call := range t.All() {
		for _, b := range call.Blocks {
			switch {
			case !slices.ContainsFunc(b.OfType("provisioner"), counts):
			case b.Type == "resource":
				blocks = append(blocks, call.Prefix()+strings.Join(b.Labels, "."))
			default:
				blocks = append(blocks, b.Type)
			}
		}
	}
	return blocks
}
