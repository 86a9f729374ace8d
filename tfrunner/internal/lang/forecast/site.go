// Package forecast works out, without Terraform, which blocks a module would plan for an input and which of its
// conditions would reject it. It evaluates variables, locals and pure functions. Whatever comes from a provider is
// unknown, and makes the answer [Maybe].
package forecast

import (
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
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
	Variable *source.Variable
}

// Address returns Name as the root module would write it, without keys.
func (s *Site) Address() string { return s.Module.Prefix() + s.Name }

// File returns the path of the site's file, relative to the root module.
func (c *Config) File(s *Site) string {
	dir, _ := filepath.Rel(c.Tree.Dir, s.Module.Dir)
	return filepath.Join(dir, filepath.Base(s.DefRange.Filename))
}

// IsCondition reports whether the site is a validation or a precondition.
func (s *Site) IsCondition() bool { return s.Type == "validation" || s.Type == "precondition" }

// A Config is a tree of modules, indexed. It is not safe for concurrent use.
type Config struct {
	Tree  *source.Tree
	Sites []*Site // parents first
	*eval.Evaluator

	modules map[*source.Tree]*module
}

// A module is one call of a module, whatever the input.
type module struct {
	call   *Site // nil for the root
	scope  *eval.Scope
	inputs map[string]inputs // by reference, once asked for
}

// New indexes tree.
func New(tree *source.Tree) *Config {
	c := &Config{Tree: tree, Evaluator: eval.New(tree), modules: map[*source.Tree]*module{}}
	c.Longest = 256 // a search makes thousands of forecasts
	c.addModule(eval.Root(tree), nil, false)
	return c
}

func (c *Config) addModule(scope *eval.Scope, call *Site, remote bool) {
	c.modules[scope.Tree] = &module{call, scope, map[string]inputs{}}
	for _, block := range scope.Blocks {
		if !slices.Contains([]string{"resource", "data", "module", "output", "variable"}, block.Type) {
			continue
		}
		site := &Site{Block: block, Module: scope.Tree, Parent: call, Remote: remote, Name: block.Ref().String()}
		c.Sites = append(c.Sites, site)
		c.addNested(site, block, nil)
		if block.Type == "variable" {
			site.Variable = c.Variable(block)
		} else if site.callee() != nil {
			c.addModule(scope.Child(block.Labels[0]), site, remote || !source.IsLocal(block.Literal("source")))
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
