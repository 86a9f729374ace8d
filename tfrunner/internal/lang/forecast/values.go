package forecast

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Values returns the value of one of a site's attributes in each instance that evaluates it. It is unknown where it fails.
func (f *Forecast) Values(site *Site, attr *hcl.Attribute) (all []cty.Value) {
	if attr == site.repetition() || site.Type == "module" {
		site = site.Parent
	}
	for _, in := range f.instancesOf(site) {
		all = append(all, in.evaluate(attr))
	}
	return all
}

// InputsOf returns the root variables that one of a site's attributes refers to.
func (c *Config) InputsOf(site *Site, attr *hcl.Attribute) []string {
	t := c.newTrace()
	t.attribute(c.modules[site.Module], attr)
	return t.result()
}
