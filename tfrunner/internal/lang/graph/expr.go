package graph

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// refsIn returns what the traversals refer to, as [Ref] names it, apart from the iterators of dynamic blocks.
func refsIn(traversals []hcl.Traversal, iterators []string) []string {
	var refs []string
	for _, traversal := range traversals {
		ref := source.RefOf(traversal)
		if ref.Name == "" || slices.Contains(iterators, traversal.RootName()) {
			continue
		}
		if output := ref.Member(); ref.Kind == "module" && output != "" {
			ref.Name += "." + output
		}
		refs = append(refs, ref.String())
	}
	return refs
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
	var steps hcl.Traversal
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		address, steps = expr.Traversal.RootName(), expr.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		address, keys = withoutKeys(expr.Source)
		steps = expr.Traversal
	case *hclsyntax.IndexExpr:
		address, keys = withoutKeys(expr.Collection)
		keys = append(keys, expr.Key.Variables()...)
	}
	for _, step := range steps {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			address += "." + attr.Name
		}
	}
	return address, keys
}
