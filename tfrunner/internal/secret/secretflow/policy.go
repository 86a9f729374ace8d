package secretflow

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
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
		case r.Variable != "":
			r.Constant = r.Scope.Named(source.Ref{Kind: "variable", Name: r.Variable})
		}
		j.find(r.Constant, r.Part)
		return r.Text == flow.Garbled || !r.Constant.IsWhollyKnown()
	})
}

// find notes the strings and numbers in a part of a value.
func (j *judge) find(value cty.Value, part flow.Part) {
	for ; value.Type().IsObjectType() && value.Type().HasAttribute(part.Name()) && !value.IsNull(); part = part[1:] {
		value = value.GetAttr(part[0])
	}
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
	if kind != "ephemeral" && j.Marks != nil {
		marked, read = j.Marks()[kind+"."+typ]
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

// copyLeaks judges the arguments that a provider may have copied into an attribute, where no state shows their secrets.
func (j *judge) copyLeaks(r flow.Read) bool {
	key := opened{r.Scope.Frame, r.Block, r.Text}
	if r.Block.Type == "resource" && j.Root.Suite == nil || r.IsConfigured() || j.opened[key] {
		return false
	}
	if j.opened == nil {
		j.opened = map[opened]bool{}
	}
	j.opened[key] = true
	return j.leaks(flow.Route{Text: r.Text}.Reads(r.Site, r.Block.Body(source.IsArgument), nil))
}
