package flow

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

type tracer struct {
	reads []Read
	seen  map[visit]bool
	lost  bool // something could not be followed

	origins bool // it is a trace for [Origins]
}

type visit struct {
	module *eval.Frame
	expr   hcl.Expression
	block  *source.Block // in place of expr, for its arguments
	part   string
	Route
}

// maxVisits ends a trace through locals that branch at every step.
const maxVisits = 20_000

// first reports whether a visit is new, and notes it.
func (t *tracer) first(v visit, part Part) bool {
	v.part = strings.Join(part, "\n")
	if t.lost = t.lost || len(t.seen) == maxVisits; t.seen[v] || len(t.seen) == maxVisits {
		return false
	}
	t.seen[v] = true
	return true
}

// enter follows an expression that others may lead to as well.
func (t *tracer) enter(at Site, expr hcl.Expression, part Part, how Route) {
	if part = part[:min(len(part), MaxSteps)]; t.first(visit{module: at.Scope.Frame, expr: expr, Route: how}, part) {
		t.follow(at, part, how, source.Native(expr))
	}
}

func (t *tracer) constant(value cty.Value, written hcl.Range, how Route) {
	if t.origins || how.Sensitive && !value.IsNull() {
		t.reads = append(t.reads, Read{Route: how, Constant: value, Range: written})
	}
}

func (t *tracer) follow(at Site, part Part, how Route, exprs ...hclsyntax.Expression) {
	if t.origins && !how.Sensitive { // it only chooses among values
		return
	}
	for _, expr := range exprs {
		switch e := expr.(type) {
		case nil, *hclsyntax.AnonSymbolExpr: // its splat follows that
		case *hclsyntax.LiteralValueExpr:
			t.constant(e.Val, e.SrcRange, how)
		case *hclsyntax.ScopeTraversalExpr:
			t.reference(at, e.Traversal, part, how)
		case *hclsyntax.RelativeTraversalExpr:
			t.follow(at, part.under(partOf(e.Traversal)...), how, e.Source)
		case *hclsyntax.IndexExpr:
			t.index(at, part, how, e.Collection, e.Key)
		case *hclsyntax.SplatExpr:
			t.splat(at, part, how, e)
		case *hclsyntax.ParenthesesExpr:
			t.follow(at, part, how, e.Expression)
		case *hclsyntax.TemplateWrapExpr:
			t.follow(at, part, how, e.Wrapped)
		case *hclsyntax.ObjectConsKeyExpr:
			t.follow(at, part, how, e.Wrapped)
		case *hclsyntax.TemplateExpr:
			if e.IsStringLiteral() {
				t.follow(at, nil, how, e.Parts...)
			} else {
				t.follow(at, nil, how.changing(Whole), e.Parts...)
			}
		case *hclsyntax.TemplateJoinExpr:
			t.follow(at, nil, how.changing(Whole), e.Tuple)
		case *hclsyntax.UnaryOpExpr:
			t.operation(at, how, e.Op, e.Val)
		case *hclsyntax.BinaryOpExpr:
			t.operation(at, how, e.Op, e.LHS, e.RHS)
		case *hclsyntax.ConditionalExpr:
			t.conditional(at, part, how, e)
		case *hclsyntax.TupleConsExpr:
			if !part.startsWith(Size) {
				t.follow(at, part.ofElement(), how.within(part), e.Exprs...)
			}
		case *hclsyntax.ObjectConsExpr:
			t.object(at, part.withoutIndexes(), how, e)
		case *hclsyntax.ForExpr:
			t.loop(at, part, how, e)
		case *hclsyntax.FunctionCallExpr:
			t.call(at, part, how, e)
		default:
			t.lost = true
		}
	}
}

// value is [eval.Scope.Value], but spares the evaluator the many keys and conditions that are plain.
func (at Site) value(expr hclsyntax.Expression) cty.Value {
	if value, diags := expr.Value(nil); !diags.HasErrors() {
		return value
	}
	return at.Scope.Value(expr)
}

func (t *tracer) index(at Site, part Part, how Route, collection, key hclsyntax.Expression) {
	t.follow(at, part.under(stepFor(at.value(key))), how.amongOthers(), collection)
	t.follow(at, nil, compared, key)
}

