package test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// rfsTemplate names its provider as the Resource Formation Service requires, and has no credentials, which the service supplies.
const rfsTemplate = `
	terraform {
	  required_providers {
	    huaweicloud = {
	      source  = "huawei.com/provider/huaweicloud"
	      version = ">= 1.49.0"
	    }
	  }
	}
	provider "huaweicloud" {}

	data "huaweicloud_cce_clusters" "prod" { name = "prod" }

	resource "huaweicloud_cce_addon" "autoscaler" {
	  cluster_id    = data.huaweicloud_cce_clusters.prod.ids[0]
	  template_name = "autoscaler"
	  version       = "1.32.5"
	}
	output "id" { value = huaweicloud_cce_addon.autoscaler.id }`

func TestTemplateOfTheResourceFormationServiceRunsMocked(t *testing.T) {
	t.Parallel()
	cloud := ccesim.Start() // it gives the provider's schema, and has no cluster to find
	t.Cleanup(cloud.Close)
	provider := cloud.Providers()[0]
	provider.Source = "huawei.com/provider/huaweicloud"

	tf := tftest.New(t, tfrunner.Config{
		Dir:       testenv.Files(t, map[string]string{"main.tf": rfsTemplate}),
		Providers: []tfrunner.Provider{provider},
		Mocks:     []tfrunner.Mock{{Provider: "huaweicloud"}},
	})
	tf.Apply()
	assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, tftest.Output[string](tf, "id"), "ids have the form that the profile gives")
	tf.Plan(expect.NoChanges())
}
