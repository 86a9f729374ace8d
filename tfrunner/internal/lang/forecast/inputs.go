package forecast

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// inputs is a set of root variables.
type inputs map[string]bool

func (in inputs) sorted() []string { return slices.Sorted(maps.Keys(in)) }

// Inputs returns the root variables that decide whether a site has instances, or whether its condition holds.
func (c *Config) Inputs(site *Site) []string {
	found := inputs{}
	c.addSite(found, site)
	return found.sorted()
}

// InputsOf returns the root variables that some of a site's attributes refer to. An attribute may be nil.
func (c *Config) InputsOf(site *Site, attrs ...*hcl.Attribute) []string {
	found := inputs{}
	c.modules[site.Module].addInputs(found, attrs...)
	return found.sorted()
}

// Arguments is [Config.InputsOf] for all of them.
func (c *Config) Arguments(site *Site) []string {
	return c.InputsOf(site, slices.Collect(site.AllAttrs())...)
}

// addSite adds the inputs of what repeats a site and those around it.
func (c *Config) addSite(found inputs, site *Site) {
	for ; site != nil; site = site.Parent {
		if c.modules[site.Module].addInputs(found, site.Repetition()); site.IsCondition() {
			c.modules[site.Module].addInputs(found, site.Attrs["condition"])
		}
	}
}

// addInputs adds those behind every reference in the attributes, since any may make one fail. Of an object it takes only what repeats it.
func (m *module) addInputs(found inputs, attrs ...*hcl.Attribute) {
	for _, attr := range slices.DeleteFunc(attrs, func(a *hcl.Attribute) bool { return a == nil }) {
		for _, traversal := range attr.Expr.Variables() {
			ref := source.RefOf(traversal)
			if m.inputs[ref.String()] == nil {
				m.inputs[ref.String()] = m.trace(ref, traversal[:len(traversal)-len(ref.Rest)])
			}
			maps.Copy(found, m.inputs[ref.String()])
		}
	}
}

func (m *module) trace(ref source.Ref, traversal hcl.Traversal) inputs {
	found, part := inputs{}, flow.Part{flow.Size}
	if ref.Kind == "variable" || ref.Kind == "local" {
		part = nil
	}
	reads, _ := flow.Route{Influence: flow.Computed}.Reads(flow.Site{Scope: m.scope}, &hclsyntax.ScopeTraversalExpr{Traversal: traversal}, part)
	for _, r := range reads {
		if r.Variable != "" {
			found[r.Variable] = true
		}
	}
	return found
}