func (t *tracer) conditional(at Site, part Part, how Route, e *hclsyntax.ConditionalExpr) {
	t.follow(at, nil, deciding, e.Condition)
	condition := cty.DynamicVal
	if !how.AllBranches {
		condition = at.Scope.Value(e.Condition)
	}
	if !condition.RawEquals(cty.False) {
		t.follow(at, part, how.amongOthers(), e.TrueResult)
	}
	if !condition.RawEquals(cty.True) {
		t.follow(at, part, how.amongOthers(), e.FalseResult)
	}
}

// order follows what puts the elements of a collection in their places, if the part is chosen by its place.
func (t *tracer) order(at Site, part Part, collection hclsyntax.Expression) {
	if part.startsWith(position) {
		t.follow(at, Part{position, Size}, compared, collection)
	}
}

func (t *tracer) splat(at Site, part Part, how Route, e *hclsyntax.SplatExpr) {
	t.order(at, part, e.Source)
	if len(part) == 0 || part.startsWith(Size) {
		t.follow(at, Part{Size}, compared, e.Source)
	}
	if part.startsWith(Size) {
		return
	}
	var element Part
	if each, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok && each.Source == e.Item {
		element = part.ofElement().under(partOf(each.Traversal)...)
	} else if e.Each == e.Item {
		element = part.ofElement()
	}
	t.follow(at, element.under(AnyIndex), how.amongOthers(), e.Source)
	t.follow(at, nil, how.amongOthers(), e.Each) // for the keys in it
}

func (t *tracer) operation(at Site, how Route, op *hclsyntax.Operation, operands ...hclsyntax.Expression) {
	last, isLiteral := operands[len(operands)-1].(*hclsyntax.LiteralValueExpr)
	switch {
	case op.Type != cty.Bool:
		t.follow(at, nil, how.computing(Garbled), operands...)
	case op != hclsyntax.OpEqual && op != hclsyntax.OpNotEqual:
		t.follow(at, nil, deciding, operands...)
	case isLiteral && last.Val.IsNull():
		t.follow(at, Part{Size}, compared, operands...)
	default:
		t.follow(at, nil, compared, operands...)
	}
}

func (t *tracer) object(at Site, part Part, how Route, e *hclsyntax.ObjectConsExpr) {
	for _, item := range e.Items {
		name, diags := item.KeyExpr.Value(nil)
		if diags.HasErrors() {
			name = at.Scope.Value(item.KeyExpr)
			t.key(at, part, how, item.KeyExpr)
		} else if t.origins && part.startsWith(Keys) && !e.SrcRange.Empty() { // it is not the body of a block
			t.constant(name, hcl.Range{}, how)
		}
		switch key := stepFor(name); {
		case part.startsWith(Keys, Size):
		case key != position && part.startsWith(key):
			t.follow(at, part.rest(), how, item.ValueExpr)
		case key == position || len(part) == 0 || part.startsWith(AnyKey):
			t.follow(at, part.rest(), how.within(part), item.ValueExpr)
		}
	}
}

// key follows the key of an object's member, which is a part of the object and decides what a name selects from it.
func (t *tracer) key(at Site, part Part, how Route, key hclsyntax.Expression) {
	if len(part) == 0 || part.startsWith(Keys) {
		t.follow(at, nil, how.amongOthers(), key)
	} else {
		t.follow(at, nil, compared, key)
	}
}

func (t *tracer) loop(at Site, part Part, how Route, e *hclsyntax.ForExpr) {
	inner, isObject := at.Within(e), e.KeyExpr != nil
	if isObject {
		part = part.withoutIndexes()
	} else {
		t.order(at, part, e.CollExpr)
	}
	if len(part) == 0 || part.startsWith(Keys, Size) {
		t.follow(at, Part{Size}, compared, e.CollExpr)
	}
	t.follow(inner, nil, deciding, e.CondExpr)
	t.key(inner, part, how, e.KeyExpr)
	switch {
	case part.startsWith(Size), isObject && part.startsWith(Keys):
	case e.Group:
		t.follow(inner, nil, how.amongOthers(), e.ValExpr)
	case isObject:
		t.follow(inner, part.rest(), how.amongOthers(), e.ValExpr)
	default:
		t.follow(inner, part.ofElement(), how.amongOthers(), e.ValExpr)
	}
}
