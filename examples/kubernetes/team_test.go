// Package kubernetes tests a module on a real Kubernetes API.
package kubernetes

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestTeam(t *testing.T) {
	tf := tftest.New(t, tfrunner.Config{
		Dir:  ".",
		Env:  cluster(t), // yours may be {"KUBE_CONFIG_PATH": "~/.kube/config"}
		Vars: []tfvars.Source{tfvars.Values{"team": tftest.UniqueName(t)}},
	})
	tf.Apply(expect.DependsOn("helm_release.settings", "kubernetes_namespace_v1.team"))
	tf.Plan(expect.NoChanges(), expect.Output("status", "deployed"))
}
