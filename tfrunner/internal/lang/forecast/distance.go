package forecast

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// Distance says roughly how many conditions keep a site from having an instance. It is 0 if the site may have one.
func (f *Forecast) Distance(site *Site) int {
	const perLevel, maxLocals = 1000, 6
	if site == nil || f.Reaches(site) != No {
		return 0
	}
	if outer := f.Distance(site.Parent); outer > 0 {
		return perLevel + outer
	}
	return max(1, distance(f.instancesOf(site.Parent)[0], source.Native(site.Repetition().Expr), true, maxLocals))
}

// distance counts the conditions that must change for expr to be true, positive or not empty; or if want is false,
// for the opposite. It looks into local values to the given depth.
func distance(in *eval.Scope, expr hclsyntax.Expression, want bool, depth int) int {
	of := func(part hclsyntax.Expression, want bool) int { return distance(in, part, want, depth) }
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return of(expr.Expression, want)
	case *hclsyntax.TemplateWrapExpr:
		return of(expr.Wrapped, want)
	case *hclsyntax.UnaryOpExpr:
		if expr.Op == hclsyntax.OpLogicalNot {
			return of(expr.Val, !want)
		}
	case *hclsyntax.BinaryOpExpr:
		if isAnd := expr.Op == hclsyntax.OpLogicalAnd; isAnd || expr.Op == hclsyntax.OpLogicalOr {
			if isAnd == want {
				return of(expr.LHS, want) + of(expr.RHS, want)
			}
			return min(of(expr.LHS, want), of(expr.RHS, want))
		}
	case *hclsyntax.ConditionalExpr:
		const hopeless = 100
		branch := func(result hclsyntax.Expression) int {
			if len(result.Variables()) == 0 {
				return hopeless * of(result, want)
			}
			return of(result, want)
		}
		return min(of(expr.Condition, true)+branch(expr.TrueResult), of(expr.Condition, false)+branch(expr.FalseResult))
	case *hclsyntax.ScopeTraversalExpr:
		if ref := source.RefOf(expr.Traversal); ref.Kind == "local" && len(ref.Rest) == 0 && depth > 0 && in.Locals[ref.Name] != nil {
			return distance(in, source.Native(in.Locals[ref.Name].Expr), want, depth-1)
		}
	}
	if value := in.Value(expr); value.IsKnown() && isSomething(value) != want {
		return 1
	}
	return 0
}

func isSomething(value cty.Value) bool {
	switch {
	case value.IsNull():
		return false
	case value.CanIterateElements():
		return value.LengthInt() > 0
	}
	return !value.RawEquals(cty.False) && !value.RawEquals(cty.Zero)
}
