package vars

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// A declaration is a variable block, with its overrides applied.
type declaration struct {
	name, description string
	at                Origin

	typ       cty.Type
	optionals *typeexpr.Defaults // the defaults in optional(); nil if there are none
	literal   bool               // whether text is taken as it is, rather than parsed as HCL

	fallback *setting // the default, converted; nil if the variable is required

	nullable, sensitive, ephemeral bool
	invalid                        bool // a problem has been reported, so no value can be worked out
}

func (d *declaration) secret() bool { return d.sensitive || d.ephemeral }

// declare reads a variable block and then each of its overrides.
func (r *resolver) declare(block *source.Block) *declaration {
	d := &declaration{
		name: block.Labels[0], at: r.placeOf(block.DefRange), description: block.Literal("description"),
		typ: cty.DynamicPseudoType, literal: true, nullable: true,
	}
	before := len(r.errors)
	r.checkNames(d, block)
	d.sensitive = r.boolean(d, block.Attrs["sensitive"], false)
	d.ephemeral = r.boolean(d, block.Attrs["ephemeral"], false)

	for i, layer := range block.Written() {
		r.applyLayer(d, layer, i == 0)
	}
	d.invalid = len(r.errors) > before
	return d
}

// checkNames finds a name that Terraform reserves, and a misspelt argument, which could
// be "sensitive". An argument that is like no other may belong to a newer Terraform.
func (r *resolver) checkNames(d *declaration, block *source.Block) {
	reserved := []string{"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider", "_"}
	if !hclsyntax.ValidIdentifier(d.name) || slices.Contains(reserved, d.name) {
		r.fail(Problem{Variable: d.name, Origin: d.at, Summary: "Invalid variable name", Detail: "it is reserved, or is not an identifier"})
	}
	known := []string{"type", "default", "description", "nullable", "sensitive", "ephemeral", "validation", "deprecated", "const"}
	for _, name := range slices.Sorted(maps.Keys(block.Attrs)) {
		if slices.Contains(known, name) {
			continue
		}
		if hint := suggest.Hint(name, known); hint != "" {
			r.fail(Problem{Variable: d.name, Origin: r.placeOf(block.Attrs[name].NameRange), Summary: "Unsupported argument",
				Detail: fmt.Sprintf("a variable has no %q%s", name, hint)})
		}
	}
}

func (r *resolver) boolean(d *declaration, attr *hcl.Attribute, unset bool) bool {
	if attr == nil {
		return unset
	}
	given, _ := attr.Expr.Value(nil)
	value, report := conform(given, cty.Bool, nil, false)
	if len(report.faults) > 0 || value.IsNull() || !value.IsKnown() {
		r.fail(Problem{Variable: d.name, Origin: r.placeOf(attr.NameRange), Summary: "Unsuitable value type", Detail: attr.Name + " must be true or false"})
		return true
	}
	return value.True()
}

// applyLayer takes the type, the default and nullable from the base block or an override.
func (r *resolver) applyLayer(d *declaration, layer *source.Block, base bool) {
	typ, optionals := cty.DynamicPseudoType, (*typeexpr.Defaults)(nil)
	if attr := layer.Attrs["type"]; attr != nil {
		var diags hcl.Diagnostics
		if typ, optionals, diags = source.ParseType(attr.Expr); diags.HasErrors() {
			r.fail(problemsOf(diags, r.placeOf(attr.NameRange), d.name)...)
			return
		}
		d.typ, d.literal = typ, typ.IsPrimitiveType()
	}
	if base {
		d.optionals = optionals // Terraform keeps these even when an override replaces the type
	}

	if attr := layer.Attrs["default"]; attr != nil {
		s := setting{origin: r.placeOf(attr.NameRange)}
		s.origin.Layer = FromDefault
		s.value, s.faults = attr.Expr.Value(nil)
		s.checkRange()
		r.setDefault(d, s, typ, optionals)
	}
	if !base && d.fallback != nil {
		r.setDefault(d, *d.fallback, d.typ, nil)
	}

	d.nullable = r.boolean(d, layer.Attrs["nullable"], d.nullable)
	if d.fallback != nil && !d.nullable && d.fallback.value.IsNull() {
		r.fail(Problem{Variable: d.name, Origin: d.fallback.origin, Summary: invalidDefault, Detail: "it is null, but nullable is false"})
		d.fallback = nil
	}
}

func (r *resolver) setDefault(d *declaration, s setting, typ cty.Type, optionals *typeexpr.Defaults) {
	d.fallback = nil
	if value, ok := r.convert(d, s, typ, optionals); ok {
		d.fallback = &setting{origin: s.origin, value: value}
	}
}

func (r *resolver) placeOf(at hcl.Range) Origin {
	return Origin{File: r.moduleFile(at.Filename), Line: at.Start.Line}
}
