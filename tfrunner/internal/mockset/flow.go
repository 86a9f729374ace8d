package mockset

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// An influence says how surely a value bears on an expression that reads it.
type influence int

const (
	perhaps  influence = iota // it is among values that the expression picks from, and shows there unchanged if it is picked
	compared                  // the expression tests it for equality
	surely                    // the expression is computed from it
)

// An input is an object that an expression reads, directly or through locals, variables, outputs and arguments.
type input struct {
	block tfaddr.Address
	names []string // what is selected from it, perhaps after the key of an instance; none stands for the whole object
	influence
}

// reads reports whether the input is at a path within the object, around it or within it.
func (in input) reads(path tfaddr.Path) bool {
	var names []string
	for _, step := range path {
		if name, named := step.Name(); named {
			names = append(names, name)
		}
	}
	start := slices.Index(in.names, names[0])
	if start < 0 {
		return len(in.names) == 0
	}
	shared := min(len(names), len(in.names)-start)
	return slices.Equal(names[:shared], in.names[start:start+shared])
}

// A site is where an expression stands.
type site struct {
	scope     *static.Scope
	block     *source.Block             // for self and each; may be nil
	iterators map[string]hcl.Expression // the collections of the for expressions and dynamic blocks around it
}

func (s site) with(iterator string, collection hcl.Expression) site {
	outer := s.iterators
	s.iterators = map[string]hcl.Expression{}
	maps.Copy(s.iterators, outer)
	s.iterators[iterator] = collection
	return s
}

// picking lists the functions whose result holds some of their arguments' values as they are.
var picking = strings.Fields(`try can lookup element one coalesce coalescelist compact concat distinct flatten merge slice values keys zipmap
	tolist toset tomap setunion setproduct sort reverse jsonencode yamlencode templatefile join formatlist sensitive nonsensitive`)

// maxNames limits the selections that are carried along, so that a cycle ends.
const maxNames = 6

// A tracer finds the inputs of expressions.
type tracer struct {
	inputs []input
	seen   map[visit]bool
}

type visit struct {
	scope *static.Scope
	expr  hcl.Range
	names string
	influence
}

// inputsOf returns those of the part of expr that names select.
func inputsOf(at site, expr hcl.Expression, names ...string) []input {
	t := tracer{seen: map[visit]bool{}}
	t.enter(at, expr, names, surely)
	return t.inputs
}

// enter follows an expression that others may lead to as well.
func (t *tracer) enter(at site, expr hcl.Expression, names []string, how influence) {
	names = names[:min(len(names), maxNames)]
	v := visit{at.scope, expr.Range(), strings.Join(names, "."), how}
	if t.seen[v] {
		return
	}
	t.seen[v] = true
	parts := static.Native(expr)
	if len(parts) > 1 {
		how = perhaps
	}
	for _, part := range parts {
		t.follow(at, part, names, how)
	}
}

func (t *tracer) follow(at site, expr hclsyntax.Expression, names []string, how influence) {
	each := func(names []string, how influence, parts ...hclsyntax.Expression) {
		for _, part := range parts {
			t.follow(at, part, names, how)
		}
	}
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		t.resolve(at, slices.Concat(static.Names(e.Traversal), names), how)
	case *hclsyntax.RelativeTraversalExpr:
		each(slices.Concat(static.Names(e.Traversal), names), how, e.Source)
	case *hclsyntax.IndexExpr:
		each(names, how, e.Collection)
		each(nil, how, e.Key)
	case *hclsyntax.SplatExpr:
		if selection, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok {
			names = slices.Concat(static.Names(selection.Traversal), names)
		}
		each(names, perhaps, e.Source)
	case *hclsyntax.ParenthesesExpr:
		each(names, how, e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		each(names, how, e.Wrapped)
	case *hclsyntax.TemplateExpr:
		each(nil, how, e.Parts...)
	case *hclsyntax.TemplateJoinExpr:
		each(nil, how, e.Tuple)
	case *hclsyntax.UnaryOpExpr:
		each(nil, how, e.Val)
	case *hclsyntax.BinaryOpExpr:
		if e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual {
			how = min(how, compared)
		}
		each(nil, how, e.LHS, e.RHS)
	case *hclsyntax.ConditionalExpr:
		each(nil, how, e.Condition)
		each(names, perhaps, e.TrueResult, e.FalseResult)
	case *hclsyntax.TupleConsExpr:
		each(names, perhaps, e.Exprs...)
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains(picking, e.Name) {
			each(names, perhaps, e.Args...)
		} else {
			each(nil, how, e.Args...)
		}
	case *hclsyntax.ForExpr:
		t.follow(at.with(e.ValVar, e.CollExpr), e.ValExpr, names, perhaps)
	case *hclsyntax.ObjectConsExpr:
		t.followObject(at, e, names, how)
	}
}

