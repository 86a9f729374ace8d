package mockset

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
)

// readsWithin returns the paths that the modules read within an attribute, so that one stub serves every line.
// It passes over a module that neither has the type nor calls one that does, since a label module takes seconds to trace.
func readsWithin(tree *source.Tree, origin madeup.Origin) (paths [][]string) {
	add := func(steps []string) { // the first may be a key
		if i := slices.Index(steps, origin.Attribute); i == 0 || i == 1 {
			paths = append(paths, steps[i+1:])
		}
	}
	for scope := range eval.Root(tree).Scopes() {
		if !hasType(scope.Tree, origin) {
			continue
		}
		for _, b := range slices.Concat(scope.TypedBlocks(), scope.OfType("output"), scope.OfType("module"), scope.OfType("locals")) {
			for at, expr := range (flow.Site{Scope: scope, Block: b}).Expressions() {
				switch e := expr.(type) {
				case *hclsyntax.ScopeTraversalExpr: // a trace does not keep its indexes
					if ref := source.RefOf(e.Traversal); ref.Kind == origin.Kind && strings.HasPrefix(ref.Name, origin.Type+".") {
						add(stepsOf(ref.Rest))
					}
				case *hclsyntax.RelativeTraversalExpr:
				default:
					continue
				}
				reads, _ := flow.Reads(at, expr, nil) // this is only advice
				for _, r := range reads {
					if r.Block != nil && r.Block.Type == origin.Kind && r.Block.Labels[0] == origin.Type {
						add(plainSteps(r.Part))
					}
				}
			}
		}
	}
	slices.SortFunc(paths, slices.Compare)
	return paths
}

func hasType(tree *source.Tree, origin madeup.Origin) bool {
	for m := range tree.Modules() {
		if slices.ContainsFunc(m.OfType(origin.Kind), func(b *source.Block) bool { return b.Labels[0] == origin.Type }) {
			return true
		}
	}
	return false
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
