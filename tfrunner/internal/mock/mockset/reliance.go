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
	Of   string // the module's own block that has the condition, or "" for an assertion
	// Decides is set unless the value is only a name within a longer text, or it is only asked
	// that a lookup finds something or, by an assertion, that a resource has the value.
	Decides bool

	block tfaddr.Address // that has it, since another's may be the same by chance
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
		switch parts = e.Args; e.Name {
		case "alltrue", "anytrue":
		case "contains", "endswith", "startswith", "strcontains":
			return m.testedBy(at, e, parts...)
		default:
			return m.testedBy(at, e)
		}
	case *hclsyntax.BinaryOpExpr:
		switch parts = append(parts, e.LHS, e.RHS); e.Op {
		case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
		case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
			return m.testedBy(at, e, parts...)
		default:
			return m.testedBy(at, e)
		}
	default:
		return m.testedBy(at, e)
	}
	for _, part := range parts {
		found = append(found, m.reliancesOf(at, part)...)
	}
	return found
}

// testedBy passes over a value that is in two of the given operands of a test, since that tests how objects are wired.
func (m *marker) testedBy(at flow.Site, test hclsyntax.Expression, operands ...hclsyntax.Expression) []Reliance {
	uses := map[Reliance]int{}
	for _, operand := range operands {
		read := map[Reliance]bool{}
		for _, r := range m.readBy(at, operand, nil, false) {
			read[Reliance{Origin: r.Origin, block: r.block}] = true
		}
		for r := range read {
			uses[r]++
		}
	}
	return slices.DeleteFunc(m.readBy(at, test, nil, asksIfSet(test)), func(r Reliance) bool { return uses[Reliance{Origin: r.Origin, block: r.block}] > 1 })
}

// asksIfSet reports whether a test only asks that a value is there: x != null, x != "", or that a list has one element or more.
func asksIfSet(test hclsyntax.Expression) bool {
	e, binary := test.(*hclsyntax.BinaryOpExpr)
	if !binary {
		return false
	}
	constant, diags := e.RHS.Value(nil)
	if call, isCall := e.LHS.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "length" {
		return constant.RawEquals(cty.Zero) && (e.Op == hclsyntax.OpGreaterThan || e.Op == hclsyntax.OpNotEqual) ||
			constant.RawEquals(cty.NumberIntVal(1)) && (e.Op == hclsyntax.OpGreaterThanOrEqual || e.Op == hclsyntax.OpEqual)
	}
	return e.Op == hclsyntax.OpNotEqual && !diags.HasErrors() && (constant.IsNull() || constant.RawEquals(cty.StringVal("")))
}

// readBy returns the made-up values that a part of an expression reads. If the trace is not complete, it may read any.
func (m *marker) readBy(at flow.Site, expr hcl.Expression, part flow.Part, ifSet bool) (found []Reliance) {
	reads, complete := m.reads(flow.Route{}, at, expr, part, nil)
	if !complete && len(m.madeUp) > 0 {
		found = append(found, Reliance{Origin: m.anyMadeUp().place.Origin, Decides: true})
	}
	for _, r := range reads {
		if r.in.run != nil && r.in.run.unseen[holderOf(r.Read)] {
			continue
		}
		for _, v := range r.in.madeUp[holderOf(r.Read)] {
			isResource := r.Block != nil && r.Block.Type == "resource"
			if !r.Part.Meets(v.place.Path) || v.isHandle() && (isResource || r.Block == nil || ifSet) {
				continue
			}
			findsSome := !isResource && len(v.Elements()) > 0 // as every mocked lookup does
			excused := r.Embedded && isDistinctive(v.Value) && !slices.Contains(r.Part, flow.Size) || ifSet && (findsSome || isResource && m.run != nil)
			if reliance := (Reliance{Origin: v.place.Origin, Decides: !excused, block: holderOf(r.Read)}); !slices.Contains(found, reliance) {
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
