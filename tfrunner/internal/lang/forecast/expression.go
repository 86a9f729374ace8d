package forecast

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
)

// Native returns an expression in HCL's own syntax, which can be taken apart. One from a JSON file is rebuilt.
func Native(expr hcl.Expression) hclsyntax.Expression {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return native
	}
	if elements, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{}
		for _, element := range elements {
			tuple.Exprs = append(tuple.Exprs, Native(element))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: Native(pair.Key), ValueExpr: Native(pair.Value)})
		}
		return object
	}
	value, _ := expr.Value(nil)
	if value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
		if template, diags := hclsyntax.ParseTemplate([]byte(value.AsString()), expr.Range().Filename, expr.Range().Start); !diags.HasErrors() {
			return template
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value}
}

// Steps returns the names at the start of a reference: data, aws_vpc and main for data.aws_vpc.main[0].id.
// It always returns three, and pads with empty ones.
func Steps(reference hcl.Traversal) (names [3]string) {
	names[0] = reference.RootName()
	for i := 1; i < min(len(names), len(reference)); i++ {
		switch step := reference[i].(type) {
		case hcl.TraverseAttr:
			names[i] = step.Name
		case hcl.TraverseIndex:
			if i > 1 || step.Key.Type() != cty.String {
				return names
			}
			names[i] = step.Key.AsString()
		}
	}
	return names
}

// Referent returns the name of the top-level block or local value that the steps of a reference lead to.
func Referent(steps [3]string) string {
	if steps[0] == "data" {
		return "data." + steps[1] + "." + steps[2]
	}
	return steps[0] + "." + steps[1]
}

// expressions remembers what each expression refers to.
type expressions struct {
	references map[hcl.Expression][][3]string
	functions  map[string]function.Function
}

func newExpressions() expressions {
	return expressions{references: map[hcl.Expression][][3]string{}, functions: maps.Clone(tffunc.Pure())}
}

// unknowable stands in for a function that only Terraform has. Were it missing, try and can would take it for a failure.
var unknowable = function.New(&function.Spec{
	VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

// prepare returns the references in expr, and sees to it that every function it calls exists.
func (e expressions) prepare(expr hcl.Expression) [][3]string {
	references, done := e.references[expr]
	if done {
		return references
	}
	for _, reference := range expr.Variables() {
		if steps := Steps(reference); !slices.Contains(references, steps) {
			references = append(references, steps)
		}
	}
	_ = hclsyntax.VisitAll(Native(expr), func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			if _, known := e.functions[call.Name]; !known {
				e.functions[call.Name] = unknowable
			}
		}
		return nil
	})
	e.references[expr] = references
	return references
}
