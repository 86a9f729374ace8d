package suite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// This file reads the settings of a run block.

// stateKey returns the name of the state that a run works on, among those of its file.
func stateKey(run source.Run) string {
	if run.Attrs["state_key"] != nil || run.Call == "" {
		return run.Literal("state_key")
	}
	return run.OfType("module")[0].Literal("source")
}

// isRejected reports whether a run expects a failure that stops a plan, as that of a check block does not.
func isRejected(run source.Run) bool {
	return slices.ContainsFunc(references(run.Attrs["expect_failures"]), func(expected hcl.Traversal) bool { return expected.RootName() != "check" })
}

// requestedReplacements returns, as TYPE.NAME, the blocks of the objects that a run asks to replace.
func requestedReplacements(run source.Run) (blocks []string) {
	for _, address := range references(planOption(run, "replace")) {
		names := namesIn(address)
		blocks = append(blocks, strings.Join(names[max(0, len(names)-2):], "."))
	}
	return blocks
}

// planOption returns an argument of a run's plan_options block, or nil.
func planOption(run source.Run, name string) *hcl.Attribute {
	for _, options := range run.OfType("plan_options") {
		return options.Attrs[name]
	}
	return nil
}

// references returns those in a list, which may be nil. The engine reports any other item.
func references(list *hcl.Attribute) (found []hcl.Traversal) {
	if list == nil {
		return nil
	}
	items, _ := hcl.ExprList(list.Expr)
	for _, item := range items {
		if reference, diags := hcl.AbsTraversalForExpr(item); !diags.HasErrors() {
			found = append(found, reference)
		}
	}
	return found
}

// namesIn returns the steps of an address without its keys.
func namesIn(address hcl.Traversal) (names []string) {
	for _, step := range address {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		}
	}
	return names
}
