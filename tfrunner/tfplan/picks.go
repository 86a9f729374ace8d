package tfplan

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

func init() { bridge.PicksFrom = (*Plan).picksFrom }

// picksFrom reports whether the block of user takes only some instances of the named block, as
// element(aws_subnet.app[*].id, 0) does. Plan JSON does not show that, so without the sources it is false.
func (p *Plan) picksFrom(user tfaddr.Address, name string) (picks bool) {
	block, err := p.resourceBlock(user)
	if err != nil {
		return false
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
	return picks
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
