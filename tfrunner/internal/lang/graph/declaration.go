package graph

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A declaration is an object as the sources give it.
type declaration struct {
	Object                    // Refs holds those that a plan's JSON is sure to show
	hidden     []string       // the other references
	maybeShown []string       // those in what may be a comment, which count only if the plan shows them
	called     []string       // the provider configurations whose functions it calls
	attrs      hcl.Attributes // for comparing constants
}

// visibility says whether a plan's JSON shows the references in a part of a block.
type visibility bool

const (
	shown  visibility = true
	hidden visibility = false
)

func (d *declaration) add(v visibility, refs []string) {
	if v == shown {
		d.Refs = append(d.Refs, refs...)
	} else {
		d.hidden = append(d.hidden, refs...)
	}
}

// addExpr adds the references of an expression.
func (d *declaration) addExpr(v visibility, expr hcl.Expression, iterators []string) {
	if _, native := expr.(hclsyntax.Expression); native || !d.addJSON(expr, iterators) {
		d.add(v, refsIn(expr.Variables(), iterators))
		d.called = append(d.called, calledProviders(expr)...)
	}
}

// addJSON adds the references in an object or array in JSON syntax, and reports whether expr is one.
// Only the provider knows whether it is a value or a block, which may hold dynamic blocks and comments.
func (d *declaration) addJSON(expr hcl.Expression, iterators []string) bool {
	elements, notArray := hcl.ExprList(expr)
	pairs, notObject := hcl.ExprMap(expr)
	for _, pair := range pairs {
		if key, _ := pair.Key.Value(nil); key.RawEquals(cty.StringVal("//")) {
			d.maybeShown = append(d.maybeShown, refsIn(pair.Value.Variables(), iterators)...)
		} else {
			elements = append(elements, pair.Key, pair.Value)
		}
	}
	for _, element := range elements {
		d.addExpr(hidden, element, iterators)
	}
	return !notArray.HasErrors() || !notObject.HasErrors()
}

// addAddresses adds the references of a list such as depends_on, if it is set.
func (d *declaration) addAddresses(v visibility, list *hcl.Attribute) {
	if list == nil {
		return
	}
	for _, address := range addresses(list.Expr) {
		d.add(v, refsIn(address.Variables(), nil))
	}
}

// addAttrs adds the references in b's own attributes, but for those named.
func (d *declaration) addAttrs(v visibility, b *source.Block, iterators []string, except ...string) {
	for name, attr := range b.Attrs {
		if !slices.Contains(except, name) {
			d.addExpr(v, attr.Expr, iterators)
		}
	}
}

// addNested adds the references in a nested block, at any depth.
func (d *declaration) addNested(v visibility, b *source.Block, iterators []string) {
	if b.Type == "dynamic" && len(b.Labels) == 1 {
		d.addDynamic(b, iterators)
		return
	}
	d.addAttrs(v, b, iterators)
	for _, nested := range b.Blocks {
		if b.Type == "provisioner" && nested.Type == "connection" {
			d.addNested(hidden, nested, iterators)
		} else {
			d.addNested(v, nested, iterators)
		}
	}
}

func (d *declaration) addDynamic(b *source.Block, outer []string) {
	inner := append(slices.Clip(outer), b.Iterator())
	d.addAttrs(hidden, b, outer, "iterator", "labels")
	d.addAttrs(hidden, b, inner, "iterator", "for_each")
	for _, content := range b.Blocks {
		d.addNested(hidden, content, inner)
	}
}

// addTriggers adds the references in a resource's replace_triggered_by.
// Terraform accepts one in an override file, but ignores it.
func (d *declaration) addTriggers(resource *source.Block) {
	for _, lifecycle := range resource.Written()[0].OfType("lifecycle") {
		d.addAddresses(hidden, lifecycle.Attrs["replace_triggered_by"])
	}
}

// addLifecycle adds the other references in a lifecycle block. Those of an action_trigger
// belong to the action, which Terraform orders apart from the resource.
func (d *declaration) addLifecycle(b *source.Block) {
	d.addAttrs(hidden, b, nil, "ignore_changes", "replace_triggered_by")
	for _, nested := range b.Blocks {
		if nested.Type != "action_trigger" {
			d.addNested(hidden, nested, nil)
		}
	}
}
