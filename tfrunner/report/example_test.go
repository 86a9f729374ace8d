package report_test

import (
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func Example() {
	plan, err := tfplan.Parse([]byte(`{"format_version": "1.2", "planned_values": {}, "resource_changes": [
		{"address": "aws_instance.web", "change": {"actions": ["update"], "before": {"size": "small"}, "after": {"size": "large"}}},
		{"address": "aws_db_instance.main", "change": {"actions": ["delete"], "before": {}}}
	]}`))
	if err != nil {
		log.Fatal(err)
	}

	r := report.Report{Plan: plan, Title: "production"}
	r.Check("nothing is destroyed", expect.NoDestroy())
	r.Check("the web server grows", expect.Attr("aws_instance.web", "size", "large"))
	if err := r.Write(os.Stdout, report.Text); err != nil {
		log.Fatal(err)
	}
	fmt.Println("may apply:", r.Err() == nil)
	// Output:
	// Changes
	//   - aws_db_instance.main: delete
	//   ~ aws_instance.web: update
	//       ~ size = "small" → "large"
	//
	// Checks
	//   FAIL  nothing is destroyed
	//       │ aws_db_instance.main: delete, want no destroy
	//   pass  the web server grows
	//
	// production: 0 to add, 1 to change, 1 to destroy
	// may apply: false
}

func ExampleReport_WriteGraph() {
	data, err := os.ReadFile("testdata/shop.json")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := tfplan.Parse(data, tfplan.Sources("testdata/shop"))
	if err != nil {
		log.Fatal(err)
	}
	r := report.Report{Plan: plan}
	if err := r.WriteGraph(os.Stdout, report.Text); err != nil {
		log.Fatal(err)
	}
	// Output:
	// root module
	// ├── - terraform_data.legacy: delete
	// ├── + terraform_data.odd: 3 create
	// ├── ± terraform_data.database: replace
	// │       needs module.network.terraform_data.vpc via module.network.output.id
	// ├── module.app
	// │   ├── ~ terraform_data.service: update
	// │   │       needs module.app.module.cache.terraform_data.node via module.app.module.cache.output.id
	// │   │       needs module.network.terraform_data.subnet via module.app.var.subnets → module.network.output.subnets
	// │   │       needs terraform_data.database via module.app.var.endpoint → local.endpoint
	// │   └── module.cache
	// │       └── = terraform_data.node: no-op
	// │               needs module.network.terraform_data.subnet via module.app.module.cache.var.subnet → module.app.var.subnets → module.network.output.subnets
	// └── module.network
	//     ├── = terraform_data.vpc: no-op
	//     └── + terraform_data.subnet: 1 create, 2 no-op
	//             needs module.network.terraform_data.vpc
	//
	// 7 blocks, 6 edges
}

func ExampleSet() {
	set := report.Set{Title: "release"}
	for _, name := range []string{"move-only", "output-only"} {
		data, err := os.ReadFile("../tfplan/testdata/terraform-1.15.5/" + name + ".json")
		if err != nil {
			log.Fatal(err)
		}
		r := &report.Report{Title: name}
		r.Plan, r.PlanErr = tfplan.Parse(data)
		r.Check("nothing is destroyed", expect.NoDestroy())
		set.Reports = append(set.Reports, r)
	}
	if err := set.Write(os.Stdout, report.JUnit); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites name="release" tests="2" failures="0" errors="0">
	//   <testsuite name="release move-only checks" tests="1" failures="0" errors="0" skipped="0">
	//     <testcase name="nothing is destroyed" classname="release move-only checks"></testcase>
	//   </testsuite>
	//   <testsuite name="release output-only checks" tests="1" failures="0" errors="0" skipped="0">
	//     <testcase name="nothing is destroyed" classname="release output-only checks"></testcase>
	//   </testsuite>
	// </testsuites>
}
