package mockset

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// This file finds the made-up values that a condition rests on, in a suite or in the module.

// A Reliance is a condition's use of a made-up value.
type Reliance struct {
	madeup.Origin
	Line int
	// Decides is set unless the value is only a name within a longer text, or an assertion only asks that a resource has it.
	Decides bool

	block tfaddr.Address // that a bool, a number or an empty value is of, since another's may be the same by chance
}

// handles are the attributes by which others refer to a resource. Every real one has them too, in the same form.
var handles = []string{"id", "arn", "self_link"}

// reliances returns those of the conditions in some blocks, which stand at a site in [marker.sure].
func (m *marker) reliances(at flow.Site, blocks []*source.Block) (found []Reliance) {
	for _, b := range blocks {
		if condition := b.Attrs["condition"]; condition != nil {
			for _, r := range m.reliancesOf(at, source.Native(condition.Expr)) {
				r.Line = condition.Range.Start.Line
				found = append(found, r)
			}
		}
	}
	return found
}

// reliancesOf takes a condition apart into its tests, and passes over each part whose value is sure.
func (m *marker) reliancesOf(at flow.Site, condition hclsyntax.Expression) (found []Reliance) {
	if condition == nil || at.Scope.Value(condition).IsWhollyKnown() {
		return nil
	}
	var parts []hclsyntax.Expression
	switch e := condition.(type) {
	case *hclsyntax.ParenthesesExpr:
		parts = append(parts, e.Expression)
	case *hclsyntax.UnaryOpExpr:
		parts = append(parts, e.Val)
	case *hclsyntax.TupleConsExpr:
		parts = e.Exprs
	case *hclsyntax.ConditionalExpr:
		switch choice := at.Scope.Value(e.Condition); {
		case choice.RawEquals(cty.True):
			parts = append(parts, e.TrueResult)
		case choice.RawEquals(cty.False):
			parts = append(parts, e.FalseResult)
		default:
			parts = append(parts, e.Condition, e.TrueResult, e.FalseResult)
		}
	case *hclsyntax.ForExpr:
		found = m.readBy(at, e.CollExpr, flow.Part{flow.Size}, false)
		at, parts = at.Within(e), append(parts, e.CondExpr, e.ValExpr)
	case *hclsyntax.FunctionCallExpr:
		if parts = e.Args; e.Name != "alltrue" && e.Name != "anytrue" {
			return m.testedBy(at, e, e.Args...)
		}
	case *hclsyntax.BinaryOpExpr:
		if parts = append(parts, e.LHS, e.RHS); e.Op != hclsyntax.OpLogicalAnd && e.Op != hclsyntax.OpLogicalOr {
			return m.testedBy(at, e, parts...)
		}
	default:
		return m.testedBy(at, e)
	}
	for _, part := range parts {
		found = append(found, m.reliancesOf(at, part)...)
	}
	return found
}

// testedBy passes over a value that is in two of a test's operands, since that tests how objects are wired.
func (m *marker) testedBy(at flow.Site, test hclsyntax.Expression, operands ...hclsyntax.Expression) []Reliance {
	uses := map[Reliance]int{}
	if call, isCall := test.(*hclsyntax.FunctionCallExpr); !isCall || call.Name != "try" && call.Name != "coalesce" { // which compare nothing
		for _, operand := range operands {
			read := map[Reliance]bool{}
			for _, r := range m.readBy(at, operand, nil, false) {
				read[Reliance{Origin: r.Origin, block: r.block}] = true
			}
			for r := range read {
				uses[r]++
			}
		}
	}
	return slices.DeleteFunc(m.readBy(at, test, nil, asksIfSet(test)), func(r Reliance) bool { return uses[Reliance{Origin: r.Origin, block: r.block}] > 1 })
}

// asksIfSet reports whether a test has one of the forms x != null, x != "" and length(x) > 0.
func asksIfSet(test hclsyntax.Expression) bool {
	e, binary := test.(*hclsyntax.BinaryOpExpr)
	if !binary {
		return false
	}
	constant, diags := e.RHS.Value(nil)
	if call, isCall := e.LHS.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "length" {
		return e.Op == hclsyntax.OpGreaterThan && constant.RawEquals(cty.Zero)
	}
	return e.Op == hclsyntax.OpNotEqual && !diags.HasErrors() && (constant.IsNull() || constant.RawEquals(cty.StringVal("")))
}

// readBy returns the made-up values that a part of an expression reads. If the trace is not complete, it may read any.
func (m *marker) readBy(at flow.Site, expr hcl.Expression, part flow.Part, ifSet bool) (found []Reliance) {
	reads, complete := flow.Reads(at, expr, part)
	if !complete {
		found = append(found, Reliance{Origin: m.anyMadeUp().place.Origin, Decides: m.run == nil})
	}
	for _, r := range reads {
		if m.run != nil && m.run.unseen[holderOf(r)] {
			continue
		}
		for _, v := range m.madeUp[holderOf(r)] {
			isResource := r.Block != nil && r.Block.Type == "resource"
			if !r.Part.Meets(v.place.Path) || v.isHandle() && (isResource || r.Block == nil || ifSet) {
				continue
			}
			reliance := Reliance{Origin: v.place.Origin, Decides: !ifSet || !isResource || m.run == nil}
			if !isDistinctive(v.Value) {
				reliance.block = holderOf(r)
			} else if r.Embedded {
				reliance.Decides = false
			}
			if !slices.Contains(found, reliance) {
				found = append(found, reliance)
			}
		}
	}
	return found
}

// isHandle goes by the attribute's name, or by the value's form if it comes from another sandbox.
func (v madeUpValue) isHandle() bool {
	if v.place.Origin == madeup.Elsewhere {
		return madeup.Identifies(text(v.Value)) && !strings.HasPrefix(text(v.Value), madeup.Word)
	}
	name, _ := v.place.Path[0].Name()
	return slices.Contains(handles, name)
}
