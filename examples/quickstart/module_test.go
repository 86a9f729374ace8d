package quickstart

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestModule(t *testing.T) {
	tf := tftest.New(t, tfrunner.Config{ // a sandbox, destroyed however the test ends
		Dir:  ".",
		Vars: []tfvars.Source{tfvars.Values{"env": "ci"}},
	})
	tf.Apply( // plans, checks, and applies exactly that plan
		expect.Attr("terraform_data.network", "input", "net-ci"),
		expect.DependsOn("terraform_data.server", "terraform_data.network"), // through a local
	)
	tf.Plan(expect.NoChanges(), expect.Output("host", "web.net-ci"))
}
