package rules_test

import (
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func load(name string) *tfplan.Plan {
	data, err := os.ReadFile("../tfplan/testdata/terraform-1.15.5/" + name)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := tfplan.Parse(data)
	if err != nil {
		log.Fatal(err)
	}
	return plan
}

func Example() {
	plan := load("create.json")
	set, err := rules.Load("testdata/rules.hcl")
	if err != nil {
		log.Fatal(err)
	}
	err = plan.Check(set.Check)
	fmt.Println(err)
	// Output:
	// rule "everything has an owner": fake_object.web: Add an owner tag.
	//     self.tags = {"env": "dev", "kubernetes.io/role": "edge"}
	//     self.tags.owner is absent: no owner
	//     self.tags_all.owner is absent: no tags_all
}

func ExampleGate() {
	set, err := rules.Load("testdata/rules.hcl")
	if err != nil {
		log.Fatal(err)
	}
	gate := rules.NewGate(set)
	for _, name := range []string{"shift.json", "move-only.json"} {
		fmt.Println(name, gate.Check(load(name)))
	}
	for _, result := range gate.Unmatched() {
		fmt.Println(result.Name, result.Err)
	}
	// Output:
	// shift.json <nil>
	// move-only.json <nil>
	// SSH is closed <nil>
}
