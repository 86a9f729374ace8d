// Package secretflow tells whether a diagnostic may quote a secret that cannot be masked.
//
// Masking works on known values. Terraform alone knows the result of sensitive(...), and what a function
// makes of a secret. This package follows a module's references back from the place of a diagnostic, works
// out such values where it can, and otherwise says that they are unknown, so that the text can be withheld.
package secretflow

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
)

// An exposure is the set of the kinds of text that printing a value could show.
type exposure uint8

// The kinds of text.
const (
	fetched  exposure = 1 << iota // what a provider filled in, and does not call secret
	masked                        // secrets that are known
	unmasked                      // secrets that may not be known

	public   exposure = 0                // only what the module and its variables show anyway
	doubtful          = fetched | masked // it may hold secrets or not, but any that it does are known
)

// leaks reports whether masking may miss a secret.
func (e exposure) leaks() bool { return e&unmasked != 0 }

func (e exposure) holdsSecrets() bool { return e&(masked|unmasked) != 0 }

// A tracer follows the references in one configuration.
type tracer struct {
	root *static.Scope
	// hide is given each secret that the tracer works out.
	hide func(secrets ...string)
	// provided gives the exposure of an attribute as its provider fills it in. The kind is
	// "resource", "data" or "ephemeral", and an empty name stands for the whole object.
	provided func(kind, typ, name string) exposure

	traced map[traced]exposure
}

type traced struct {
	scope *static.Scope
	attr  *hcl.Attribute
}

// attribute returns the exposure of a definition. Its block is nil for a local.
func (t *tracer) attribute(scope *static.Scope, block *source.Block, attr *hcl.Attribute) exposure {
	if attr == nil {
		return public
	}
	if t.traced == nil {
		t.traced = map[traced]exposure{}
	}
	key := traced{scope, attr}
	if _, started := t.traced[key]; !started {
		t.traced[key] = public // ends a cycle
		t.traced[key] = t.expression(scope, block, attr.Expr, nil)
	}
	return t.traced[key]
}

// arguments returns the joint exposure of a block's arguments and nested blocks whose names keep accepts.
func (t *tracer) arguments(scope *static.Scope, block *source.Block, keep func(name string) bool) (all exposure) {
	for name, attr := range block.Attrs {
		if keep(name) && name != "depends_on" && name != "count" {
			all |= t.attribute(scope, block, attr)
		}
	}
	for _, nested := range block.Blocks {
		name := nested.Type
		if name == "dynamic" && len(nested.Labels) == 1 {
			name = nested.Labels[0]
		}
		if keep(name) && name != "lifecycle" {
			for attr := range nested.AllAttrs() {
				all |= t.attribute(scope, block, attr)
			}
		}
	}
	return all
}

// reference returns the exposure of what names refer to. It reports false for a
// name that stands for an element of a collection, as each and a for's symbols do.
func (t *tracer) reference(scope *static.Scope, block *source.Block, names []string) (exposure, bool) {
	names = slices.Concat(names, []string{"", "", ""})
	switch names[0] {
	case "path", "terraform", "count":
		return public, true
	case "var":
		return t.variable(scope, names[1]), true
	case "local":
		return t.attribute(scope, nil, scope.Local(names[1])), true
	case "module":
		return t.outputs(scope.Child(names[1]), names[2]), true
	case "data", "ephemeral", "resource":
		return t.object(scope, scope.Block(names[:3]...), names[3]), true
	case "self":
		return t.object(scope, block, names[1]), true
	}
	resource := scope.Block("resource", names[0], names[1])
	return t.object(scope, resource, names[2]), resource != nil
}

func (t *tracer) variable(scope *static.Scope, name string) exposure {
	given := public
	if scope.Parent != nil {
		given = t.attribute(scope.Parent, scope.Call, scope.Call.Attrs[name])
	}
	if !static.IsSecret(scope.Block("variable", name)) {
		return given
	}
	return t.declaredSecret(given, scope.Named("var", name))
}

// outputs returns the exposure of one output of a module, or of all if name is empty.
func (t *tracer) outputs(child *static.Scope, name string) (all exposure) {
	if child == nil {
		return public
	}
	for _, output := range child.OfType("output") {
		value := output.Attrs["value"]
		if value == nil || name != "" && name != output.Labels[0] {
			continue
		}
		e := t.attribute(child, output, value)
		if static.IsSecret(output) {
			e = t.declaredSecret(e, static.Secret(child.Value(value.Expr)))
		}
		all |= e
	}
	return all
}

// object returns the exposure of a resource's attribute. Terraform keeps the marks of the argument of that name.
func (t *tracer) object(scope *static.Scope, block *source.Block, name string) exposure {
	if block == nil || len(block.Labels) != 2 {
		return public
	}
	configured := t.arguments(scope, block, func(argument string) bool {
		copied := block.Labels[0] == "terraform_data" && name == "output" && argument == "input"
		return argument == name || copied || name == "" && argument != "provisioner" && argument != "connection"
	})
	filled := t.provided(block.Type, block.Labels[0], name)
	if configured == masked && block.Attrs[name] != nil { // the provider only hands it back
		filled &^= fetched
	}
	return configured | filled
}
