// Package kubernetes tests a module on a real Kubernetes API.
package kubernetes

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestTeam(t *testing.T) {
	kubeconfig := os.Getenv("TEST_KUBECONFIG")
	if kubeconfig == "" {
		t.Skip("set TEST_KUBECONFIG to the kubeconfig file of a cluster for tests")
	}
	tf := tftest.New(t, tfrunner.Config{
		Dir:  ".",
		Env:  map[string]string{"KUBE_CONFIG_PATH": kubeconfig},
		Vars: []tfvars.Source{tfvars.Values{"team": tftest.UniqueName(t)}},
	})
	tf.Apply(expect.DependsOn("helm_release.settings", "kubernetes_namespace_v1.team"))
	tf.Plan(expect.NoChanges(), expect.Output("status", "deployed"))
}
