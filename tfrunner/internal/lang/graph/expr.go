package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// refsIn returns what the traversals refer to, apart from the iterators of dynamic blocks.
func refsIn(traversals []hcl.Traversal, iterators []string) []string {
	var refs []string
	for _, traversal := range traversals {
		if ref := Ref(traversalText(traversal)); ref != "" && !slices.Contains(iterators, traversal.RootName()) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// traversalText writes a traversal with each key as [0]. No key matters to a graph of blocks.
func traversalText(traversal hcl.Traversal) string {
	var text strings.Builder
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			text.WriteString(step.Name)
		case hcl.TraverseAttr:
			text.WriteString("." + step.Name)
		default:
			text.WriteString("[0]")
		}
	}
	return text.String()
}

// calledProviders returns a name such as "aws.west" for each call such as provider::aws::west::arn_parse().
func calledProviders(expr hcl.Expression) (names []string) {
	for call := range source.Calls(source.Native(expr)) {
		if parts := strings.Split(call.Name, "::"); parts[0] == "provider" && len(parts) > 2 {
			names = append(names, strings.Join(parts[1:len(parts)-1], "."))
		}
	}
	return names
}

// unquoted returns the expression inside a string, which is how JSON and Terraform 0.11
// write an address. Any other expression is returned as it is.
func unquoted(expr hcl.Expression) hcl.Expression {
	value, diags := expr.Value(nil)
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return expr
	}
	inner, diags := hclsyntax.ParseExpression([]byte(value.AsString()), "", hcl.InitialPos)
	if diags.HasErrors() {
		return expr
	}
	return inner
}

// addresses returns the elements of a list such as depends_on.
func addresses(list hcl.Expression) []hcl.Expression {
	elements, _ := hcl.ExprList(list)
	for i, element := range elements {
		elements[i] = unquoted(element)
	}
	return elements
}

// withoutKeys returns an address such as module.net[each.key].aws_vpc.main without its keys, and what those use.
func withoutKeys(expr hcl.Expression) (address string, keys []hcl.Traversal) {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return strings.ReplaceAll(traversalText(expr.Traversal), "[0]", ""), nil
	case *hclsyntax.RelativeTraversalExpr:
		address, keys = withoutKeys(expr.Source)
		return address + strings.ReplaceAll(traversalText(expr.Traversal), "[0]", ""), keys
	case *hclsyntax.IndexExpr:
		address, keys = withoutKeys(expr.Collection)
		return address, append(keys, expr.Key.Variables()...)
	case *hclsyntax.ObjectConsKeyExpr:
		return withoutKeys(expr.Wrapped)
	default:
		return "", nil
	}
}
