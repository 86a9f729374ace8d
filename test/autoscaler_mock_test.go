package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// autoscalerDirectory is the module with the files beside it. The cloud gives the provider's schema, and has no cluster to find.
func autoscalerDirectory(t *testing.T, mocks ...tfrunner.Mock) tfrunner.Config {
	cloud := ccesim.Start()
	t.Cleanup(cloud.Close)
	return tfrunner.Config{Dir: "../modules/addon-autoscaler", Providers: cloud.Providers(), Mocks: mocks}
}

func TestAutoscalerRunsMockedWithNoSetting(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, autoscalerDirectory(t, tfrunner.Mock{Provider: "all"}))
	tf.Apply(expect.Attr(autoscalerClusters, "name", "mocked"))
	tf.Plan(expect.NoChanges(), expect.Output("status", "running"), expect.NoFailedChecks())

	tf.SetVars(tfvars.Values{"cluster_id": "another", "max_nodes": 50})
	tf.Plan(expect.Action(autoscalerAddon, tfplan.Replace), expect.Attr(autoscalerAddon, "values[0].custom_json.maxNodesTotal", 50))

	_, err := tfrunner.Sandbox(t.Context(), autoscalerDirectory(t))
	assert.ErrorContains(t, err, "addon_version", "the variables of mocked runs reach no real one")
}

func TestAutoscalerExplored(t *testing.T) {
	t.Parallel()
	tftest.Explore(t, autoscalerDirectory(t, tfrunner.Mock{Provider: "all"}), tfexplore.Options{
		Cases: 10, Seed: 1, Baseline: "../modules/addon-autoscaler/explore.baseline",
	})
}

func TestAutoscalerSuite(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "")
	tftest.RunSuite(t, autoscalerDirectory(t))
}

func TestAutoscalerMutants(t *testing.T) {
	testenv.Long(t)
	result, err := tfmutate.Run(t.Context(), autoscalerDirectory(t), tfmutate.Options{})
	require.NoError(t, err)
	for _, survivor := range result.Survivors {
		t.Log(survivor)
	}
	t.Log(result)
	assert.NoError(t, result.Require(80))
}
