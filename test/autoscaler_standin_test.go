package test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// standInConfig runs a module of the test's own on the stand-in provider.
func standInConfig(cloud *ccesim.Cloud, module string) tfrunner.Config {
	return tfrunner.Config{Providers: cloud.Providers(), FS: fstest.MapFS{"main.tf": {Data: []byte(`
		terraform {
		  required_providers {
		    huaweicloud = { source = "huaweicloud/huaweicloud" }
		  }
		}` + module)}}}
}

func TestStandInDefaultsAndJSON(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, standInConfig(cloud, `
		variable "flavor" { default = "{\"name\":\"Mine\",\"replicas\":3}" }
		resource "huaweicloud_cce_addon" "this" {
		  cluster_id    = "prod-id"
		  template_name = "autoscaler"
		  values {
		    basic       = {}
		    custom      = { cluster_id = "prod-id", tenant_id = "p", logLevel = 2 }
		    flavor_json = var.flavor
		  }
		}`))

	tf.Apply(expect.Unknown(autoscalerAddon, "version"), expect.Unknown(autoscalerAddon, "region"))
	assert.Equal(t, "2", autoscalerInstalled(t, cloud).Custom["logLevel"], "a map's values are sent as strings")

	tf.SetVars(tfvars.Values{"flavor": `{ "replicas": 3.0, "name": "Mine" }`})
	tf.Plan(expect.NoChanges(), expect.Attr(autoscalerAddon, "region", ccesim.DefaultRegion))

	tf.SetVars(tfvars.Values{"flavor": `{"name":"Mine","replicas":"3"}`})
	tf.Plan(
		expect.Action(autoscalerAddon, tfplan.Update),
		expect.Attr(autoscalerAddon, "version", "1.32.61"),
		expect.Attr(autoscalerAddon, "status", "running"),
	)
}

func TestStandInLookups(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tftest.New(t, standInConfig(cloud, `
		provider "huaweicloud" {
		  access_key = "ignored"
		  secret_key = "ignored"
		  assume_role { agency_name = "ignored" }
		}
		provider "huaweicloud" {
		  alias  = "far"
		  region = "ap-southeast-1"
		}
		data "huaweicloud_cce_clusters" "near" { status = "Available" }
		data "huaweicloud_cce_clusters" "far" {
		  provider = huaweicloud.far
		  vpc_id   = "vpc-far-id"
		}
		data "huaweicloud_cce_clusters" "none" {
		  name       = "prod"
		  cluster_id = "next-id"
		}
		data "huaweicloud_identity_projects" "one" { project_id = "`+cloud.ProjectID("cn-east-3")+`" }
	`)).Plan(
		expect.Attr("data.huaweicloud_cce_clusters.near", "ids", []string{"next-id", "prod-id", "twin-1", "twin-2"}),
		expect.Attr("data.huaweicloud_cce_clusters.far", "ids", []string{"far-id"}),
		expect.Attr("data.huaweicloud_cce_clusters.far", "clusters[0].masters[0].availability_zone", "ap-southeast-1a"),
		expect.Attr("data.huaweicloud_cce_clusters.none", "clusters", []string{}),
		expect.Attr("data.huaweicloud_cce_clusters.none", "id", "0"),
		expect.Attr("data.huaweicloud_identity_projects.one", "projects[0].name", "cn-east-3"),
	)
}

func TestStandInValidates(t *testing.T) {
	t.Parallel()
	tftest.New(t, standInConfig(autoscalerCloud(t), `
		resource "huaweicloud_cce_addon" "this" {
		  cluster_id    = "prod-id"
		  template_name = "autoscaler"
		  values {
		    custom      = {}
		    custom_json = "{}"
		    flavor_json = "{"
		  }
		  timeouts { create = "soon" }
		}`)).PlanFails(
		tftest.Failure{Text: "one (and only one) of"},
		tftest.Failure{Text: `"values[0].custom" cannot be specified`},
		tftest.Failure{Text: "values[0].flavor_json must be valid JSON"},
		tftest.Failure{Text: "timeouts.create must be a duration"},
	)
}

func TestStandInTimesOut(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	cloud.Delay(ccesim.Install, time.Hour)
	tf := tftest.New(t, standInConfig(cloud, `
		resource "huaweicloud_cce_addon" "this" {
		  cluster_id    = "prod-id"
		  template_name = "autoscaler"
		  values {
		    basic  = {}
		    custom = { cluster_id = "prod-id", tenant_id = "p" }
		  }
		  timeouts { create = "30ms" }
		}`))

	tf.ApplyFails(tftest.Failure{Text: "it is still installing after 30ms"})
	tf.Plan(expect.Action(autoscalerAddon, tfplan.Replace))
}

func TestStandInCannotDeleteWhatIsGone(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, autoscalerConfig(cloud, nil))
	tf.Apply()
	plan, err := tf.Runner().Plan(t.Context(), tfrunner.DestroyAll())
	require.NoError(t, err)
	require.NoError(t, cloud.DeleteAddon(autoscalerInstalled(t, cloud).ID))

	_, err = tf.Runner().Apply(t.Context(), plan)
	assert.ErrorContains(t, err, "Cannot delete the add-on")
}

func TestStandInImports(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	theirs, err := cloud.PutAddon(ccesim.Addon{ClusterID: "prod-id", Version: "1.32.12"})
	require.NoError(t, err)
	importing := func(id string) *tftest.Sandbox {
		config := standInConfig(cloud, `
			import {
			  to = huaweicloud_cce_addon.this
			  id = "`+id+`"
			}
			resource "huaweicloud_cce_addon" "this" {
			  cluster_id    = "prod-id"
			  template_name = "autoscaler"
			}`)
		config.AllowImports = true
		return tftest.New(t, config)
	}

	importing("prod-id/"+theirs.ID).Plan(expect.Action(autoscalerAddon, tfplan.Import), expect.Attr(autoscalerAddon, "version", "1.32.12"))
	importing(theirs.ID).PlanFails(tftest.Failure{Text: "the id must be CLUSTER_ID/ADDON_ID"})
	require.NoError(t, cloud.DeleteAddon(theirs.ID))
}
