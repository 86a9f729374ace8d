// Package forecast works out, without Terraform, which blocks a module would plan for an input and which of its
// conditions would reject it. It evaluates variables, locals and pure functions. Whatever comes from a provider is
// unknown, and makes the answer [Maybe].
package forecast

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A Site is a block, as reached by one route of module calls. Its type is resource, data, module, output,
// variable, dynamic, validation or precondition.
type Site struct {
	*source.Block
	Module *source.Tree // that declares it
	Parent *Site        // the site around it, or the call of its module; nil at the top of the root module
	Remote bool         // it is in a module that init installed

	// Name is the address of a top-level block within its module, such as data.aws_vpc.main or var.name.
	// A nested block has that of the top-level block.
	Name string
	// Path holds the types of the blocks that lead from a resource to those that a dynamic block gives.
	Path []string
	// Holder is the block that has a dynamic block directly in it.
	Holder *source.Block
	// Variable is set for a variable block.
	Variable *Variable
}

// Address returns Name as the root module would write it, without keys.
func (s *Site) Address() string {
	for outer := s.Parent; outer != nil; outer = outer.Parent {
		if outer.Type == "module" {
			return outer.Address() + "." + s.Name
		}
	}
	return s.Name
}

// File returns the path of the site's file, relative to the root module.
func (c *Config) File(s *Site) string {
	dir, _ := filepath.Rel(c.Tree.Dir, s.Module.Dir)
	return filepath.Join(dir, filepath.Base(s.DefRange.Filename))
}

// IsCondition reports whether the site is a validation or a precondition.
func (s *Site) IsCondition() bool { return s.Type == "validation" || s.Type == "precondition" }

// repetition returns the site's count or for_each, or nil.
func (s *Site) repetition() *hcl.Attribute { return cmp.Or(s.Attrs["for_each"], s.Attrs["count"]) }

// A Config is a tree of modules, indexed. It is not safe for concurrent use.
type Config struct {
	Tree  *source.Tree
	Sites []*Site // parents first
	// Work counts the expressions that forecasts have evaluated. Unlike a clock, it is the same in every run.
	Work int

	modules map[*source.Tree]*module
	expressions
}

// A module holds what expressions can refer to in one call of a module.
type module struct {
	call   *Site            // nil for the root
	sites  map[string]*Site // the top-level ones, by name
	locals hcl.Attributes
}

// New indexes tree.
func New(tree *source.Tree) *Config {
	c := &Config{Tree: tree, modules: map[*source.Tree]*module{}, expressions: newExpressions()}
	c.addModule(tree, nil, false)
	return c
}

var prefixes = map[string]string{"resource": "", "data": "data.", "module": "module.", "output": "output.", "variable": "var."}

func (c *Config) addModule(tree *source.Tree, call *Site, remote bool) {
	m := &module{call: call, sites: map[string]*Site{}, locals: Locals(tree.Module)}
	c.modules[tree] = m
	for _, block := range tree.Blocks {
		prefix, known := prefixes[block.Type]
		if !known {
			continue
		}
		site := &Site{Block: block, Module: tree, Parent: call, Remote: remote, Name: prefix + strings.Join(block.Labels, ".")}
		m.sites[site.Name], c.Sites = site, append(c.Sites, site)
		c.addNested(site, block, nil)
		if block.Type == "variable" {
			site.Variable = declare(block)
		} else if child := site.callee(); child != nil {
			c.addModule(child, site, remote || !source.IsLocal(block.Literal("source")))
		}
	}
}

// callee returns the module that a module block calls, if it is installed.
func (s *Site) callee() *source.Tree {
	if s.Type != "module" {
		return nil
	}
	return s.Module.Calls[s.Labels[0]]
}

// addNested adds the sites within holder, which path leads to.
func (c *Config) addNested(parent *Site, holder *source.Block, path []string) {
	for _, block := range holder.Blocks {
		site := &Site{Block: block, Module: parent.Module, Parent: parent, Remote: parent.Remote, Name: parent.Name, Holder: holder}
		switch {
		case block.Type == "dynamic" && len(block.Labels) == 1:
			site.Path = append(slices.Clip(path), block.Labels[0])
			c.Sites = append(c.Sites, site)
			for _, content := range block.OfType("content") {
				c.addNested(site, content, site.Path)
			}
		case site.IsCondition() && (holder.Type == "variable" || holder.Type == "lifecycle" || holder.Type == "output"):
			c.Sites = append(c.Sites, site)
		default:
			c.addNested(parent, block, append(slices.Clip(path), block.Type))
		}
	}
}

// Locals returns a module's local values.
func Locals(m *source.Module) hcl.Attributes {
	all := hcl.Attributes{}
	for _, block := range m.OfType("locals") {
		maps.Copy(all, block.Attrs)
	}
	return all
}
