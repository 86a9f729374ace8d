package mockset

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
)

// resolve follows a reference, given as its steps and then those that are selected from it.
func (t *tracer) resolve(at site, steps selection, how influence) {
	root, rest := steps[0], steps[1:]
	switch it, isIterator := at.iterators[root]; {
	case isIterator:
		t.iterate(it, rest.under(it.part...), how)
	case root == "each" && at.block != nil && at.block.Attrs["for_each"] != nil:
		t.iterate(iterator{at: at, collection: at.block.Attrs["for_each"].Expr}, rest, how)
	case root == "self" && at.block != nil && len(at.block.Labels) == 2:
		t.read(at, rest, how)
	case len(rest) == 0:
	case root == "local":
		t.attribute(site{scope: at.scope}, at.scope.Local(rest[0]), rest[1:], how)
	case root == "var" && at.scope.Parent != nil:
		t.attribute(site{scope: at.scope.Parent, block: at.scope.Call}, at.scope.Call.Attrs[rest[0]], rest[1:], how)
	case root == "module":
		if child := at.scope.Child(rest[0]); child != nil {
			t.outputs(child, t.instance(site{scope: at.scope, block: child.Call}, rest[1:], how), how)
		}
	default:
		if root != "data" && root != "ephemeral" {
			steps = steps.under("resource")
		}
		if block := at.scope.Block(steps[:min(3, len(steps))]...); block != nil {
			object := site{scope: at.scope, block: block}
			t.read(object, t.instance(object, steps[3:], how), how)
		}
	}
}

// iterate follows a part of the object that holds an iterator's key and value.
func (t *tracer) iterate(it iterator, part selection, how influence) {
	if !part.startsWith("value") {
		t.enter(it.at, it.collection, selection{itsKeys}, how.amongOthers())
	}
	if !part.startsWith("key") {
		t.enter(it.at, it.collection, part.rest().under(anyKey), how.amongOthers())
	}
}

func (t *tracer) attribute(at site, attr *hcl.Attribute, part selection, how influence) {
	if attr != nil {
		t.enter(at, attr.Expr, part, how)
	}
}

// repetition follows what decides the instances of a block.
func (t *tracer) repetition(at site) {
	t.attribute(at, at.block.Attrs["count"], nil, computed)
	t.attribute(at, at.block.Attrs["for_each"], selection{itsSize}, compared)
}

// instance turns a part of a block's value into a part of one instance.
func (t *tracer) instance(at site, part selection, how influence) selection {
	repeated := at.block.Attrs["count"] != nil || at.block.Attrs["for_each"] != nil
	if how != copied || len(part) == 0 { // it may matter whether the instance exists
		t.repetition(at)
	}
	switch {
	case part.startsWith(itsKeys):
		t.attribute(at, at.block.Attrs["for_each"], part, how.amongOthers())
	case part.startsWith(anyIndex):
		return part.withoutIndexes()
	case repeated && !part.startsWith(itsSize):
		return part.rest().withoutIndexes()
	}
	return part
}

func (t *tracer) outputs(child *static.Scope, part selection, how influence) {
	for _, output := range child.OfType("output") {
		if part.startsWith(output.Labels[0]) {
			t.attribute(site{scope: child}, output.Attrs["value"], part.rest(), how)
		} else if len(part) == 0 || part.startsWith(anyKey) {
			t.attribute(site{scope: child}, output.Attrs["value"], part.rest(), how.amongOthers())
		}
	}
}

// echoes gives, for attributes that hold the value of an argument, that argument.
var echoes = map[string]string{"tags_all": "tags", "output": "input", "effective_labels": "labels", "terraform_labels": "labels"}

// documents lists the attributes in which a data source, such as aws_iam_policy_document, renders its arguments.
var documents = []string{"json", "minified_json", "policy_data"}

// read notes a part of an instance of the block at a site, and follows the arguments that it holds.
func (t *tracer) read(at site, part selection, how influence) {
	if len(part) == 0 {
		how = how.amongOthers()
	}
	t.inputs = append(t.inputs, input{blockAddress(at.scope, at.block), part, how})
	if len(part) > 0 && echoes[part[0]] != "" {
		t.attribute(at, at.block.Attrs[echoes[part[0]]], part.rest(), how)
	}
	for a := range arguments(site{scope: at.scope, block: at.block}, at.block, nil) {
		if rest, within := part.within(a.path); within && len(a.path) == 1 && len(part) > 0 {
			t.enter(a.site, a.expr, rest, how)
		} else if within || rendersArguments(at.block) && part.startsWith(documents...) {
			t.enter(a.site, a.expr, rest, how.amongOthers())
		}
	}
}

func rendersArguments(b *source.Block) bool {
	return strings.HasSuffix(b.Labels[0], "_document") || b.Labels[0] == "google_iam_policy"
}
