package tfplan_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func load(name string) *tfplan.Plan {
	data, err := os.ReadFile("testdata/terraform-1.15.5/" + name)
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
	plan := load("shift.json")
	for _, change := range plan.Changes() {
		fmt.Println(change)
	}
	fmt.Println(plan.Summary())
	// Output:
	// terraform_data.pool[1]: replace (forced by triggers_replace)
	// terraform_data.pool[2]: delete
	// 1 to add, 0 to change, 2 to destroy
}

func ExampleAs() {
	plan := load("create.json")
	web, err := plan.Resource("fake_object.web")
	if err != nil {
		log.Fatal(err)
	}
	ports, err := tfplan.As[[]int](web.After.At("rule[*].port"))
	fmt.Println(ports, err)

	_, err = tfplan.As[string](web.After.At("id"))
	fmt.Println(errors.Is(err, tfplan.ErrUnknown))

	fmt.Println(web.After.At("secret"))
	// Output:
	// [80 443] <nil>
	// true
	// (sensitive)
}

func ExampleChange_Diff() {
	change, err := load("changes.json").Resource("fake_object.replaced")
	if err != nil {
		log.Fatal(err)
	}
	for _, difference := range change.Diff() {
		fmt.Println(difference)
	}
	// Output:
	// id: "old" -> (known after apply)
	// name: "old" -> "new" (forces replacement)
	// value: "1" -> "2"
}

func ExamplePlan_SuggestMoves() {
	suggestion := load("rename.json").SuggestMoves()[0]
	fmt.Println(suggestion.Explanation)
	fmt.Print(suggestion.HCL())
	// Output:
	// terraform_data.log is destroyed and made again as terraform_data.audit; to keep it, add these moved blocks
	// moved {
	//   from = terraform_data.log
	//   to   = terraform_data.audit
	// }
}
