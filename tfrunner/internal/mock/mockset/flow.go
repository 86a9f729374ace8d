package mockset

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// An influence says how a value bears on an expression that reads it.
type influence int

const (
	picked   influence = iota // it is among values that the expression picks from, and shows there unchanged if it is picked
	copied                    // it shows there unchanged
	compared                  // the expression tests it for equality
	computed                  // the expression makes another value of it
)

// amongOthers returns the influence of one of several values, of which the result has this influence.
func (i influence) amongOthers() influence {
	if i == copied {
		return picked
	}
	return i
}

// An input is an object that an expression reads, directly or through locals, variables, outputs and arguments.
type input struct {
	block tfaddr.Address
	part  selection // within an instance
	influence
}

// reads reports whether the input is at a path within the object, around it or within it.
func (in input) reads(path tfaddr.Path) bool {
	for i, step := range path[:min(len(path), len(in.part))] {
		name, named := step.Name()
		if in.part[i:].startsWith(itsKeys, itsSize) || named && !in.part[i:].startsWith(name, anyKey, anyIndex) {
			return false
		}
	}
	return true
}

// A tracer finds the inputs of expressions. Where it cannot tell what is selected, it takes all.
type tracer struct {
	inputs []input
	seen   map[visit]bool
}

type visit struct {
	scope *static.Scope
	expr  hcl.Range
	part  string
	influence
}

func newTracer() *tracer { return &tracer{seen: map[visit]bool{}} }

// inputsOf returns those of a part of expr, which itself has the given influence.
func inputsOf(at site, expr hcl.Expression, part selection, how influence) []input {
	t := newTracer()
	t.enter(at, expr, part, how)
	return t.inputs
}

// enter follows an expression that others may lead to as well.
func (t *tracer) enter(at site, expr hcl.Expression, part selection, how influence) {
	part = part[:min(len(part), maxSteps)]
	if v := (visit{at.scope, expr.Range(), strings.Join(part, "."), how}); !t.seen[v] {
		t.seen[v] = true
		t.follow(at, part, how, forecast.Native(expr))
	}
}

func (t *tracer) follow(at site, part selection, how influence, exprs ...hclsyntax.Expression) {
	for _, expr := range exprs {
		switch e := expr.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			t.resolve(at, part.under(selectionOf(e.Traversal)...), how)
		case *hclsyntax.RelativeTraversalExpr:
			t.follow(at, part.under(selectionOf(e.Traversal)...), how, e.Source)
		case *hclsyntax.IndexExpr:
			t.followIndex(at, part, how, e.Collection, e.Key)
		case *hclsyntax.SplatExpr:
			t.followSplat(at, part, how, e)
		case *hclsyntax.ParenthesesExpr:
			t.follow(at, part, how, e.Expression)
		case *hclsyntax.TemplateWrapExpr:
			t.follow(at, part, how, e.Wrapped)
		case *hclsyntax.ObjectConsKeyExpr:
			if e.ForceNonLiteral || hcl.ExprAsKeyword(e.Wrapped) == "" {
				t.follow(at, part, how, e.Wrapped)
			}
		case *hclsyntax.TemplateExpr:
			t.follow(at, nil, how, e.Parts...)
		case *hclsyntax.TemplateJoinExpr:
			t.follow(at, nil, how, e.Tuple)
		case *hclsyntax.UnaryOpExpr:
			t.follow(at, nil, computed, e.Val)
		case *hclsyntax.BinaryOpExpr:
			t.followOperation(at, e)
		case *hclsyntax.ConditionalExpr:
			t.follow(at, nil, computed, e.Condition)
			t.follow(at, part, how.amongOthers(), e.TrueResult, e.FalseResult)
		case *hclsyntax.TupleConsExpr:
			if part.leadsIntoList() {
				t.follow(at, part.rest(), how.amongOthers(), e.Exprs...)
			}
		case *hclsyntax.ObjectConsExpr:
			t.followObject(at, part, how, e)
		case *hclsyntax.ForExpr:
			t.followFor(at, part, how, e)
		case *hclsyntax.FunctionCallExpr:
			t.followCall(at, part, how, e)
		}
	}
}

func (t *tracer) followIndex(at site, part selection, how influence, collection, key hclsyntax.Expression) {
	t.follow(at, part.under(stepFor(constant(key))), how.amongOthers(), collection)
	t.follow(at, nil, compared, key)
}

func (t *tracer) followSplat(at site, part selection, how influence, e *hclsyntax.SplatExpr) {
	if len(part) == 0 || part.startsWith(itsSize) {
		t.follow(at, selection{itsSize}, compared, e.Source)
	}
	if !part.leadsIntoList() {
		return
	}
	var element selection
	if each, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok && isSplatItem(each.Source) {
		element = part.rest().under(selectionOf(each.Traversal)...)
	} else if isSplatItem(e.Each) {
		element = part.rest()
	}
	t.follow(at, element.under(anyIndex), how.amongOthers(), e.Source)
	t.follow(at, nil, how.amongOthers(), e.Each) // for the keys in it
}

