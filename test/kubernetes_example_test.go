package test

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// The example's own test needs a cluster of the reader's.
func TestKubernetesExample(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, tfrunner.Config{
		Dir: "../examples/kubernetes", Env: testenv.StartKubernetes(t).Env(), Vars: []tfvars.Source{tfvars.Values{"team": tftest.UniqueName(t)}},
	})
	tf.Apply(expect.DependsOn("helm_release.settings", "kubernetes_namespace_v1.team"))
	tf.Plan(expect.NoChanges(), expect.Output("status", "deployed"))
}
