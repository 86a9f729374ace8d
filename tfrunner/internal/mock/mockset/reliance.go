package mockset

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// This file finds the made-up values that a suite's assertions rest on.

// A Reliance is an assertion's use of a made-up value.
type Reliance struct {
	madeup.Origin
	Line int
	// Decides is set if the assertion compares the value itself with a constant, and it is one of the
	// mock's fillers: a bool, a number or nothing. The assertion then says nothing of the real object.
	Decides bool
}

// handles are the attributes by which others refer to a resource. Every real one has them too, in the same form.
var handles = []string{"id", "arn", "self_link"}

func (m *marker) reliances() (found []Reliance) {
	for _, assert := range m.run.OfType("assert") {
		condition := assert.Attrs["condition"]
		if condition == nil {
			continue
		}
		for _, term := range termsOf(source.Native(condition.Expr)) {
			for _, r := range m.reliancesOf(term) {
				r.Line = condition.Range.Start.Line
				found = append(found, r)
			}
		}
	}
	return found
}

// termsOf returns the parts of a condition, each of which can fail it alone.
func termsOf(condition hcl.Expression) []hcl.Expression {
	switch e := condition.(type) {
	case *hclsyntax.ParenthesesExpr:
		return termsOf(e.Expression)
	case *hclsyntax.BinaryOpExpr:
		if e.Op == hclsyntax.OpLogicalAnd {
			return append(termsOf(e.LHS), termsOf(e.RHS)...)
		}
	case *hclsyntax.UnaryOpExpr:
		if terms := termsOf(e.Val); e.Op == hclsyntax.OpLogicalNot && len(terms) == 1 {
			return terms
		}
	}
	return []hcl.Expression{condition}
}

// reliancesOf passes over a value that is on both sides of a comparison, which tests how objects are wired.
func (m *marker) reliancesOf(term hcl.Expression) (found []Reliance) {
	e, binary := term.(*hclsyntax.BinaryOpExpr)
	if !binary || e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual {
		return m.readBy(term)
	}
	sides := [2]hcl.Expression{e.LHS, e.RHS}
	read := [2][]Reliance{m.readBy(e.LHS), m.readBy(e.RHS)}
	for i, other := range []int{1, 0} {
		constant, diags := sides[other].Value(nil)
		isSet := e.Op == hclsyntax.OpNotEqual && !diags.HasErrors() && constant.IsNull() // as every real bool and number is too
		for _, r := range read[i] {
			if !slices.ContainsFunc(read[other], func(twin Reliance) bool { return twin.Origin == r.Origin }) {
				r.Decides = r.Decides && !diags.HasErrors() && !isSet
				found = append(found, r)
			}
		}
	}
	return found
}

// readBy returns the made-up values that an expression reads. One decides if it is the expression's value, whichever instance is meant.
func (m *marker) readBy(expr hcl.Expression) (found []Reliance) {
	reads, _ := flow.Reads(flow.Site{Scope: m.run.root}, expr, nil) // what cannot be traced is left to the engine's verdict
	for _, r := range reads {
		if r.Block == nil || m.run.unseen[r.Address()] {
			continue
		}
		for _, v := range m.madeUp[r.Address()] {
			if name, _ := v.place.Path[0].Name(); !r.Part.Meets(v.place.Path) || r.Block.Type == "resource" && slices.Contains(handles, name) {
				continue
			}
			isFiller := len(partsOf(v.Value)) == 0 && text(v.Value) == "" && isAt(r.Part, v.place.Path)
			decides := isFiller && r.Influence == flow.Copied && !r.Conditional && !slices.ContainsFunc(m.instances[r.Address()], func(c *tfplan.Change) bool {
				return c.Remains() && !slices.ContainsFunc(valuesAt(c.After, v.place.Path), tfplan.Value.IsMadeUp)
			})
			if reliance := (Reliance{Origin: v.place.Origin, Decides: decides}); !slices.Contains(found, reliance) {
				found = append(found, reliance)
			}
		}
	}
	return found
}

// isAt reports whether a part that meets a path ends where that does.
func isAt(part flow.Part, path tfaddr.Path) bool {
	last, _ := path[len(path)-1].Name()
	return len(part) > 0 && part[len(part)-1] == last
}
