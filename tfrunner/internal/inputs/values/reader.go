package values

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A reader follows the root variables through the expressions of one call of a module, and fills in their usages.
type reader struct {
	variables map[string]flows
	locals    hcl.Attributes
	followed  map[string]flows // locals

	names   map[string]flows // each, and the variables of for expressions and dynamic blocks
	symbols map[*hclsyntax.AnonSymbolExpr]flows
	guarded bool // within try or can
}

func readModule(tree *source.Tree, variables map[string]flows) {
	r := reader{variables: variables, locals: tree.Locals, followed: map[string]flows{}, symbols: map[*hclsyntax.AnonSymbolExpr]flows{}}
	for _, name := range slices.Sorted(maps.Keys(r.locals)) {
		r.local(name)
	}
	for _, block := range tree.Blocks {
		switch block.Type {
		case "resource", "data", "ephemeral", "output", "check":
			r.iterate("each", block).body(block)
		case "variable":
			for _, validation := range block.Blocks {
				r.attr(validation.Attrs["condition"])
			}
		case "provider": // where to connect, and as whom, is not for guessing
			for attr := range block.AllAttrs() {
				r.attr(attr).parse("")
			}
		case "module":
			r.iterate("each", block).call(block, tree.Calls[block.Labels[0]])
		}
	}
}

func (r reader) call(block *source.Block, child *source.Tree) {
	arguments := map[string]flows{}
	for _, name := range slices.Sorted(maps.Keys(block.Attrs)) {
		arguments[name] = r.attr(block.Attrs[name])
	}
	union(arguments["source"], arguments["version"]).parse("")
	if child == nil {
		return
	}
	for _, variable := range child.OfType("variable") {
		if name := variable.Labels[0]; block.Attrs[name] == nil {
			arguments[name] = r.attr(variable.Attrs["default"])
		}
	}
	readModule(child, arguments)
}

// iterate returns a reader in which name stands for each element of the block's for_each.
func (r reader) iterate(name string, block *source.Block) reader {
	each := r.attr(block.Attrs["for_each"])
	return r.with(name, flows{{built: &collection{members: map[string]flows{"key": each.keys(), "value": each.elements()}}}})
}

func (r reader) with(name string, value flows) reader {
	names := map[string]flows{}
	maps.Copy(names, r.names)
	names[name], r.names = value, names
	return r
}

func (r reader) body(block *source.Block) {
	for _, name := range slices.Sorted(maps.Keys(block.Attrs)) {
		value := r.attr(block.Attrs[name])
		if block.Type == "output" || name == "count" || name == "for_each" {
			continue
		}
		for _, u := range value.inputs(unchanged) {
			u.arguments = append(u.arguments, name)
		}
	}
	for _, nested := range block.Blocks {
		if nested.Type == "dynamic" && len(nested.Labels) == 1 {
			r.iterate(nested.Iterator(), nested).body(nested)
		} else {
			r.body(nested)
		}
	}
}

func (r reader) attr(attr *hcl.Attribute) flows {
	if attr == nil {
		return nil
	}
	return r.read(source.Native(attr.Expr))
}

func (r reader) local(name string) flows {
	value, done := r.followed[name]
	if !done {
		r.followed[name] = nil // which ends a cycle
		r.names, r.guarded = nil, false
		value = r.attr(r.locals[name])
		r.followed[name] = value
	}
	return value
}

func (r reader) all(exprs []hclsyntax.Expression) []flows {
	var all []flows
	for _, expr := range exprs {
		all = append(all, r.read(expr))
	}
	return all
}

