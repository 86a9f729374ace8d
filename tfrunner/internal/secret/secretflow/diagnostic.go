package secretflow

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Summaries of Terraform's own, which never hold a value.
var (
	// Under these Terraform quotes no value, or leaves out a sensitive one by itself.
	quotesNothing = []string{
		"Argument is deprecated", "Call to unknown function", "Deprecated attribute", "Deprecated value used",
		"Incorrect attribute value type", "Inconsistent conditional result types", "Instance cannot be destroyed", "Invalid count argument",
		"Invalid for_each argument", "Invalid index", "Invalid reference", "Invalid template interpolation value", "Invalid use of ephemeral value",
		"Invalid value for input variable", "Invalid value for variable", "Missing required argument",
		"Output refers to sensitive values", "Plugin did not respond", "Request cancelled",
		"Reference to undeclared input variable", "Reference to undeclared local value", "Reference to undeclared module",
		"Reference to undeclared resource", "Unsupported argument", "Unsupported attribute", "Unsupported block type",
	}
	quotesOperands = []string{failedCall, "Invalid function argument", duplicateKey}
	quotesMessage  = []string{
		"Check block assertion failed", "Module output value precondition failed", "Resource postcondition failed",
		"Resource precondition failed", "Test assertion failed",
	}
	quotesCommand = []string{"local-exec provisioner error", "remote-exec provisioner error"}
)

const failedCall, duplicateKey = "Error in function call", "Duplicate object key"

// showVariable names the environment variable that, set to 1, turns withholding off.
const showVariable = "TFRUNNER_SHOW_WITHHELD"

func hasOwnSummary(d engine.Diagnostic) bool {
	return slices.Contains(slices.Concat(quotesOperands, quotesMessage, quotesCommand), d.Summary)
}

// withhold returns d with only its place and what is sure to hold no secret.
func withhold(d engine.Diagnostic) engine.Diagnostic {
	if !hasOwnSummary(d) {
		d.Summary = "Message withheld"
	}
	d.Detail = "The text is withheld, because it may quote a sensitive value that only Terraform knows. " +
		"To see it, where no log keeps it, set " + showVariable + "=1."
	return d
}

// mayLeak reports whether what a diagnostic may quote holds a secret that masking would miss: the
// operands that failed, the argument that it points at, or else any in its block.
func (j *judge) mayLeak(d engine.Diagnostic) bool {
	places, pos := j.placesOf(d)
	if len(places) == 0 {
		return slices.Contains(quotesOperands, d.Summary)
	}
	return slices.ContainsFunc(places, func(place source.Place) bool {
		at, found := flow.At(j.Root, place)
		switch {
		case !found:
			return true
		case slices.Contains(quotesOperands, d.Summary):
			return j.operandsMayLeak(at, d, pos)
		case slices.Contains(quotesMessage, d.Summary):
			place.Attrs = slices.DeleteFunc(slices.Collect(at.Block.AllAttrs()), func(a *hcl.Attribute) bool { return a.Name != "error_message" })
		case len(place.Attrs) == 0:
			return j.leaks(flow.Reads(at, at.Block.Body(func(name string) bool {
				return name == "provisioner" || name == "connection" || source.IsArgument(name) && !j.stored(d.Address, name)
			}), nil))
		}
		sites := at.Of(place.Attrs)
		return slices.ContainsFunc(place.Attrs, func(attr *hcl.Attribute) bool {
			inner, evaluated := sites[attr]
			planned := !j.Destroying && at.Block.Attrs[attr.Name] == attr && j.stored(d.Address, attr.Name) // a destroy evaluates it anew
			return evaluated && !planned && j.leaks(flow.Reads(inner, attr.Expr, nil))
		})
	})
}

// placesOf returns those that a diagnostic points at: in each call of the module, unless its address names one.
func (s Screen) placesOf(d engine.Diagnostic) ([]source.Place, hcl.Pos) {
	pos := hcl.Pos{Line: d.Range.Start.Line, Column: d.Range.Start.Column}
	places := s.Root.At(d.Range.Filename, pos)
	if object, err := tfaddr.Parse(d.Address); err == nil && s.Root.Suite == nil { // a run's addresses start at its own module
		for _, place := range places {
			if place.Tree.Prefix()+place.Block.Ref().String() == object.Block().String() {
				return []source.Place{place}, pos
			}
		}
	}
	return places, pos
}

// valuesMayLeak is mayLeak for the values that are listed for the references at the place of a diagnostic.
func (j *judge) valuesMayLeak(d engine.Diagnostic) bool {
	places, _ := j.placesOf(d)
	for _, place := range places {
		block, found := flow.At(j.Root, place)
		if !found || len(place.Attrs) == 0 {
			return true
		}
		for at, expr := range block.Expressions() {
			_, isReference := expr.(*hclsyntax.ScopeTraversalExpr)
			if isReference && place.Attrs[0].Range.Overlaps(expr.Range()) && j.leaks(flow.Reads(at, expr, nil)) {
				return true
			}
		}
	}
	return len(places) == 0
}

// operandsMayLeak is mayLeak for the arguments of the call that failed at a position, or the key that came twice.
func (j *judge) operandsMayLeak(block flow.Site, d engine.Diagnostic, pos hcl.Pos) bool {
	var failed hcl.Range // of the innermost that holds the position
	var retells bool     // it is try, whose error holds those of all within it
	for _, expr := range block.Expressions() {
		call, _ := expr.(*hclsyntax.FunctionCallExpr)
		within := expr.Range()
		if call != nil && d.Summary != failedCall {
			within.Start = call.OpenParenRange.End
		}
		if operandsOf(expr) != nil && (call == nil) == (d.Summary == duplicateKey) && source.Holds(within, d.Range.Filename, pos) {
			failed, retells = expr.Range(), call != nil && call.Name == "try"
		}
	}
	for at, expr := range block.Expressions() {
		operands, r := operandsOf(expr), expr.Range()
		if operands == nil || r != failed && (!retells || !source.Holds(failed, r.Filename, r.Start)) {
			continue
		}
		if loop, ok := expr.(*hclsyntax.ForExpr); ok {
			at = at.Within(loop)
		}
		if j.leaks(flow.Reads(at, operands, nil)) {
			return true
		}
	}
	return failed.Empty()
}

// operandsOf returns what the failure of an expression may quote, or nil.
func operandsOf(expr hclsyntax.Expression) hclsyntax.Expression {
	switch e := expr.(type) {
	case *hclsyntax.ForExpr:
		return e.KeyExpr
	case *hclsyntax.FunctionCallExpr:
		if strings.HasPrefix(e.Name, "template") { // what fails within it may have been made of its arguments
			return e
		}
		return &hclsyntax.TupleConsExpr{Exprs: e.Args}
	}
	return nil
}
