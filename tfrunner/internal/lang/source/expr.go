package source

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Native returns an expression in the one spelling that readers take apart: HCL's own syntax, with no core::
// before a function's name. One from a JSON file is rebuilt, with the positions that Terraform gives its parts.
func Native(expr hcl.Expression) hclsyntax.Expression {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return native
	}
	at := expr.Range()
	if elements, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at}
		for _, element := range elements {
			tuple.Exprs = append(tuple.Exprs, Native(element))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at}
		for _, pair := range pairs {
			key, value := Native(pair.Key), Native(pair.Value)
			if literal(pair.Key) == "dynamic" { // only the provider knows whether this makes blocks, so it may make anything
				key, value = constant(cty.DynamicVal), call("dynamic", value)
			}
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: value})
		}
		return object
	}
	value, _ := expr.Value(nil)
	if value.Type() == cty.String {
		inQuotes := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
		if template, diags := hclsyntax.ParseTemplate([]byte(value.AsString()), at.Filename, inQuotes); !diags.HasErrors() {
			dropCore(template)
			return template
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}
}

// Calls yields the function calls in a node, the outer before the inner.
func Calls(node hclsyntax.Node) iter.Seq[*hclsyntax.FunctionCallExpr] {
	return func(yield func(*hclsyntax.FunctionCallExpr) bool) {
		more := true
		_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor returns none
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && more {
				more = yield(call)
			}
			return nil
		})
	}
}

func dropCore(node hclsyntax.Node) {
	for call := range Calls(node) {
		call.Name = strings.TrimPrefix(call.Name, "core::")
	}
}

// keywords lists, for the language's own blocks, what holds no expression: names, addresses and literal text.
var keywords = map[string][]string{
	"resource": {"provider", "depends_on"}, "data": {"provider", "depends_on"}, "ephemeral": {"provider", "depends_on"}, "action": {"provider"},
	"module": {"providers", "depends_on"}, "output": {"depends_on", "description", "type"}, "variable": {"type", "default", "description"},
	"import": {"to", "provider"}, "moved": {"from", "to"}, "removed": {"from"},
	"lifecycle": {"ignore_changes", "replace_triggered_by", "action_trigger"}, "provisioner": {"when", "on_failure"},
	"terraform": {"required_providers", "experiments", "encryption"}, "mock_provider": {"override_during", "mock_resource", "mock_data", "override_resource", "override_data"},
	"run": {"command", "providers", "expect_failures", "plan_options", "override_resource", "override_data", "override_module"},
}

// IsArgument reports whether the provider gets the attribute or the blocks of this name in a resource or data block.
func IsArgument(name string) bool {
	return !slices.Contains([]string{"count", "for_each", "lifecycle", "provisioner", "connection"}, name)
}

// Body returns all that a top-level block evaluates as one object, or the members that keep accepts if it is not nil.
// Nested blocks are lists of objects, and a dynamic block is a for expression.
func (b *Block) Body(keep func(name string) bool) *hclsyntax.ObjectConsExpr {
	return b.body(true, keep)
}

func (b *Block) body(ofLanguage bool, keep func(name string) bool) *hclsyntax.ObjectConsExpr {
	kept := func(name string) bool {
		return (keep == nil || keep(name)) && (!ofLanguage || !slices.Contains(keywords[b.Type], name))
	}
	members, lists := map[string]hclsyntax.Expression{}, map[string][]hclsyntax.Expression{}
	for name, attr := range b.Attrs {
		if kept(name) {
			members[name] = Native(attr.Expr)
		}
	}
	for _, nested := range b.Blocks {
		switch name := generatedType(nested); {
		case !kept(name):
		case name != nested.Type && nested.Attrs["for_each"] != nil:
			lists[name] = append(lists[name], nested.generated()...)
		default:
			_, own := nestedBlocks[b.Type][name]
			lists[name] = append(lists[name], &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{nested.body(ofLanguage && own, nil)}})
		}
	}
	for name, blocks := range lists {
		members[name] = call("concat", blocks...)
	}
	return object(members)
}

// generated returns [for ITERATOR in [for k, v in FOR_EACH : { key = k, value = v }] : CONTENT] for a dynamic block.
func (b *Block) generated() (lists []hclsyntax.Expression) {
	symbol := func(name string) hclsyntax.Expression {
		return &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: name}}}
	}
	elements := &hclsyntax.ForExpr{
		KeyVar: "k", ValVar: "v", CollExpr: Native(b.Attrs["for_each"].Expr),
		ValExpr: object(map[string]hclsyntax.Expression{"key": symbol("k"), "value": symbol("v")}),
	}
	for _, content := range b.OfType("content") {
		lists = append(lists, &hclsyntax.ForExpr{ValVar: b.Iterator(), CollExpr: elements, ValExpr: content.body(false, nil)})
	}
	return lists
}

func object(members map[string]hclsyntax.Expression) *hclsyntax.ObjectConsExpr {
	e := &hclsyntax.ObjectConsExpr{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		e.Items = append(e.Items, hclsyntax.ObjectConsItem{KeyExpr: constant(cty.StringVal(name)), ValueExpr: members[name]})
	}
	return e
}

func constant(value cty.Value) hclsyntax.Expression { return &hclsyntax.LiteralValueExpr{Val: value} }

func call(name string, args ...hclsyntax.Expression) hclsyntax.Expression {
	return &hclsyntax.FunctionCallExpr{Name: name, Args: args}
}
