// Package bridge lets tfrunner's packages use parts of its public ones that are no part of the API.
package bridge

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// PlanOptions are what a tfplan.Option sets.
type PlanOptions struct {
	Dir      string
	DataDir  string // where the modules of Dir are installed, if not where TF_DATA_DIR says
	Tree     *source.Tree
	Secrets  []string
	OnSelect func(tfaddr.Pattern) // is told of each pattern that selects from the plan
}

// Loaded is tfplan.Sources for a caller that has read the files already.
func Loaded(tree *source.Tree) func(*PlanOptions) { return func(o *PlanOptions) { o.Tree = tree } }
