package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// RunsOnDestroy reports whether a provisioner block does.
func (b *Block) RunsOnDestroy() bool {
	when := b.Attrs["when"]
	return when != nil && (hcl.ExprAsKeyword(when.Expr) == "destroy" || b.Literal("when") == "destroy")
}

// Provisioned returns the addresses of the tree's resource blocks that have a provisioner, or with onDestroy
// one that runs at destroy time. A removed block with one is listed as "removed". The result is never nil.
func (t *Tree) Provisioned(onDestroy bool) []string {
	counts := func(p *Block) bool { return !onDestroy || p.RunsOnDestroy() }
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

// ProvisionedOn returns the module's resource and removed blocks that have a provisioner, for objects of the providers that pass the test.
func (m *Module) ProvisionedOn(test func(address string) bool, tofu bool) []*Block {
	providers, _ := m.Providers(tofu) // an invalid source is for Terraform to report
	return slices.DeleteFunc(slices.Clone(m.Blocks), func(b *Block) bool {
		switch {
		case len(b.OfType("provisioner")) == 0:
			return true
		case b.Type == "resource":
			return !test(providers[b.ProviderName()].Address)
		}
		name := removedProvider(b)
		address, _ := ProviderAddress(name, tofu) // since no other block need use it
		return !test(cmp.Or(providers[name].Address, address))
	})
}

// removedProvider returns the local name of the provider whose objects a removed block is about, or "".
func removedProvider(b *Block) (name string) {
	if from := b.Attrs["from"]; from != nil {
		steps, _ := hcl.AbsTraversalForExpr(from.Expr)
		if len(steps) == 2 {
			name = steps.RootName()
		} else if len(steps) > 2 {
			typ, _ := steps[len(steps)-2].(hcl.TraverseAttr)
			name = typ.Name
		}
	}
	name, _, _ = strings.Cut(name, "_")
	return name
}