func isSplatItem(expr hclsyntax.Expression) bool {
	_, is := expr.(*hclsyntax.AnonSymbolExpr)
	return is
}

func (t *tracer) followOperation(at site, e *hclsyntax.BinaryOpExpr) {
	switch {
	case e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual:
		t.follow(at, nil, computed, e.LHS, e.RHS)
	case constant(e.RHS).IsNull():
		t.follow(at, selection{itsSize}, compared, e.LHS)
	default:
		t.follow(at, nil, compared, e.LHS, e.RHS)
	}
}

func (t *tracer) followObject(at site, part selection, how influence, e *hclsyntax.ObjectConsExpr) {
	part = part.withoutIndexes()
	for _, item := range e.Items {
		t.followKey(at, part, how, item.KeyExpr)
		switch key := stepFor(constant(item.KeyExpr)); {
		case part.startsWith(itsKeys, itsSize):
		case key != anyKey && part.startsWith(key):
			t.follow(at, part.rest(), how, item.ValueExpr)
		case key == anyKey || len(part) == 0 || part.startsWith(anyKey):
			t.follow(at, part.rest(), how.amongOthers(), item.ValueExpr)
		}
	}
}

// followKey follows the key of an object's member, if that is among what is selected from the object.
func (t *tracer) followKey(at site, part selection, how influence, key hclsyntax.Expression) {
	if part.startsWith(itsSize) {
		t.follow(at, nil, compared, key)
	} else if len(part) == 0 || part.startsWith(itsKeys) {
		t.follow(at, nil, how.amongOthers(), key)
	}
}

func (t *tracer) followFor(at site, part selection, how influence, e *hclsyntax.ForExpr) {
	inner := at.with(e.KeyVar, iterator{at, e.CollExpr, []string{"key"}}).with(e.ValVar, iterator{at, e.CollExpr, []string{"value"}})
	isObject := e.KeyExpr != nil
	if isObject {
		part = part.withoutIndexes()
	}
	if len(part) == 0 || part.startsWith(itsKeys, itsSize) {
		t.follow(at, selection{itsSize}, compared, e.CollExpr)
	}
	t.follow(inner, nil, computed, e.CondExpr)
	t.followKey(inner, part, how, e.KeyExpr)
	switch {
	case isObject && part.startsWith(itsKeys, itsSize), !isObject && !part.leadsIntoList():
	case e.Group:
		t.follow(inner, nil, how.amongOthers(), e.ValExpr)
	default:
		t.follow(inner, part.rest(), how.amongOthers(), e.ValExpr)
	}
}

func (t *tracer) followCall(at site, part selection, how influence, e *hclsyntax.FunctionCallExpr) {
	args := e.Args
	if len(args) == 0 {
		return
	}
	if e.ExpandFinal {
		t.follow(at, selection{itsSize}, compared, args[len(args)-1])
	}
	switch e.Name {
	case "try", "coalesce", "coalescelist", "concat", "merge", "reverse", "tolist", "tomap", "sensitive", "nonsensitive":
		if e.ExpandFinal {
			t.follow(at, part.under(anyKey), how.amongOthers(), args[len(args)-1])
			args = args[:len(args)-1]
		}
		t.follow(at, part, how.amongOthers(), args...)
	case "compact", "distinct", "setunion", "sort", "toset":
		if part.startsWith(itsSize) { // which depends on the elements that are equal
			t.follow(at, nil, compared, args...)
		} else {
			t.follow(at, part, how.amongOthers(), args...)
		}
	case "values":
		if len(part) > 0 && part.leadsIntoList() {
			part = part.rest().under(anyKey)
		}
		t.follow(at, part, how.amongOthers(), args...)
	case "flatten":
		t.followFlatten(at, part, how, args[0])
	case "slice":
		t.follow(at, part, how.amongOthers(), args[0])
		t.follow(at, nil, computed, args[1:]...)
	case "one", "element":
		t.follow(at, part.under(anyKey), how.amongOthers(), args[0])
		t.follow(at, nil, computed, args[1:]...)
	case "lookup":
		if len(args) > 1 {
			t.followIndex(at, part, how, args[0], args[1])
			t.follow(at, part, how.amongOthers(), args[2:]...)
		}
	case "keys":
		t.follow(at, selection{itsKeys}, how.amongOthers(), args...)
	case "length":
		t.follow(at, selection{itsSize}, computed, args...)
	case "can":
		t.follow(at, selection{itsSize}, compared, args...)
	case "format", "formatlist", "join", "jsonencode", "yamlencode", "setproduct", "tostring", "zipmap": // these keep strings whole
		t.follow(at, nil, how, args...)
	default:
		t.follow(at, nil, computed, args...)
	}
}

func (t *tracer) followFlatten(at site, part selection, how influence, lists hclsyntax.Expression) {
	const maxDepth = 4
	if part.startsWith(itsSize) {
		how = compared
	} else if len(part) > 0 {
		part = part.rest().under(anyIndex)
	}
	for range maxDepth {
		t.follow(at, part, how.amongOthers(), lists)
		part = part.under(anyIndex)
	}
}
