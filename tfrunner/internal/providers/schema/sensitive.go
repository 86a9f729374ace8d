package schema

import tfjson "github.com/hashicorp/terraform-json"

// Sensitive returns the names of the attributes and nested blocks that hold anything sensitive or write-only. The block may be nil.
func Sensitive(block *tfjson.SchemaBlock) (names []string) {
	if block == nil {
		return nil
	}
	for name, a := range block.Attributes {
		nested := a.AttributeNestedType
		if a.Sensitive || a.WriteOnly || nested != nil && Sensitive(&tfjson.SchemaBlock{Attributes: nested.Attributes}) != nil {
			names = append(names, name)
		}
	}
	for name, b := range block.NestedBlocks {
		if Sensitive(b.Block) != nil {
			names = append(names, name)
		}
	}
	return names
}
