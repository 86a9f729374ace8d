package secretflow

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// A judge decides on one diagnostic.
type judge struct {
	Screen
	stored func(address, argument string) bool

	found  []string // the secrets that make it safe, once they are hidden
	opened map[opened]bool
}

// opened is an object whose arguments have been judged.
type opened struct {
	*eval.Frame
	*source.Block
	flow.Text
}

// leaks reports whether a value that has these sources may show a secret that masking would miss.
func (j *judge) leaks(reads []flow.Read, complete bool) bool {
	return !complete || slices.ContainsFunc(reads, func(r flow.Read) bool {
		switch {
		case r.Text == flow.Concealed:
			return false
		case r.Block != nil:
			return j.attributeLeaks(r) || j.copyLeaks(r)
		case r.Secret:
			return r.Text == flow.Garbled || slices.Contains(r.Part, flow.Keys)
		case !r.Sensitive:
			return false
		}
		secret := valueOf(r)
		j.find(secret)
		return r.Text == flow.Garbled || !secret.IsWhollyKnown()
	})
}

// valueOf returns that of a constant or a root variable, or as little around the part that is read as can be told.
func valueOf(r flow.Read) cty.Value {
	value := r.Constant
	if r.Variable != "" {
		value = r.Scope.Named(source.Ref{Kind: "variable", Name: r.Variable})
	}
	for part := r.Part; part.Name() != ""; part = part[1:] {
		member, diags := hcl.GetAttr(value, part[0], nil)
		if diags.HasErrors() {
			break
		}
		value = member
	}
	return value
}

// find notes the strings and numbers in a value.
func (j *judge) find(value cty.Value) {
	j.found = append(j.found, eval.Strings(value)...)
	for _, v := range cty.DeepValues(value) {
		if v.Type() == cty.Number && v.IsKnown() && !v.IsNull() {
			j.found = append(j.found, v.AsBigFloat().Text('g', 40))
		}
	}
}

// attributeLeaks judges what a provider has filled in.
func (j *judge) attributeLeaks(r flow.Read) bool {
	kind, typ, name := r.Block.Type, r.Block.Labels[0], r.Part.Name()
	declared := r.Sensitive && !r.IsConfigured() // so it is a secret whatever the provider calls it
	if typ == "terraform_data" || j.Proxied && r.Text != flow.Garbled && !declared {
		return declared
	}
	var marked []string
	var read bool
	if kind != "ephemeral" && j.Schemas != nil {
		of := j.Schemas()[kind+"."+typ]
		marked, read = schema.Sensitive(of), of != nil
	}
	switch {
	case read && !slices.Contains(marked, name) && (name != "" || len(marked) == 0):
		return declared
	case r.Text == flow.Garbled, declared && kind != "ephemeral" && !slices.Contains(marked, name):
		return true
	case read && kind == "resource" && j.State != nil:
		j.found = append(j.found, j.State.Strings(typ, marked)...) // older engines do not mark these in the state
		return false
	}
	return !j.Proxied
}

// copyLeaks judges the arguments that a provider may have copied into an attribute. The state shows those of a
// resource, so their copies are masked unless the module changes them.
func (j *judge) copyLeaks(r flow.Read) bool {
	key := opened{r.Scope.Frame, r.Block, r.Text}
	masked := r.Block.Type == "resource" && j.Root.Suite == nil && r.Text != flow.Garbled
	if masked || r.IsConfigured() || r.Block.Labels[0] == "terraform_data" || j.opened[key] {
		return false
	}
	if j.opened == nil {
		j.opened = map[opened]bool{}
	}
	j.opened[key] = true
	return j.leaks(flow.Route{Text: r.Text}.Reads(r.Site, r.Block.Body(source.IsArgument), nil))
}
