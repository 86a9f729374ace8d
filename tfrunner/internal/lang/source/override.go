package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// merge gathers the files' blocks and applies the override files to them.
// Blocks with no name, such as "terraform", are kept side by side, those from override files last.
func merge(files []*File) ([]*Block, hcl.Diagnostics) {
	m := merger{named: map[string]int{}}
	for _, overrides := range []bool{false, true} {
		for _, f := range files {
			if f.Override != overrides {
				continue
			}
			for _, b := range f.Blocks {
				if overrides {
					m.override(b)
				} else {
					m.add(b)
				}
			}
		}
	}
	return m.blocks, m.diags
}

type merger struct {
	blocks []*Block
	named  map[string]int // identity to index in blocks
	diags  hcl.Diagnostics
}

func (m *merger) add(b *Block) {
	if id := identity(b); id != "" {
		if first, taken := m.named[id]; taken {
			m.diags = append(m.diags, problem(b.DefRange, "Duplicate "+b.Type+" declaration",
				"%q is already declared at %s.", strings.Join(b.Labels, "."), m.blocks[first].DefRange)...)
		}
		m.named[id] = len(m.blocks)
	}
	m.blocks = append(m.blocks, b)
}

func (m *merger) override(b *Block) {
	base, found := m.named[identity(b)]
	switch {
	case found:
		m.blocks[base] = overlay(m.blocks[base], b)
	case b.Type == "locals":
		m.dropLocals(b.Attrs)
		m.add(b)
	case len(b.Labels) == 0, b.Type == "provider":
		m.add(b)
	default:
		m.diags = append(m.diags, problem(b.DefRange, "Missing base "+b.Type+" declaration to override",
			"An override file can only change what another file declares, and none declares %q.", strings.Join(b.Labels, "."))...)
	}
}

// dropLocals removes the earlier definitions of the given local values.
func (m *merger) dropLocals(replaced hcl.Attributes) {
	for i, b := range m.blocks {
		if b.Type == "locals" {
			rest := *b
			rest.Attrs = maps.Clone(b.Attrs)
			maps.DeleteFunc(rest.Attrs, func(name string, _ *hcl.Attribute) bool { return replaced[name] != nil })
			m.blocks[i] = &rest
		}
	}
}

// identity is what makes two top-level blocks the same block; "" for those with no name.
func identity(b *Block) string {
	if len(b.Labels) == 0 {
		return ""
	}
	id := b.Type + "\x00" + strings.Join(b.Labels, "\x00")
	if b.Type == "provider" {
		id += "\x00" + b.Literal("alias")
	}
	return id
}

// overlay returns base as changed by over. Attributes are replaced one by one, and
// nested blocks type by type, except that lifecycle blocks are merged in turn.
func overlay(base, over *Block) *Block {
	merged := *base
	merged.Layers = append(slices.Clip(base.Written()), over)
	merged.Attrs = hcl.Attributes{}
	maps.Copy(merged.Attrs, base.Attrs)
	maps.Copy(merged.Attrs, over.Attrs)

	replaced := map[string]bool{}
	var added []*Block
	for _, nested := range over.Blocks {
		if old := base.OfType("lifecycle"); nested.Type == "lifecycle" && len(old) > 0 {
			nested = overlay(old[0], nested)
		}
		replaced[generatedType(nested)] = true
		added = append(added, nested)
	}
	kept := slices.DeleteFunc(slices.Clone(base.Blocks), func(b *Block) bool {
		return replaced[generatedType(b)] || over.Attrs[generatedType(b)] != nil
	})
	merged.Blocks = slices.Concat(kept, added)
	return &merged
}

// generatedType is a nested block's type, or for a dynamic block the type that it generates.
func generatedType(b *Block) string {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		return b.Labels[0]
	}
	return b.Type
}
