package test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestAutoscaler(t *testing.T) {
	t.Parallel()
	cloud := ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.32"})
	t.Cleanup(cloud.Close)

	tf := tftest.New(t, tfrunner.Config{ // a sandbox, destroyed when the test ends
		FS:        modules.AddonAutoscaler, // or Dir: "../modules/addon-autoscaler"
		Providers: cloud.Providers(),       // leave out to use the real cloud
		Vars: []tfvars.Source{ // later wins, as on Terraform's command line
			tfvars.File("testdata/ci.tfvars"),
			tfvars.Values{"cluster_name": "prod", "addon_version": "1.32.5"},
		},
	})

	const addon = "huaweicloud_cce_addon.this"
	tf.Apply( // plans, checks, then applies exactly that plan
		expect.Action(addon, tfplan.Create),
		expect.Attr(addon, "version", "1.32.5"),
		expect.DependsOn(addon, "data.huaweicloud_identity_projects.this"), // through a local
	)
	assert.Equal(t, "running", tftest.Output[string](tf, "status"))
	tf.Plan(expect.NoChanges())
}
