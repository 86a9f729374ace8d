package forecast

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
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

// Inputs returns the root variables that decide whether a site has instances, or whether its condition holds.
func (c *Config) Inputs(site *Site) []string {
	t := c.newTrace()
	t.site(site)
	return slices.Sorted(maps.Keys(t.inputs))
}

// InputsAt returns the root variables that most likely bear on a fault at a line of a file, which is named relative
// to the root module: those that the attribute there refers to, or else the whole block, and those that repeat it.
func (c *Config) InputsAt(file string, line int) []string {
	t := c.newTrace()
	for tree, m := range c.modules {
		if tree.Dir != filepath.Join(c.Tree.Dir, filepath.Dir(file)) {
			continue
		}
		block := blockAt(tree.Module, filepath.Base(file), line)
		attrs := slices.Collect(block.AllAttrs())
		if i := slices.IndexFunc(attrs, func(a *hcl.Attribute) bool { return a.Range.Start.Line <= line && line <= a.Range.End.Line }); i >= 0 {
			attrs = attrs[i : i+1]
		}
		for _, attr := range attrs {
			t.attribute(m, attr)
		}
		t.site(m.call)
	}
	for _, site := range c.Sites {
		at := site.DefRange
		if site.Module.Dir == filepath.Join(c.Tree.Dir, filepath.Dir(file)) && filepath.Base(at.Filename) == filepath.Base(file) &&
			at.Start.Line <= line && line <= lastLine(site.Block) {
			t.site(site)
		}
	}
	return slices.Sorted(maps.Keys(t.inputs))
}

// blockAt returns the top-level block that holds a line, or an empty one.
func blockAt(m *source.Module, file string, line int) *source.Block {
	found := &source.Block{}
	for _, f := range m.Files {
		for _, block := range f.Blocks {
			if f.Name == file && block.DefRange.Start.Line <= line {
				found = block
			}
		}
	}
	return found
}

func lastLine(block *source.Block) int {
	last := block.DefRange.End.Line
	for attr := range block.AllAttrs() {
		last = max(last, attr.Range.End.Line)
	}
	return last
}

// site follows what repeats a site and those around it.
func (t trace) site(site *Site) {
	for ; site != nil; site = site.Parent {
		m := t.config.modules[site.Module]
		t.attribute(m, site.Attrs["count"])
		t.attribute(m, site.Attrs["for_each"])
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
	for _, steps := range t.config.prepare(attr) {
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
