package forecast

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// A trace follows references back to the root module's variables.
type trace struct {
	config *Config
	seen   map[traced]bool
	inputs map[string]bool
}

type traced struct {
	*module
	*hcl.Attribute
}

func (c *Config) newTrace() trace { return trace{c, map[traced]bool{}, map[string]bool{}} }

func (t trace) result() []string { return slices.Sorted(maps.Keys(t.inputs)) }

// Inputs returns the root variables that decide whether a site has instances, or whether its condition holds.
func (c *Config) Inputs(site *Site) []string {
	t := c.newTrace()
	t.site(site)
	return t.result()
}

// Arguments returns the root variables that the arguments of a site refer to.
func (c *Config) Arguments(site *Site) []string {
	t := c.newTrace()
	for attr := range site.AllAttrs() {
		t.attribute(c.modules[site.Module], attr)
	}
	return t.result()
}

// site follows what repeats a site and those around it.
func (t trace) site(site *Site) {
	for ; site != nil; site = site.Parent {
		m := t.config.modules[site.Module]
		t.attribute(m, site.repetition())
		if site.IsCondition() {
			t.attribute(m, site.Attrs["condition"])
		}
	}
}

func (t trace) attribute(m *module, attr *hcl.Attribute) {
	if attr == nil || t.seen[traced{m, attr}] {
		return
	}
	t.seen[traced{m, attr}] = true
	for _, steps := range t.config.prepare(attr.Expr) {
		switch {
		case steps[0] == "local":
			t.attribute(m, m.locals[steps[1]])
		case steps[0] != "var":
			t.site(m.sites[Referent(steps)])
		case m.call == nil:
			t.inputs[steps[1]] = true
		default:
			t.attribute(t.config.modules[m.call.Module], m.call.Attrs[steps[1]])
		}
	}
}
