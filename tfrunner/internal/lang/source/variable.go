package source

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// A Variable is what a variable block says of its values.
type Variable struct {
	Type      cty.Type
	Optionals *typeexpr.Defaults // the defaults in optional(); nil if there are none
	Default   cty.Value          // converted; unknown if there is none
	Nullable  bool

	unread bool // the type is not understood, so no value is known
}

// Declare reads a variable block.
func Declare(block *Block) *Variable {
	v := &Variable{Type: cty.DynamicPseudoType, Default: cty.DynamicVal, Nullable: block.Literal("nullable") != "false"}
	if attr := block.Attrs["type"]; attr != nil {
		typ, _, diags := ParseType(attr.Expr)
		if v.unread = diags.HasErrors(); !v.unread {
			v.Type = typ
		}
	}
	if attr := block.Written()[0].Attrs["type"]; attr != nil {
		_, v.Optionals, _ = ParseType(attr.Expr) // Terraform keeps these even when an override replaces the type
	}
	if attr := block.Attrs["default"]; attr != nil {
		if value, diags := attr.Expr.Value(nil); !diags.HasErrors() {
			v.Default = v.Convert(value)
		}
	}
	return v
}

// ParseType reads a variable's type, and the defaults of its optional attributes.
func ParseType(expr hcl.Expression) (cty.Type, *typeexpr.Defaults, hcl.Diagnostics) {
	switch hcl.ExprAsKeyword(expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil, nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil, nil
	}
	return typeexpr.TypeConstraintWithDefaults(expr)
}

// Convert returns given as the module sees it. The result is unknown if given does not fit the type.
func (v *Variable) Convert(given cty.Value) cty.Value {
	if given.IsNull() && !v.Nullable {
		return v.Default
	}
	if v.Optionals != nil && !given.IsNull() {
		given = v.Optionals.Apply(given)
	}
	value, err := convert.Convert(given, v.Type)
	if err != nil || v.unread {
		return cty.DynamicVal
	}
	return value
}
