package mockset

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
)

// directReads returns the paths within an attribute that the modules spell out, so that one stub serves every line.
func directReads(tree *source.Tree, origin madeup.Origin) (paths [][]string) {
	for m := range tree.Modules() {
		for attr := range (&source.Block{Blocks: m.Blocks}).AllAttrs() {
			for _, traversal := range attr.Expr.Variables() {
				ref := source.RefOf(traversal)
				steps := stepsOf(ref.Rest) // the first may be a key
				if i := slices.Index(steps, origin.Attribute); (i == 0 || i == 1) && ref.Kind == origin.Kind && strings.HasPrefix(ref.Name, origin.Type+".") {
					paths = append(paths, steps[i+1:])
				}
			}
		}
	}
	slices.SortFunc(paths, slices.Compare)
	return paths
}

func stepsOf(traversal hcl.Traversal) (steps []string) {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, step.Name)
		case hcl.TraverseIndex:
			if key, err := convert.Convert(step.Key, cty.String); err == nil && !key.IsNull() {
				steps = append(steps, key.AsString())
			}
		}
	}
	return steps
}

// plainSteps returns a traced path with "" for each step that is no name.
func plainSteps(path []string) []string {
	steps := slices.Clone(path)
	for i, step := range steps {
		if strings.HasPrefix(step, "\x00") {
			steps[i] = ""
		}
	}
	return steps
}
