package tfgraph_test

import (
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func shop(options ...tfplan.Option) *tfgraph.Graph {
	data, err := os.ReadFile("testdata/shop/plan.json")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := tfplan.Parse(data, options...)
	if err != nil {
		log.Fatal(err)
	}
	graph, err := plan.Graph()
	if err != nil {
		log.Fatal(err)
	}
	return graph
}

func Example() {
	graph := shop(tfplan.Sources("testdata/shop"))
	for _, edge := range graph.Edges() {
		fmt.Println(edge)
	}
	// Output:
	// module.app.terraform_data.server -> terraform_data.database (via module.app.var.database_url, local.database_url)
	// terraform_data.database -> terraform_data.network
	// terraform_data.dns -> module.app.terraform_data.server (via module.app.output.addresses)
}

func ExampleGraph_AllDependents() {
	affected, err := shop(tfplan.Sources("testdata/shop")).AllDependents("terraform_data.database")
	fmt.Println(affected, err)
	// Output: [module.app.terraform_data.server terraform_data.dns] <nil>
}

func ExampleGraph_Gaps() {
	for _, gap := range shop().Gaps() { // no sources
		fmt.Println(gap.At)
	}
	// Output:
	// local.database_url
	// module.app
	// the root module
}
