package tfplan

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// This file tells how a block uses the instances of another, which Terraform's dependencies do not.

func init() { bridge.PicksFrom, bridge.VariesByKey = (*Plan).picksFrom, (*Plan).variesByKey }

// variesByKey reports whether the instances of user's block may be given different values. That takes each or count.index,
// in the block or in one of the module calls that lead to it from the given depth on.
func (p *Plan) variesByKey(user tfaddr.Address, depth int) bool {
	references := slices.Concat(p.References(user)...)
	if block, err := p.resourceBlock(user); err == nil { // for its dynamic blocks, which plan JSON omits
		for attr := range block.AllAttrs() {
			for _, reference := range attr.Expr.Variables() {
				references = append(references, reference.RootName()+".")
			}
		}
	}
	module := &p.config().root
	for i, call := range user.Module.Calls() {
		declared := module.ModuleCalls[call.Name]
		if i >= depth {
			for _, argument := range declared.Expressions {
				references = append(references, argument.References...)
			}
		}
		if module = declared.Module; module == nil {
			break
		}
	}
	return slices.ContainsFunc(references, func(r string) bool { return strings.HasPrefix(r, "each.") || strings.HasPrefix(r, "count.") })
}

// picksFrom reports whether the block of user takes only some instances of the named block, as
// element(aws_subnet.app[*].id, 0) does. Plan JSON does not show that, so it can tell only with the sources.
func (p *Plan) picksFrom(user tfaddr.Address, name string) (picks, canTell bool) {
	block, err := p.resourceBlock(user)
	if err != nil {
		return false, false
	}
	isNamed := func(reference hcl.Traversal) bool {
		return strings.HasPrefix(strings.Join(static.Names(reference), ".")+".", name+".")
	}
	for attr := range block.AllAttrs() {
		for _, expr := range static.Native(attr.Expr) {
			_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
				if from := pickedFrom(node); from != nil && slices.ContainsFunc(from.Variables(), isNamed) {
					picks = true
				}
				return nil
			})
		}
	}
	return picks, true
}

// pickedFrom returns the collection that an expression takes only a part of, or nil.
func pickedFrom(node hclsyntax.Node) hclsyntax.Expression {
	switch e := node.(type) {
	case *hclsyntax.FunctionCallExpr:
		if len(e.Args) > 0 && slices.Contains([]string{"element", "lookup", "slice"}, e.Name) {
			return e.Args[0]
		}
	case *hclsyntax.IndexExpr:
		return e.Collection
	case *hclsyntax.RelativeTraversalExpr:
		return e.Source
	case *hclsyntax.ForExpr:
		if e.CondExpr != nil {
			return e.CollExpr
		}
	}
	return nil
}
