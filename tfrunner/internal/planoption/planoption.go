// Package planoption has the options with which tfrunner itself reads a plan, beside those that package tfplan offers.
package planoption

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Set is what the options of one call have asked for.
type Set struct {
	Dir      string
	DataDir  string // where the modules of Dir are installed, if not where TF_DATA_DIR says
	Tree     *source.Tree
	Secrets  []string
	OnSelect func(tfaddr.Pattern) // is told of each pattern that selects from the plan

	// Overmarked, if set, reports whether an attribute that is marked as sensitive holds nothing to mask elsewhere.
	Overmarked func(object tfaddr.Address, attribute string) bool
}

// Loaded is tfplan.Sources for a caller that has read the files already.
func Loaded(tree *source.Tree) func(*Set) { return func(o *Set) { o.Tree = tree } }
