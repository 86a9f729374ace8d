package forecast

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// A Place is a line that Terraform has complained of, in each call of its module.
type Place struct {
	// Inputs holds the root variables that most likely bear on the line: those that the attribute there refers
	// to, or else the whole block, and those that repeat it.
	Inputs []string

	spots []spot
}

// A spot is an attribute, and the site whose instances evaluate it.
type spot struct {
	attr *hcl.Attribute
	site *Site
}

// PlaceAt finds a line of a file, which is named relative to the root module.
func (c *Config) PlaceAt(file string, line int) Place {
	var p Place
	t := c.newTrace()
	dir, name := filepath.Join(c.Tree.Dir, filepath.Dir(file)), filepath.Base(file)
	for tree, m := range c.modules {
		if tree.Dir != dir {
			continue
		}
		around := m.call
		for _, site := range c.Sites { // the innermost is the last
			if site.Module == tree && holds(site.Block, name, line) {
				around = site
			}
		}
		attr := attributeAt(tree.Module, name, line)
		if t.site(around); attr == nil && around != m.call {
			for attr := range around.AllAttrs() {
				t.attribute(m, attr)
			}
		}
		if t.attribute(m, attr); attr == nil || around != m.call && around.Type == "module" {
			continue // the instances of a module block see only the module that it calls
		}
		if around != nil && attr == around.repetition() {
			around = around.Parent
		}
		p.spots = append(p.spots, spot{attr, around})
	}
	p.Inputs = t.result()
	return p
}

func holds(block *source.Block, file string, line int) bool {
	if filepath.Base(block.DefRange.Filename) != file || line < block.DefRange.Start.Line {
		return false
	}
	for attr := range block.AllAttrs() {
		if line <= attr.Range.End.Line && attr.Range.Filename == block.DefRange.Filename {
			return true
		}
	}
	return line == block.DefRange.Start.Line
}

func attributeAt(m *source.Module, file string, line int) (found *hcl.Attribute) {
	for _, block := range m.Blocks {
		for attr := range block.AllAttrs() {
			at := attr.Range
			if at.Start.Line <= line && line <= at.End.Line && filepath.Base(at.Filename) == file && (found == nil || at.Start.Byte < found.Range.Start.Byte) {
				found = attr
			}
		}
	}
	return found
}

// Fails reports whether the expression at a place is sure to fail.
func (f *Forecast) Fails(p Place) bool {
	return slices.ContainsFunc(p.spots, func(s spot) bool {
		return slices.ContainsFunc(f.instancesOf(s.site), func(in instance) bool {
			_, ok := in.try(s.attr.Expr)
			return !ok && in.certain == Yes
		})
	})
}
