package expect_test

import (
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func ExampleDependsOn() {
	const dir = "../tfgraph/testdata/shop"
	data, err := os.ReadFile(dir + "/plan.json")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := tfplan.Parse(data, tfplan.Sources(dir))
	if err != nil {
		log.Fatal(err)
	}
	err = plan.Check(
		expect.DependsOn("module.app", "terraform_data.network"),
		expect.PreventDestroy("terraform_data.database"),
		expect.IndependentOf("terraform_data.dns", "terraform_data.database"),
	)
	fmt.Println(err)
	// Output:
	// terraform_data.dns: depends on terraform_data.database, want it independent of terraform_data.database
	//     terraform_data.dns -> module.app.terraform_data.server (via module.app.output.addresses)
	//     module.app.terraform_data.server -> terraform_data.database (via module.app.var.database_url, local.database_url)
}