func (t *tracer) followObject(at site, object *hclsyntax.ObjectConsExpr, names []string, how influence) {
	for _, item := range object.Items {
		if key, _ := item.KeyExpr.Value(nil); len(names) > 0 && key.RawEquals(cty.StringVal(names[0])) {
			t.follow(at, item.ValueExpr, names[1:], how)
			return
		}
	}
	for _, item := range object.Items {
		t.follow(at, item.ValueExpr, names, perhaps)
	}
}

// resolve follows a reference, given as its names and then those that are selected from it.
func (t *tracer) resolve(at site, names []string, how influence) {
	root, rest := names[0], names[1:]
	outside := site{scope: at.scope}
	switch {
	case at.iterators[root] != nil:
		t.enter(at, at.iterators[root], slices.DeleteFunc(slices.Clone(rest), func(name string) bool { return name == "value" }), perhaps)
	case root == "self" && at.block != nil && len(at.block.Labels) == 2:
		t.read(at.scope, at.block.Type, slices.Concat(at.block.Labels, rest), how)
	case len(rest) == 0:
	case root == "each" && at.block != nil:
		t.attribute(at, at.block.Attrs["for_each"], rest[1:], perhaps)
	case root == "local":
		t.attribute(outside, at.scope.Local(rest[0]), rest[1:], how)
	case root == "var" && at.scope.Parent != nil:
		t.attribute(site{scope: at.scope.Parent, block: at.scope.Call}, at.scope.Call.Attrs[rest[0]], rest[1:], how)
	case root == "module":
		t.outputs(at.scope.Child(rest[0]), rest[1:], how)
	case root == "data" || root == "ephemeral":
		t.read(at.scope, root, rest, how)
	default:
		t.read(at.scope, "resource", names, how)
	}
}

func (t *tracer) attribute(at site, attr *hcl.Attribute, names []string, how influence) {
	if attr != nil {
		t.enter(at, attr.Expr, names, how)
	}
}

func (t *tracer) outputs(child *static.Scope, names []string, how influence) {
	switch {
	case child == nil:
	case len(names) == 0:
		for _, output := range child.OfType("output") {
			t.attribute(site{scope: child}, output.Attrs["value"], nil, perhaps)
		}
	case child.Block("output", names[0]) != nil:
		t.attribute(site{scope: child}, child.Block("output", names[0]).Attrs["value"], names[1:], how)
	}
}

var modes = map[string]tfaddr.Mode{"resource": tfaddr.Managed, "data": tfaddr.Data, "ephemeral": tfaddr.Ephemeral}

// read notes an object, whose type and name come first in names, and follows the arguments that are read from it.
func (t *tracer) read(scope *static.Scope, kind string, names []string, how influence) {
	if len(names) < 2 || scope.Block(kind, names[0], names[1]) == nil {
		return
	}
	block, names := scope.Block(kind, names[0], names[1]), names[2:]
	if len(names) == 0 {
		how = perhaps
	}
	t.inputs = append(t.inputs, input{blockAddress(scope, block), names, how})

	// These compute an attribute from their arguments alone.
	passesOn := block.Labels[0] == "terraform_data" || strings.HasSuffix(block.Labels[0], "_document") || block.Labels[0] == "google_iam_policy"
	for a := range arguments(site{scope: scope, block: block}, block, nil) {
		switch {
		case len(names) > 0 && len(a.path) == 1 && a.path[0] == strings.TrimSuffix(names[0], "_all"):
			t.enter(a.site, a.expr, names[1:], how)
		case len(names) > 0 && a.path[0] == names[0], passesOn:
			t.enter(a.site, a.expr, nil, perhaps)
		}
	}
}

func blockAddress(scope *static.Scope, b *source.Block) tfaddr.Address {
	return tfaddr.Address{Module: moduleAddress(scope.Tree), Mode: modes[b.Type], Type: b.Labels[0], Name: b.Labels[1]}
}

// An argument is an attribute that a block sets, at any depth.
type argument struct {
	site
	path []string // the types of the nested blocks, and then its name
	expr hcl.Expression
}

var metaArguments = []string{"count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"}

func arguments(at site, b *source.Block, path []string) iter.Seq[argument] {
	return func(yield func(argument) bool) {
		isMeta := func(name string) bool { return path == nil && slices.Contains(metaArguments, name) }
		for name, attr := range b.Attrs {
			if !isMeta(name) && !yield(argument{at, append(slices.Clip(path), name), attr.Expr}) {
				return
			}
		}
		for _, nested := range b.Blocks {
			inner, name, bodies := at, nested.Type, []*source.Block{nested}
			if collection := nested.Attrs["for_each"]; name == "dynamic" && collection != nil && len(nested.Labels) == 1 {
				name, bodies = nested.Labels[0], nested.OfType("content")
				if inner = at.with(name, collection.Expr); nested.Attrs["iterator"] != nil {
					inner = at.with(hcl.ExprAsKeyword(nested.Attrs["iterator"].Expr), collection.Expr)
				}
			}
			for _, body := range bodies {
				for a := range arguments(inner, body, append(slices.Clip(path), name)) {
					if !isMeta(name) && !yield(a) {
						return
					}
				}
			}
		}
	}
}
