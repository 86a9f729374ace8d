package tftest_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A test needs no TestMain and no defer: the sandbox is destroyed however the test ends.
func Example() {
	test := func(t testing.TB) {
		tf := tftest.New(t, tfrunner.Config{
			FS: fstest.MapFS{"main.tf": {Data: []byte(`
				variable "name" {}
				resource "terraform_data" "bucket" { input = var.name }
				output "name" { value = terraform_data.bucket.output }`)}},
			Vars: []tfvars.Source{tfvars.Values{"name": "logs"}},
		})
		tf.Apply(expect.Action("terraform_data.bucket", tfplan.Create))
		fmt.Println(tftest.Output[string](tf, "name"))
		tf.Plan(expect.NoChanges())
	}
	runAsTest(test) // as go test would
	// Output: logs
}
