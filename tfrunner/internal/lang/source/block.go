package source

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// A Block is a block of configuration, in the same form for HCL and JSON. In JSON only the
// language's own nested blocks can be told from attributes; a provider's appear in Attrs.
type Block struct {
	Type     string
	Labels   []string
	Attrs    hcl.Attributes
	Blocks   []*Block
	DefRange hcl.Range

	TypeRange hcl.Range
	End       hcl.Pos // not in JSON

	// Layers holds the base block and then each override, unmerged. It is nil if nothing overrides the block.
	Layers []*Block
}

// Written returns the block as each file has it, the base first.
func (b *Block) Written() []*Block {
	if b.Layers == nil {
		return []*Block{b}
	}
	return b.Layers
}

// OfType returns the blocks of one type that are nested directly in b.
func (b *Block) OfType(typ string) []*Block { return ofType(b.Blocks, typ) }

// Iterator returns the name by which the content of a dynamic block, which must have its label, knows each element.
func (b *Block) Iterator() string {
	if attr := b.Attrs["iterator"]; attr != nil {
		return cmp.Or(hcl.ExprAsKeyword(attr.Expr), b.Literal("iterator"), b.Labels[0])
	}
	return b.Labels[0]
}

// Literal returns the named attribute as text, or "" unless it is a constant string, number or bool.
func (b *Block) Literal(name string) string {
	attr := b.Attrs[name]
	if attr == nil {
		return ""
	}
	text := literal(attr.Expr)
	if _, native := attr.Expr.(hclsyntax.Expression); !native && b.Type == "module" && strings.Contains(text, "${") {
		return "" // in JSON, a module's source and version are templates
	}
	return text
}

// AllAttrs yields the attributes of b and of the blocks within it, at any depth, in no set order.
func (b *Block) AllAttrs() iter.Seq[*hcl.Attribute] {
	return func(yield func(*hcl.Attribute) bool) {
		for todo := []*Block{b}; len(todo) > 0; todo = append(todo[1:], todo[0].Blocks...) {
			for _, attr := range todo[0].Attrs {
				if !yield(attr) {
					return
				}
			}
		}
	}
}

func literal(expr hcl.Expression) string {
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return ""
	}
	value, err := convert.Convert(value, cty.String)
	if err != nil || value.IsNull() || !value.IsKnown() {
		return ""
	}
	return value.AsString()
}

func ofType(blocks []*Block, typ string) []*Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b *Block) bool { return b.Type != typ })
}

// nestedBlocks gives, for each type of block ("" is the file), the language's own nested
// blocks and the number of their labels. JSON cannot be read without it.
var nestedBlocks = map[string]map[string]int{
	"": {
		"terraform": 0, "language": 0, "locals": 0, "moved": 0, "removed": 0, "import": 0,
		"provider": 1, "variable": 1, "output": 1, "module": 1, "check": 1,
		"resource": 2, "data": 2, "ephemeral": 2, "action": 2,
	},
	"terraform":   {"required_providers": 0, "cloud": 0, "encryption": 0, "backend": 1, "provider_meta": 1},
	"language":    {"compatible_with": 0},
	"provider":    {"dynamic": 1},
	"variable":    {"validation": 0},
	"output":      {"precondition": 0},
	"module":      {"lifecycle": 0},
	"check":       {"assert": 0, "data": 2},
	"resource":    {"lifecycle": 0, "connection": 0, "provisioner": 1, "dynamic": 1},
	"data":        {"lifecycle": 0, "dynamic": 1},
	"ephemeral":   {"lifecycle": 0, "dynamic": 1},
	"removed":     {"lifecycle": 0, "connection": 0, "provisioner": 1},
	"lifecycle":   {"precondition": 0, "postcondition": 0, "action_trigger": 0},
	"provisioner": {"connection": 0},
	"dynamic":     {"content": 0},
	"content":     {"dynamic": 1},

	TestFileBlock:   {"test": 0, "variables": 0, "variable": 1, "provider": 1, "mock_provider": 1, "run": 1, "override_resource": 0, "override_data": 0, "override_module": 0},
	"mock_provider": {"mock_resource": 1, "mock_data": 1, "override_resource": 0, "override_data": 0},
	"run":           {"module": 0, "variables": 0, "plan_options": 0, "assert": 0, "override_resource": 0, "override_data": 0, "override_module": 0},
}

// decode fills in b's attributes and nested blocks from body.
func (b *Block) decode(body hcl.Body) hcl.Diagnostics {
	nested, diags := b.decodeAttrs(body)
	for i, n := range nested {
		child := &Block{Type: n.Type, Labels: n.Labels, DefRange: n.DefRange, TypeRange: n.TypeRange}
		if native, ok := body.(*hclsyntax.Body); ok {
			child.End = native.Blocks[i].CloseBraceRange.End
		}
		if want, known := nestedBlocks[b.Type][n.Type]; known && (b.Type == "" || b.Type == TestFileBlock) && len(n.Labels) != want {
			diags = append(diags, problem(n.DefRange, "Wrong number of block labels", "A %s block takes %d.", n.Type, want)...)
			continue
		}
		diags = append(diags, child.decode(n.Body)...)
		b.Blocks = append(b.Blocks, child)
	}
	return diags
}

func (b *Block) decodeAttrs(body hcl.Body) (nested hcl.Blocks, diags hcl.Diagnostics) {
	if native, ok := body.(*hclsyntax.Body); ok {
		b.Attrs = make(hcl.Attributes, len(native.Attributes))
		for name, attr := range native.Attributes {
			b.Attrs[name] = attr.AsHCLAttribute()
		}
		for _, block := range native.Blocks {
			nested = append(nested, block.AsHCLBlock())
		}
		return nested, nil
	}

	var schema hcl.BodySchema
	for typ, labels := range nestedBlocks[b.Type] {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: typ, LabelNames: []string{"type", "name"}[2-labels:]})
	}
	content, rest, diags := body.PartialContent(&schema)
	if b.Type != "" { // a file has no attributes, and may be an array of objects
		var more hcl.Diagnostics
		b.Attrs, more = rest.JustAttributes()
		diags = append(diags, more...)
	}
	return content.Blocks, diags
}
