package tfplan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// UsedBy returns the instances of a block that the users are sure to use. The users are instances of one block
// that depends on it in [Plan.Graph], which knows only blocks. An error says why they may use more.
//
// It evaluates the users' arguments, so it needs the sources. Without them it knows only of a block with one instance.
func (p *Plan) UsedBy(block tfaddr.Address, users []*Change) ([]*Change, error) {
	if _, err := p.Graph(); err != nil || len(users) == 0 {
		return nil, err
	}
	user, targets := users[0].Address.Block(), p.remaining(block)
	var at flow.Site
	if p.blocks.sources != nil {
		at, _ = flow.SiteOf(eval.Root(p.blocks.sources), user)
	}
	if at.Block == nil {
		used, others := onlyChoices(targets, users)
		if others {
			return used, fmt.Errorf("%s may use only some instances of its block; give the sources (-dir on the command line)", user)
		}
		return used, nil
	}

	w, declared := newWiring(p, block), at.Block
	isTarget := func(r flow.Read) bool { return r.Block != nil && r.Address() == block }
	var arguments []hclsyntax.Expression
	exact := true
	for _, item := range declared.Body(source.IsArgument).Items {
		if reads, complete := flow.Reads(at, item.ValueExpr, nil); !complete || slices.ContainsFunc(reads, isTarget) {
			arguments, exact = append(arguments, item.ValueExpr), w.prepare(reads) && complete && exact
		}
	}

	var used, sure []*Change // sure are the users that are sure to use some instance
	var doubted bool
	waits := waitsFor(at, block)
	for _, c := range users {
		scope, settled := w.scope(c.Address.Module).Instance(declared, c.Address.Key), exact && !waits
		for _, argument := range arguments {
			value := scope.Value(argument)
			used, settled = append(used, w.usedIn(value)...), settled && value.IsWhollyKnown()
		}
		if settled {
			continue
		}
		reads, complete := flow.Reads(flow.Site{Scope: scope, Block: declared}, declared.Body(source.IsArgument), nil)
		reads = slices.DeleteFunc(reads, func(r flow.Read) bool { return !isTarget(r) })
		doubted = doubted || waits || !complete || len(reads) > 0
		if waits || slices.ContainsFunc(reads, func(r flow.Read) bool { return !r.Conditional }) {
			sure = append(sure, c)
		}
	}
	if !doubted {
		return used, nil
	}
	more, _ := onlyChoices(targets, sure)
	return append(used, more...), fmt.Errorf("%s depends on its block, but on which instances cannot be worked out", user)
}

// onlyChoices returns each target that is the only one which some user could refer to, and whether a user could refer to several.
// Within a module that holds both blocks, an instance of the module refers only to its own objects.
func onlyChoices(targets, users []*Change) (used []*Change, several bool) {
	if len(targets) == 0 || len(users) == 0 {
		return nil, false
	}
	a, b, depth := targets[0].Address.Module.Calls(), users[0].Address.Module.Calls(), 0
	for depth < min(len(a), len(b)) && a[depth].Name == b[depth].Name {
		depth++
	}
	shared := func(c *Change) tfaddr.Module { return tfaddr.ModuleOf(c.Address.Module.Calls()[:depth]...) }
	choices := map[tfaddr.Module][]*Change{}
	for _, c := range targets {
		choices[shared(c)] = append(choices[shared(c)], c)
	}
	for _, c := range users {
		if within := choices[shared(c)]; len(within) == 1 {
			used = append(used, within[0])
		} else if len(within) > 1 {
			several = true
		}
	}
	return used, several
}

// waitsFor reports whether the block at a site, or a module call above it, depends on a block other than through an argument.
func waitsFor(at flow.Site, block tfaddr.Address) bool {
	others := &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{at.Block.Body(func(name string) bool { return !source.IsArgument(name) })}}
	for attr := range at.Block.AllAttrs() {
		if attr.Name != "depends_on" && attr.Name != "replace_triggered_by" {
			continue
		}
		addresses, _ := hcl.ExprList(attr.Expr)
		for _, address := range addresses {
			traversal, _ := hcl.AbsTraversalForExpr(address)
			if strings.HasPrefix(block.String()+".", at.Scope.Prefix()+source.RefOf(traversal).String()+".") {
				return true
			}
			others.Exprs = append(others.Exprs, source.Native(address))
		}
	}
	reads, _ := flow.Reads(at, others, nil)
	return slices.ContainsFunc(reads, func(r flow.Read) bool { return r.Block != nil && r.Address() == block }) ||
		at.Scope.Parent != nil && waitsFor(flow.Site{Scope: at.Scope.Parent, Block: at.Scope.Call}, block)
}
