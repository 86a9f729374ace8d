package tfplan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/graph"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Lifecycle holds the rules in a resource's lifecycle block, with override files applied.
type Lifecycle struct {
	CreateBeforeDestroy bool
	PreventDestroy      bool
	IgnoreChanges       []tfaddr.Path // "all" is the empty path
}

// Ignores reports whether ignore_changes covers the whole of the value at path.
func (l Lifecycle) Ignores(path tfaddr.Path) bool {
	return slices.ContainsFunc(l.IgnoreChanges, func(ignored tfaddr.Path) bool {
		return len(ignored) <= len(path) && slices.Equal(ignored, path[:len(ignored)])
	})
}

// Lifecycle returns the rules of the resource block that an address belongs to.
// Plan JSON omits them, so it needs the sources, as a complete [Plan.Graph] does.
func (p *Plan) Lifecycle(a tfaddr.Address) (Lifecycle, error) {
	resource, err := p.resourceBlock(a)
	if err != nil {
		return Lifecycle{}, err
	}
	rules := append(resource.OfType("lifecycle"), new(source.Block))[0]
	var l Lifecycle
	if list := rules.Attrs["ignore_changes"]; list != nil {
		l.IgnoreChanges = graph.IgnoredPaths(list.Expr)
	}
	for name, flag := range map[string]*bool{"create_before_destroy": &l.CreateBeforeDestroy, "prevent_destroy": &l.PreventDestroy} {
		value := rules.Literal(name)
		if rules.Attrs[name] != nil && value == "" {
			return Lifecycle{}, fmt.Errorf("cannot tell the value of %s, which is not a constant", name)
		}
		*flag = value == "true"
	}
	return l, nil
}

// resourceBlock returns the source of the block that an address belongs to.
func (p *Plan) resourceBlock(a tfaddr.Address) (*source.Block, error) {
	if _, err := p.Graph(); err != nil { // which holds the sources against the plan
		return nil, err
	}
	tree := p.blocks.sources
	if tree == nil {
		return nil, errors.New("plan JSON omits lifecycle rules; give the sources (-dir on the command line)")
	}
	for _, call := range a.Module.Calls() {
		child, declared := tree.Calls[call.Name]
		if !declared {
			return nil, errNoReresourceBlock
		}
		if tree = child; tree == nil {
			return nil, errors.New("plan JSON omits lifecycle rules; install the module with `terraform init`")
		}
	}
	block := tree.Resolve(source.Ref{Kind: "resource", Name: a.Type + "." + a.Name})
	if block == nil || a.Mode != tfaddr.Managed {
		return nil, errNoReresourceBlock
	}
	return block, nil
}

var errNoReresourceBlock = errors.New("has no resource block, so no lifecycle rules")
