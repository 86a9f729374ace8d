package graph

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// IgnoredPaths reads the value of ignore_changes. The keyword "all" gives the empty path.
func IgnoredPaths(list hcl.Expression) []tfaddr.Path {
	if hcl.ExprAsKeyword(list) == "all" {
		return []tfaddr.Path{{}}
	}
	var paths []tfaddr.Path
	for _, element := range addresses(list) {
		if traversal, diags := hcl.RelTraversalForExpr(element); !diags.HasErrors() {
			paths = append(paths, PathOf(traversal))
		}
	}
	return paths
}

// PathOf returns a relative traversal as a path. It ends before a key that is neither a name nor an index.
func PathOf(traversal hcl.Traversal) tfaddr.Path {
	path := make(tfaddr.Path, len(traversal))
	for i, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			path[i] = tfaddr.Name(step.Name)
		case hcl.TraverseIndex:
			var index int
			var name string
			switch {
			case gocty.FromCtyValue(step.Key, &index) == nil:
				path[i] = tfaddr.Index(index)
			case gocty.FromCtyValue(step.Key, &name) == nil:
				path[i] = tfaddr.Name(name)
			default:
				return path[:i]
			}
		}
	}
	return path
}
