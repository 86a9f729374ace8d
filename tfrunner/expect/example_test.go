package expect_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func load() *tfplan.Plan {
	data, err := os.ReadFile("../tfplan/testdata/terraform-1.15.5/create.json")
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
	plan := load()
	err := plan.Check(
		expect.NoDestroy(),
		expect.Count("module.*.terraform_data.bucket", 2),
		expect.Attr("fake_object.web", "rule[*].port", expect.Not(expect.Contains(22))),
		expect.Attr("fake_object.web", "tags.env", "ci"),
		expect.Action("fake_object.wbe", tfplan.Create),
	)
	fmt.Println(err)
	// Output:
	// fake_object.web: tags.env = "dev", want "ci"
	// fake_object.wbe: matches nothing; did you mean fake_object.web?
}

func ExampleThat() {
	unprivileged := expect.That("a port from 1024 up", func(port int) bool { return port >= 1024 })
	fmt.Println(load().Check(expect.Attr("fake_object.web", "rule[0].port", unprivileged)))
	// Output: fake_object.web: rule[0].port = 80, want a port from 1024 up
}

func ExampleEach() {
	inEurope := expect.Each("module.site", func(c *tfplan.Change) error {
		region, err := tfplan.As[string](c.After.At("input.region"))
		if err == nil && region != "eu" {
			return errors.New("data must stay in Europe")
		}
		return err
	})
	fmt.Println(load().Check(inEurope))
	// Output: module.site["us"].terraform_data.bucket: data must stay in Europe
}

func ExampleSelection() {
	plan := load()
	everything := expect.Resources("*").Except("module.preview")
	err := plan.Check(
		everything.Except("aws_ecs_task_definition.*").Deny(tfplan.Delete, tfplan.Replace),
		everything.Tag("owner", expect.Not("")),
		expect.Resources("aws_ebs_volume.*").Optional().Attr("encrypted", true),
		expect.Resources("aws_s3_bucket.*").Optional().NeededBy("aws_s3_bucket_versioning.*"),
	)
	fmt.Println(err)
	// Output: fake_object.web: tags.owner is not set, want not ""
}
