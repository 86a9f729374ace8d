package tfrunner_test

import (
	"context"
	"errors"
	"fmt"
	"testing/fstest"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func ExampleMock() {
	module := fstest.MapFS{"main.tf": {Data: []byte(testenv.RequireFake + `
		variable "name" { default = "logs" }
		data "fake_lookup" "owner" { name = "team" }
		resource "fake_object" "bucket" { name = "${data.fake_lookup.owner.value}-${var.name}" }
		output "region" { value = fake_object.bucket.region }`)}}

	mock := tfrunner.Mock{
		Provider: "fake",
		DataSources: map[string]tfrunner.Stub{
			"fake_lookup": {Values: map[string]any{"value": "platform"}},
		},
		Resources: map[string]tfrunner.Stub{
			"fake_object": {Func: func(call tfrunner.MockCall) (map[string]any, error) {
				if call.Op != tfrunner.MockDelete && call.Args["name"] == "platform-taken" {
					return nil, errors.New("that name is taken")
				}
				return map[string]any{"region": fmt.Sprint("home of ", call.Args["name"])}, nil
			}},
		},
	}

	ctx := context.Background()
	r, err := tfrunner.Sandbox(ctx, tfrunner.Config{FS: module, Mocks: []tfrunner.Mock{mock}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer r.Close()
	outputs, err := r.Deploy(ctx)
	fmt.Println(outputs["region"], err)

	if err = r.SetVars(ctx, tfvars.Values{"name": "taken"}); err == nil {
		_, err = r.Deploy(ctx)
	}
	if failure, ok := errors.AsType[*tfrunner.Error](err); ok {
		fmt.Println(failure.Diagnostics[0].Detail)
	}
	// Output:
	// "home of platform-logs" <nil>
	// that name is taken
}
