package forecast

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A Place is a line that Terraform has complained of, in each call of its module.
type Place struct {
	// Inputs holds the root variables that most likely bear on the line: those that the attribute there refers
	// to, or else the whole block, and those that repeat it.
	Inputs []string

	// BlockInputs holds those of the whole block too.
	BlockInputs []string
	// Attribute is the range of the attribute that holds the line, if one does.
	Attribute hcl.Range

	spots []spot
	needs []*Site // in each call, the site without an instance of which the line is not read; nil if it always is
	line  int     // 0 for the whole attribute
}

// A spot is an attribute, and the site whose instances evaluate it.
type spot struct {
	attr *hcl.Attribute
	site *Site
}

// Site returns the site that must have an instance for the place to be evaluated, or nil.
func (p Place) Site() *Site {
	if len(p.spots) == 0 {
		return nil
	}
	return p.spots[0].site
}

// PlaceAt finds a line of a file, which is named relative to the root module.
func (c *Config) PlaceAt(file string, line int) Place {
	p := Place{line: line}
	near, wider := inputs{}, inputs{}
	for _, place := range c.Tree.At(file, hcl.Pos{Line: line}) {
		m := c.modules[place.Tree]
		if m == nil {
			continue
		}
		around := m.call
		for _, site := range c.Sites { // the innermost is the last
			if site.Module == place.Tree && holds(site.Block, filepath.Base(file), line) {
				around = site
				m.addInputs(wider, slices.Collect(site.AllAttrs())...)
			}
		}
		c.addSite(near, around)
		attr := append(place.Attrs, nil)[0]
		if p.needs = append(p.needs, m.neededFor(attr, around)); attr != nil {
			m.addInputs(near, attr)
			p.Attribute, p.spots = attr.Range, append(p.spots, m.spotOf(attr, around)...)
		} else {
			maps.Copy(near, wider)
		}
	}
	maps.Copy(wider, near)
	p.Inputs, p.BlockInputs = near.sorted(), wider.sorted()
	return p
}

// neededFor returns the top-level block around a site, or the call of its module if attr is what repeats that block.
func (m *module) neededFor(attr *hcl.Attribute, around *Site) *Site {
	for around != m.call && around.Parent != m.call {
		around = around.Parent
	}
	if around != m.call && attr != nil && attr == around.Repetition() {
		return m.call
	}
	return around
}

// spotOf returns the spot of an attribute that stands directly in a site, or else is a local value.
// An argument of a module call has none, since the instances of a call see only the module that it calls.
func (m *module) spotOf(attr *hcl.Attribute, around *Site) []spot {
	switch {
	case around != nil && attr == around.Repetition():
		return []spot{{attr, around.Parent}}
	case around != m.call && around.Type == "module":
		return nil
	}
	return []spot{{attr, around}}
}

// Risks returns a place for each attribute that depends on the root variables and does more than pass one on.
func (c *Config) Risks() (places []Place) {
	add := func(m *module, attrs hcl.Attributes, around *Site) {
		for _, name := range slices.Sorted(maps.Keys(attrs)) {
			attr := attrs[name]
			plain, isReference := attr.Expr.(*hclsyntax.ScopeTraversalExpr)
			if len(attr.Expr.Variables()) == 0 || isReference && len(plain.Traversal) < 3 || name == "error_message" || name == "type" {
				continue
			}
			found := inputs{}
			c.addSite(found, around)
			m.addInputs(found, attr)
			if p := (Place{Inputs: found.sorted(), Attribute: attr.Range, spots: m.spotOf(attr, around)}); len(p.Inputs) > 0 && len(p.spots) > 0 {
				places = append(places, p)
			}
		}
	}
	for tree := range c.Tree.All() {
		if m := c.modules[tree]; m != nil {
			add(m, tree.Locals, m.call)
		}
	}
	for _, site := range c.Sites {
		for todo := []*source.Block{site.Block}; len(todo) > 0; todo = todo[1:] {
			add(c.modules[site.Module], todo[0].Attrs, site)
			todo = append(todo, slices.DeleteFunc(slices.Clone(todo[0].Blocks), func(b *source.Block) bool {
				return b.Type == "dynamic" || b.Type == "lifecycle" || b.Type == "validation" || b.Type == "precondition"
			})...)
		}
	}
	return places
}

var validationRule = regexp.MustCompile(`checked\s+by\s+the\s+validation\s+rule\s+at\s+(.+?):(\d+),`)

// ValidationIn returns the file and line of the validation block that a diagnostic's detail names, if it names one.
func ValidationIn(detail string) (file string, line int, found bool) {
	match := validationRule.FindStringSubmatch(detail)
	if match == nil {
		return "", 0, false
	}
	line, err := strconv.Atoi(match[2])
	return match[1], line, err == nil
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

// Skips reports whether the block around a place is sure to have no instance.
func (f *Forecast) Skips(p Place) bool {
	return len(p.needs) > 0 && !slices.ContainsFunc(p.needs, func(site *Site) bool { return f.Reaches(site) != No })
}

// Passes reports whether the expression at a place is sure to give a value.
func (f *Forecast) Passes(p Place) bool {
	return len(p.spots) > 0 && !slices.ContainsFunc(p.spots, func(s spot) bool {
		return slices.ContainsFunc(f.instancesOf(s.site), func(in *eval.Scope) bool { return !in.Value(s.attr.Expr).IsWhollyKnown() })
	})
}

// Fails reports whether the expression at a place is sure to fail.
func (f *Forecast) Fails(p Place) bool {
	return slices.ContainsFunc(p.spots, func(s spot) bool {
		return slices.ContainsFunc(f.instancesOf(s.site), func(in *eval.Scope) bool {
			_, diags := in.Try(s.attr.Expr)
			return !in.Maybe && slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool {
				return p.line == 0 || d.Subject != nil && d.Subject.Start.Line == p.line
			})
		})
	})
}
