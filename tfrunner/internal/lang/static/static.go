// Package static is on its way out: use package eval.
package static

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
)

// Root is [eval.Root].
var Root = eval.Root

// Names returns the names in a reference after the first.
func Names(reference hcl.Traversal) (names []string) {
	for _, step := range reference {
		if step, named := step.(hcl.TraverseAttr); named {
			names = append(names, step.Name)
		}
	}
	return names
}
