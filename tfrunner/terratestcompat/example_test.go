package terratestcompat_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/terratestcompat"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func ExampleConfig() {
	cfg, err := terratestcompat.Config(&terraform.Options{
		TerraformDir: "testdata/greeting",
		Vars:         map[string]any{"name": "Ada"},
	})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	sandbox, err := tfrunner.Sandbox(ctx, cfg)
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()
	_, err = sandbox.Deploy(ctx, expect.Attr("terraform_data.greeting", "input", "Hello, Ada"))
	fmt.Println(err)
	// Output: <nil>
}

func ExampleConfig_unsupported() {
	_, err := terratestcompat.Config(&terraform.Options{Targets: []string{"aws_vpc.main"}})
	fmt.Println(err)
	// Output: cannot carry over Options.Targets: pass tfrunner.Target to Runner.Plan
}

func TestHalfwayOver(t *testing.T) {
	t.Parallel()
	cfg, err := terratestcompat.Config(&terraform.Options{
		TerraformDir: "testdata/greeting",
		Vars:         map[string]any{"name": "Ada"},
	})
	require.NoError(t, err)
	tf := tftest.New(t, cfg) // in place of defer terraform.Destroy
	tf.Apply()               // in place of terraform.InitAndApply

	options, err := terratestcompat.Options(t.Context(), tf.Runner())
	require.NoError(t, err)
	require.Equal(t, "Hello, Ada", terraform.OutputContext(t, t.Context(), options, "greeting"))
}