// read returns what expr may evaluate to, and notes how it uses the inputs.
func (r reader) read(expr hclsyntax.Expression) flows {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if expr.Val.IsKnown() {
			return constant(expr.Val)
		}
	case *hclsyntax.TemplateExpr:
		if len(expr.Variables()) > 0 {
			return union(r.all(expr.Parts)...).through(derived)
		} else if value, diags := expr.Value(nil); !diags.HasErrors() {
			return constant(value)
		}
	case *hclsyntax.TemplateWrapExpr:
		return r.read(expr.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		r.read(expr.Tuple)
	case *hclsyntax.ParenthesesExpr:
		return r.read(expr.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		return r.reference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return r.traverse(r.read(expr.Source), expr.Traversal)
	case *hclsyntax.IndexExpr:
		return r.read(expr.Collection).index(r.read(expr.Key), !r.guarded)
	case *hclsyntax.SplatExpr:
		r.symbols[expr.Item] = r.read(expr.Source).elements()
		return listOf(r.read(expr.Each))
	case *hclsyntax.AnonSymbolExpr:
		return r.symbols[expr]
	case *hclsyntax.TupleConsExpr:
		return listOf(union(r.all(expr.Exprs)...))
	case *hclsyntax.ObjectConsExpr:
		return r.object(expr)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(expr.Wrapped); name != "" && !expr.ForceNonLiteral {
			return constant(cty.StringVal(name))
		}
		return r.read(expr.Wrapped)
	case *hclsyntax.ForExpr:
		return r.loop(expr)
	case *hclsyntax.ConditionalExpr:
		r.condition(expr.Condition)
		return union(r.read(expr.TrueResult), r.read(expr.FalseResult))
	case *hclsyntax.UnaryOpExpr:
		if expr.Op == hclsyntax.OpLogicalNot {
			r.condition(expr.Val)
		} else if value, diags := expr.Value(nil); !diags.HasErrors() {
			return constant(value)
		}
	case *hclsyntax.BinaryOpExpr:
		r.operation(expr)
	case *hclsyntax.FunctionCallExpr:
		return r.function(expr)
	}
	return nil
}

func (r reader) reference(traversal hcl.Traversal) flows {
	ref := source.RefOf(traversal)
	switch value, bound := r.names[traversal.RootName()]; {
	case bound:
		return r.traverse(value, traversal[1:])
	case ref.Kind == "variable":
		return r.traverse(r.variables[ref.Name], ref.Rest)
	case ref.Kind == "local":
		return r.traverse(r.local(ref.Name), ref.Rest)
	}
	return nil
}

func (r reader) traverse(value flows, steps hcl.Traversal) flows {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			value = value.member(step.Name, !r.guarded)
		case hcl.TraverseIndex:
			value = value.index(constant(step.Key), !r.guarded)
		}
	}
	return value
}

func (r reader) object(expr *hclsyntax.ObjectConsExpr) flows {
	built := &collection{members: map[string]flows{}}
	for _, item := range expr.Items {
		key, value := r.read(item.KeyExpr), r.read(item.ValueExpr)
		if names := key.constants(); len(key) == 1 && len(names) == 1 && !names[0].IsNull() && names[0].Type() == cty.String {
			built.members[names[0].AsString()] = value
		} else {
			built.keys, built.elements = union(built.keys, key), union(built.elements, value)
		}
	}
	return flows{{built: built}}
}

func (r reader) loop(expr *hclsyntax.ForExpr) flows {
	over := r.read(expr.CollExpr)
	r = r.with(expr.KeyVar, over.keys()).with(expr.ValVar, over.elements())
	r.condition(expr.CondExpr)
	built := &collection{keys: r.read(expr.KeyExpr), elements: r.read(expr.ValExpr)}
	if expr.Group {
		built.elements = listOf(built.elements)
	}
	return flows{{built: built}}
}

func (r reader) condition(expr hclsyntax.Expression) {
	for _, u := range r.read(expr).inputs(unchanged) {
		u.tested = true
	}
}

func (r reader) operation(expr *hclsyntax.BinaryOpExpr) {
	if expr.Op == hclsyntax.OpLogicalAnd || expr.Op == hclsyntax.OpLogicalOr {
		r.condition(expr.LHS)
		r.condition(expr.RHS)
		return
	}
	left, right := r.read(expr.LHS), r.read(expr.RHS)
	inclusive := expr.Op == hclsyntax.OpGreaterThanOrEqual || expr.Op == hclsyntax.OpLessThanOrEqual
	switch expr.Op {
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		equate(left, right)
	case hclsyntax.OpLessThan, hclsyntax.OpLessThanOrEqual:
		left, right = right, left
		fallthrough
	case hclsyntax.OpGreaterThan, hclsyntax.OpGreaterThanOrEqual:
		left.bound(right, 1, inclusive)
		right.bound(left, -1, inclusive)
	default:
		union(left, right).parse("number")
	}
}
