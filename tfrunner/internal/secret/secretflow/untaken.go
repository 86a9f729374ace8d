package secretflow

import (
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Overmarked returns a test of whether Terraform marks an attribute as sensitive only for a secret in a branch that is
// not taken. Its words then need no masking elsewhere, provided that what providers call sensitive is known from them.
// The test is not safe for concurrent use.
func Overmarked(root *eval.Scope) func(object tfaddr.Address, attribute string) bool {
	isSecret := func(r flow.Read) bool { return r.Sensitive || r.Secret }
	mayBeSecret := func(r flow.Read) bool {
		return isSecret(r) || r.Block != nil && (r.Text == flow.Recoded || r.Text == flow.Garbled || r.Block.Labels[0] == "terraform_remote_state")
	}
	return func(object tfaddr.Address, attribute string) bool {
		at, found := flow.SiteOf(root, object)
		if !found {
			return false
		}
		if object.Type == "terraform_data" && attribute == "output" {
			attribute = "input"
		}
		argument := at.Block.Body(func(name string) bool { return name == attribute && source.IsArgument(name) })
		if all, _ := (flow.Route{AllBranches: true}).Reads(at, argument, nil); !slices.ContainsFunc(all, isSecret) {
			return false
		}
		taken, complete := flow.Reads(at, argument, nil)
		return complete && !slices.ContainsFunc(taken, mayBeSecret)
	}
}
