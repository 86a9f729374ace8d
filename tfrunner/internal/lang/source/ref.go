package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// A Ref is what a reference leads to, however it is spelt. The zero Ref is nothing that a module could declare.
type Ref struct {
	// Kind is the type of the block that declares it, or "local". Where the language itself
	// gives the value, it is "each", "count", "self", "path" or "terraform".
	Kind string
	Name string        // the block's labels, joined by a dot; "" for the language's own
	Rest hcl.Traversal // what the reference selects from it
}

// roots gives the kind that each reserved word begins, and how many names follow it.
var roots = map[string]struct {
	kind  string
	names int
}{
	"var": {"variable", 1}, "local": {"local", 1}, "module": {"module", 1}, "output": {"output", 1}, "run": {"run", 1},
	"resource": {"resource", 2}, "data": {"data", 2}, "ephemeral": {"ephemeral", 2},
	"each": {"each", 0}, "count": {"count", 0}, "self": {"self", 0}, "path": {"path", 0}, "terraform": {"terraform", 0}, "tofu": {"terraform", 0},
}

// RefOf reads a reference. It knows nothing of the symbols of the loops around it.
func RefOf(reference hcl.Traversal) Ref {
	if len(reference) == 0 {
		return Ref{}
	}
	var names []string
	root, reserved := roots[reference.RootName()]
	if !reserved {
		root.kind, root.names, names = "resource", 1, []string{reference.RootName()}
	}
	for i := 1; i <= root.names; i++ {
		if i == len(reference) {
			return Ref{}
		}
		step, named := reference[i].(hcl.TraverseAttr)
		if !named {
			return Ref{}
		}
		names = append(names, step.Name)
	}
	return Ref{root.kind, strings.Join(names, "."), reference[1+root.names:]}
}

// Ref returns the one that leads to a top-level block.
func (b *Block) Ref() Ref { return Ref{Kind: b.Type, Name: strings.Join(b.Labels, ".")} }

// String returns the address within the module, such as aws_vpc.main, data.aws_ami.base or var.name.
func (r Ref) String() string {
	switch r.Kind {
	case "resource":
		return r.Name
	case "variable":
		return "var." + r.Name
	}
	return strings.TrimSuffix(r.Kind+"."+r.Name, ".")
}

// Member returns the first name that the reference selects, whatever the instance, or "".
func (r Ref) Member() string {
	for _, step := range r.Rest[:min(2, len(r.Rest))] {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			return attr.Name
		}
	}
	return ""
}

// Resolve returns the block that declares what ref leads to, or nil. Local values are in [Module.Locals].
func (m *Module) Resolve(ref Ref) *Block { return m.named[[2]string{ref.Kind, ref.Name}] }

func (m *Module) index() {
	m.named, m.Locals = make(map[[2]string]*Block, len(m.Blocks)), hcl.Attributes{}
	for _, b := range slices.Concat(m.Blocks, m.TypedBlocks()) { // which has those within check blocks
		if m.named[[2]string{b.Type, b.Ref().Name}] = b; b.Type == "locals" {
			maps.Copy(m.Locals, b.Attrs)
		}
	}
}

// Repetition returns what decides the instances of a block: its count, its for_each, or OpenTofu's enabled. It may be nil.
func (b *Block) Repetition() *hcl.Attribute {
	if b.Type == "locals" || b.Type == "variables" { // where these are names like any other
		return nil
	}
	attr := cmp.Or(b.Attrs["for_each"], b.Attrs["count"])
	for _, nested := range b.Blocks {
		if nested.Type == "lifecycle" {
			attr = cmp.Or(attr, nested.Attrs["enabled"])
		}
	}
	return attr
}

// IsSecret reports whether a variable or output block, which may be nil, says that it is sensitive or ephemeral.
func (b *Block) IsSecret() bool {
	says := func(name string) bool { return b.Attrs[name] != nil && b.Literal(name) != "false" }
	return b != nil && (says("sensitive") || says("ephemeral"))
}
