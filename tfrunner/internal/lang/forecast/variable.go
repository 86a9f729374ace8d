package forecast

import (
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A Variable is what a variable block says of its values.
type Variable struct {
	Type      cty.Type
	Optionals *typeexpr.Defaults // the defaults in optional(); nil if there are none
	Default   cty.Value          // converted; unknown if there is none
	Nullable  bool
}

func declare(block *source.Block) *Variable {
	v := &Variable{Type: cty.DynamicPseudoType, Default: cty.DynamicVal, Nullable: block.Literal("nullable") != "false"}
	if attr := block.Attrs["type"]; attr != nil {
		if typ, optionals, diags := typeexpr.TypeConstraintWithDefaults(attr.Expr); !diags.HasErrors() {
			v.Type, v.Optionals = typ, optionals
		}
	}
	if attr := block.Attrs["default"]; attr != nil {
		if value, diags := attr.Expr.Value(nil); !diags.HasErrors() {
			v.Default = v.Convert(value)
		}
	}
	return v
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
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

// Same reports whether two values are known to be equal. All nulls are.
func Same(a, b cty.Value) bool {
	return a.IsNull() && b.IsNull() || a.IsWhollyKnown() && a.RawEquals(b)
}
