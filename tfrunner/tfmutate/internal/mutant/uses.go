package mutant

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// uses tells which parts of the modules can bear on a plan. A change to any other part is no mutant.
type uses struct {
	roots    map[*source.Module]bool   // those that some run plans by themselves
	calls    map[*source.Module][]call // of each module
	children map[*source.Block]*source.Module
	named    map[*source.Module]map[string]bool // all that is referred to, even by what has no effect
	live     map[*source.Module]map[string]bool
}

type call struct {
	*source.Block
	from *source.Module
}

func newUses(roots []*source.Tree) *uses {
	u := &uses{
		roots: map[*source.Module]bool{}, calls: map[*source.Module][]call{}, children: map[*source.Block]*source.Module{},
		named: map[*source.Module]map[string]bool{}, live: map[*source.Module]map[string]bool{},
	}
	for _, root := range roots {
		u.roots[root.Module] = true
		for tree := range root.All() {
			if u.named[tree.Module] == nil {
				u.read(tree)
			}
		}
	}
	return u
}

func (u *uses) read(tree *source.Tree) {
	m := tree.Module
	named, live, reads := map[string]bool{}, map[string]bool{}, map[string][]string{}
	u.named[m], u.live[m] = named, live
	var todo []string
	for _, b := range m.Blocks {
		if b.Type == "module" && tree.Calls[b.Labels[0]] != nil {
			child := tree.Calls[b.Labels[0]].Module
			u.calls[child], u.children[b] = append(u.calls[child], call{b, m}), child
		}
		for attr := range b.AllAttrs() {
			name := b.Ref().String()
			if b.Type == "locals" {
				name = "local." + attr.Name
			}
			for _, reference := range attr.Expr.Variables() {
				for _, read := range referents(reference) {
					named[read], reads[name] = true, append(reads[name], read)
				}
			}
		}
		passive := slices.Contains([]string{"locals", "variable", "data", "ephemeral"}, b.Type)
		if !passive || len(b.OfType("validation"))+len(b.OfType("lifecycle")) > 0 {
			todo = append(todo, b.Ref().String())
		}
	}
	for ; len(todo) > 0; todo = todo[1:] {
		if !live[todo[0]] {
			live[todo[0]], todo = true, append(todo, reads[todo[0]]...)
		}
	}
}

// referents returns the name of what a reference leads to. One to a module also gives "module.NAME.OUTPUT", or "module.NAME.*".
func referents(reference hcl.Traversal) []string {
	ref := source.RefOf(reference)
	if ref.Kind != "module" {
		return []string{ref.String()}
	}
	return []string{ref.String(), ref.String() + "." + cmp.Or(ref.Member(), "*")}
}

// outputRead reports whether a caller names an output, and whether anything can see it.
func (u *uses) outputRead(m *source.Module, output string) (named, seen bool) {
	for _, c := range u.calls[m] {
		named = named || u.named[c.from]["module."+c.Labels[0]+"."+output]
		seen = seen || u.named[c.from]["module."+c.Labels[0]+".*"]
	}
	return named, named || seen || u.roots[m] || slices.ContainsFunc(u.calls[m], func(c call) bool { return u.roots[c.from] })
}

// defaultUsed reports whether some input leaves a variable at its default.
func (u *uses) defaultUsed(m *source.Module, v *source.Block) bool {
	return u.roots[m] || v.Literal("nullable") == "false" || slices.ContainsFunc(u.calls[m], func(c call) bool { return c.Attrs[v.Labels[0]] == nil })
}
