package values

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A reader stands at one expression of a module, and notes how that uses the root variables.
type reader struct {
	at        flow.Site
	variables map[string]*usage
	guarded   map[hclsyntax.Expression]bool // those that try or can keeps from failing
}

// readModules fills in the usages of the root variables from every expression in a tree.
func readModules(tree *source.Tree, variables map[string]*usage) {
	for scope := range eval.Root(tree).Scopes() {
		for _, b := range scope.Blocks {
			reader{flow.Site{Scope: scope, Block: b}, variables, map[hclsyntax.Expression]bool{}}.block(b)
		}
	}
}

func (r reader) block(b *source.Block) {
	if loop := b.Repetition(); loop != nil && loop.Name == "for_each" {
		r.elements(source.Native(loop.Expr))
	}
	names := map[hcl.Range]string{} // of the attributes, by the places of their values
	for attr := range b.AllAttrs() {
		names[source.Native(attr.Expr).Range()] = attr.Name
	}
	var expr hclsyntax.Expression
	for r.at, expr = range r.at.Expressions() {
		r.expression(expr)
		switch name := names[expr.Range()]; {
		case name == "" || name == "count" || name == "for_each":
		case b.Type == "provider", b.Type == "module" && (name == "source" || name == "version"): // where to connect, and as whom, is not for guessing
			r.value(expr).parse("")
		case slices.Contains([]string{"resource", "data", "ephemeral", "check"}, b.Type):
			for _, u := range r.value(expr).inputs {
				u.arguments = append(u.arguments, name)
			}
		}
	}
}

// expression notes what expr says of its operands.
func (r reader) expression(expr hclsyntax.Expression) {
	needed := !r.guarded[expr]
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		for i, step := range e.Traversal {
			if i > 1 || i == 1 && e.Traversal.RootName() != "each" {
				r.step(&hclsyntax.ScopeTraversalExpr{Traversal: e.Traversal[:i]}, step, needed)
			}
		}
	case *hclsyntax.RelativeTraversalExpr:
		for i, step := range e.Traversal {
			r.step(&hclsyntax.RelativeTraversalExpr{Source: e.Source, Traversal: e.Traversal[:i]}, step, needed)
		}
	case *hclsyntax.IndexExpr:
		r.index(e.Collection, e.Key, needed)
	case *hclsyntax.SplatExpr:
		r.elements(e.Source)
		r.elements(e)
	case *hclsyntax.ForExpr:
		r.elements(e.CollExpr)
		r.condition(e.CondExpr)
	case *hclsyntax.ConditionalExpr:
		r.condition(e.Condition)
	case *hclsyntax.UnaryOpExpr:
		if e.Op == hclsyntax.OpLogicalNot {
			r.condition(e.Val)
		}
	case *hclsyntax.BinaryOpExpr:
		r.operation(e)
	case *hclsyntax.FunctionCallExpr:
		r.call(e, needed)
	}
}

func (r reader) step(from hclsyntax.Expression, step hcl.Traverser, needed bool) {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		r.index(from, &hclsyntax.LiteralValueExpr{Val: cty.StringVal(step.Name)}, needed)
	case hcl.TraverseIndex:
		r.index(from, &hclsyntax.LiteralValueExpr{Val: step.Key}, needed)
	}
}

// index notes what looking a key up says of the collection and of the key. Needed means that there is no fallback.
func (r reader) index(collection, keyExpr hclsyntax.Expression, needed bool) {
	key, tables := r.value(keyExpr), r.value(collection).inputs
	if names := key.texts(); len(names) == 1 && len(key.constants)+len(key.inputs)+len(key.derived) == 1 {
		for _, table := range tables {
			if member := table.at(flow.Part{names[0]}); member != nil {
				member.needed = member.needed || needed
			}
		}
		return
	}
	if r.elements(collection); len(key.inputs)+len(key.derived) == 0 {
		return
	}
	keys := r.trace(collection, flow.Part{flow.Keys})
	keys.constants = slices.DeleteFunc(keys.constants, func(v cty.Value) bool { return v.Type() != cty.String })
	for _, table := range tables {
		if len(key.inputs) > 0 && table.key != nil && len(table.key.examples) > 0 && !slices.Contains(key.inputs, table.key) {
			table.table, keys.constants = true, append(keys.constants, table.key.examples...)
		}
	}
	if equate(key, keys); needed {
		key.inputs = slices.DeleteFunc(key.inputs, func(u *usage) bool { return slices.Contains(keys.inputs, u) })
		key.parse("")
	}
}

func (r reader) condition(expr hclsyntax.Expression) {
	for _, u := range r.value(expr).inputs {
		u.tested = true
	}
}

func (r reader) operation(e *hclsyntax.BinaryOpExpr) {
	if e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr {
		r.condition(e.LHS)
		r.condition(e.RHS)
		return
	}
	left, right := r.value(e.LHS), r.value(e.RHS)
	inclusive := e.Op == hclsyntax.OpGreaterThanOrEqual || e.Op == hclsyntax.OpLessThanOrEqual
	switch e.Op {
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		equate(left, right)
	case hclsyntax.OpLessThan, hclsyntax.OpLessThanOrEqual:
		left, right = right, left
		fallthrough
	case hclsyntax.OpGreaterThan, hclsyntax.OpGreaterThanOrEqual:
		left.bound(right, 1, inclusive)
		right.bound(left, -1, inclusive)
	default:
		left.parse("number")
		right.parse("number")
	}
}
