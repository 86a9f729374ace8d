package sandbox

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// provisionedBlocks returns the addresses of the resource blocks that have a provisioner, or with onDestroy
// one that runs at destroy time. A removed block with one is listed as "removed". The result is never nil.
func provisionedBlocks(tree *source.Tree, onDestroy bool) []string {
	counts := func(p *source.Block) bool {
		when := p.Attrs["when"]
		return !onDestroy || when != nil && (hcl.ExprAsKeyword(when.Expr) == "destroy" || p.Literal("when") == "destroy")
	}
	blocks := []string{}
	for t := range tree.All() {
		var prefix string
		if t.Key != "" {
			prefix = "module." + strings.ReplaceAll(t.Key, ".", ".module.") + "."
		}
		for _, b := range t.Blocks {
			switch {
			case !slices.ContainsFunc(b.OfType("provisioner"), counts):
			case b.Type == "resource":
				blocks = append(blocks, prefix+strings.Join(b.Labels, "."))
			default:
				blocks = append(blocks, b.Type)
			}
		}
	}
	return blocks
}
