package test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const (
	autoscalerAddon    = "huaweicloud_cce_addon.this"
	autoscalerTemplate = "data.huaweicloud_cce_addon_template.this"
	autoscalerClusters = "data.huaweicloud_cce_clusters.this"
	autoscalerProjects = "data.huaweicloud_identity_projects.this"
)

// autoscalerCloud starts a simulator, which must be empty once the test's sandboxes are closed.
func autoscalerCloud(t *testing.T) *ccesim.Cloud {
	cloud := ccesim.Start(
		ccesim.Cluster{ID: "next-id", Name: "next", Version: "v1.33"},
		ccesim.Cluster{ID: "prod-id", Name: "prod", Version: "v1.32"},
		ccesim.Cluster{ID: "twin-1", Name: "twin"},
		ccesim.Cluster{ID: "twin-2", Name: "twin"},
		ccesim.Cluster{ID: "far-id", Name: "far", Region: "ap-southeast-1"},
	)
	t.Cleanup(func() {
		assert.Empty(t, cloud.Addons(), "left behind")
		cloud.Close()
	})
	return cloud
}

// autoscalerConfig installs 1.32.5 on prod, unless changes say otherwise.
func autoscalerConfig(cloud *ccesim.Cloud, changes tfvars.Values) tfrunner.Config {
	return tfrunner.Config{FS: modules.AddonAutoscaler, Providers: cloud.Providers(), Vars: []tfvars.Source{
		tfvars.Values{"cluster_name": "prod", "region_name": ccesim.DefaultRegion, "addon_version": "1.32.5"},
		changes,
	}}
}

func autoscalerInstalled(t *testing.T, cloud *ccesim.Cloud) ccesim.Addon {
	t.Helper()
	addons := cloud.Addons()
	require.Len(t, addons, 1)
	return addons[0]
}

func TestAutoscalerByName(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, autoscalerConfig(cloud, tfvars.Values{"cluster_name": "far", "region_name": "ap-southeast-1"}))

	tf.Apply(
		expect.Attr(autoscalerClusters, "ids", []string{"far-id"}),
		expect.Graph(map[string][]string{
			autoscalerAddon:    {autoscalerTemplate, autoscalerProjects},
			autoscalerTemplate: {autoscalerClusters},
			autoscalerClusters: nil,
			autoscalerProjects: nil,
		}),
		func(plan *tfplan.Plan) error {
			graph, err := plan.Graph()
			require.NoError(t, err)
			path, err := graph.Path(autoscalerAddon, autoscalerProjects)
			require.Len(t, path, 1)
			assert.Equal(t, []string{"local.custom", "local.project_id"}, path[0].Via)
			return err
		},
	)

	addon, project := autoscalerInstalled(t, cloud), cloud.ProjectID("ap-southeast-1")
	assert.Equal(t, "far-id", addon.ClusterID)
	assert.Equal(t, "ap-southeast-1", addon.Basic["region"])
	assert.Subset(t, addon.Custom, map[string]any{"cluster_id": "far-id", "tenant_id": project})
	for name, want := range map[string]string{
		"id": addon.ID, "status": "running", "version": "1.32.5", "cluster_id": "far-id", "project_id": project,
	} {
		assert.Equal(t, want, tftest.Output[string](tf, name), name)
	}
}

func TestAutoscalerByID(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	cloud.Fail(ccesim.ReadClusters) // neither look-up may run
	cloud.Fail(ccesim.ReadProjects)
	tf := tftest.New(t, autoscalerConfig(cloud, tfvars.Values{"cluster_id": "twin-2", "project_id": "my-project", "region_name": nil}))

	tf.Apply(expect.Absent(autoscalerClusters), expect.Absent(autoscalerProjects))

	addon := autoscalerInstalled(t, cloud)
	assert.Equal(t, "twin-2", addon.ClusterID, "the id wins over the name")
	assert.Subset(t, addon.Custom, map[string]any{"cluster_id": "twin-2", "tenant_id": "my-project"})
}

func TestAutoscalerUpgradesInPlace(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, autoscalerConfig(cloud, tfvars.Values{"max_nodes": 7}))
	tf.Apply()
	before := autoscalerInstalled(t, cloud)

	tf.SetVars(tfvars.Values{"addon_version": "1.32.12"})
	heal := cloud.Fail(ccesim.Upgrade)
	tf.ApplyFails(tftest.Failure{Address: autoscalerAddon, Text: "upgradeFailed"})
	heal()
	tf.Apply(expect.Action(autoscalerAddon, tfplan.Update), expect.NoDestroy())
	tf.State(expect.Attr(autoscalerAddon, "status", "running"))

	after := autoscalerInstalled(t, cloud)
	assert.Equal(t, before.ID, after.ID)
	assert.Equal(t, before.Custom, after.Custom)
	assert.Equal(t, "1.32.12", after.Version)
	assert.Equal(t, "1.32.12", after.Basic["image_version"])
	assert.Equal(t, "running", after.Status)
	assert.Equal(t, "upgradeFailed", tftest.Output[string](tf, "status"), "the provider planned no new status")
	tf.Apply(expect.Action(autoscalerAddon, tfplan.NoOp))
	assert.Equal(t, "running", tftest.Output[string](tf, "status"))
}

func TestAutoscalerTellsOfAFailedChange(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, autoscalerConfig(cloud, tfvars.Values{"max_nodes": 7}))
	tf.Apply()

	heal := cloud.Fail(ccesim.Upgrade)
	tf.SetVars(tfvars.Values{"max_nodes": 8})
	tf.ApplyFails(tftest.Failure{Text: "upgradeFailed"})
	tf.State(expect.Attr(autoscalerAddon, "status", "running"))
	plan := tf.Plan(expect.Action(autoscalerAddon, tfplan.NoOp)) // the provider has stored what the cloud did not take
	assert.ErrorContains(t, plan.Check(expect.NoFailedChecks()), "apply the earlier settings and then the new ones")

	heal()

	for _, nodes := range []int{7, 8} {
		tf.SetVars(tfvars.Values{"max_nodes": nodes})
		tf.Apply(expect.NoDestroy())
	}
	tf.Plan(expect.NoFailedChecks())
	assert.EqualValues(t, 8, autoscalerInstalled(t, cloud).Custom["maxNodesTotal"])

	cloud.Fail(ccesim.Upgrade)
	tf.SetVars(tfvars.Values{"addon_version": "1.32.12"})
	tf.ApplyFails(tftest.Failure{Text: "upgradeFailed"})
	tf.State(expect.Attr(autoscalerAddon, "version", "1.32.12"), expect.Attr(autoscalerAddon, "status", "running"))
}

func TestAutoscalerChangedOutsideTerraform(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, autoscalerConfig(cloud, nil))
	tf.Apply()
	first := autoscalerInstalled(t, cloud)

	first.Version = "1.32.38"
	_, err := cloud.PutAddon(first)
	require.NoError(t, err)
	plan := tf.Plan(expect.Action(autoscalerAddon, tfplan.Update))
	assert.ErrorContains(t, plan.Check(expect.NoDrift()), autoscalerAddon)

	require.NoError(t, cloud.DeleteAddon(first.ID))
	tf.Apply(expect.Action(autoscalerAddon, tfplan.Create))
	assert.NotEqual(t, first.ID, autoscalerInstalled(t, cloud).ID)

	// Teardown gets past the look-ups, which now fail, and past the 404 for deleting the add-on.
	require.NoError(t, cloud.DeleteCluster("prod-id"))
}

func TestAutoscalerReadmeExample(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../modules/addon-autoscaler/README.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```hcl(.*?)```").FindSubmatch(readme)
	require.NotNil(t, example)
	const remote = "github.com/terraformrunner/terraform-runner//modules/addon-autoscaler"
	require.Contains(t, string(example[1]), remote)
	require.Contains(t, string(example[1]), `provider "huaweicloud"`)
	dir := testenv.Files(t, map[string]string{"main.tf": strings.Replace(string(example[1]), remote, "./autoscaler", 1)})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "autoscaler"), modules.AddonAutoscaler))

	cloud := autoscalerCloud(t)
	tf := tftest.New(t, tfrunner.Config{Dir: dir, Providers: cloud.Providers(),
		Env: map[string]string{"TF_VAR_access_key": "some-access-key", "TF_VAR_secret_key": "some-secret-key"}})
	tf.Apply()
	assert.Equal(t, "running", tftest.Output[string](tf, "status"))
	assert.Subset(t, autoscalerInstalled(t, cloud).Custom, map[string]any{"cluster_id": "prod-id", "maxNodesTotal": 50.0})
}

func TestAutoscalerFailedInstallIsCleanedUp(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	cloud.Fail(ccesim.Install)

	t.Run("install", func(t *testing.T) {
		tf := tftest.New(t, autoscalerConfig(cloud, nil))
		tf.ApplyFails(tftest.Failure{Address: autoscalerAddon, Text: "its status is installFailed"})
		assert.Equal(t, "installFailed", autoscalerInstalled(t, cloud).Status)
	})
	assert.Empty(t, cloud.Addons())
}

func TestAutoscalerInterruptedInstallIsCleanedUp(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	cloud.Delay(ccesim.Install, time.Hour)
	r, err := tfrunner.Sandbox(t.Context(), autoscalerConfig(cloud, nil))
	require.NoError(t, err)
	defer r.Close()

	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for ctx.Err() == nil && len(cloud.Addons()) == 0 {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	_, err = r.Deploy(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "installing", autoscalerInstalled(t, cloud).Status)

	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Addons())
}

func TestAutoscalerSparesAnAddonThatWasThere(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	theirs, err := cloud.PutAddon(ccesim.Addon{ClusterID: "prod-id"})
	require.NoError(t, err)
	tf := tftest.New(t, autoscalerConfig(cloud, nil))

	tf.ApplyFails(tftest.Failure{Address: autoscalerAddon, Text: "already has the add-on"})

	tf.Destroy()
	assert.Equal(t, theirs, autoscalerInstalled(t, cloud))
	require.NoError(t, cloud.DeleteAddon(theirs.ID))
}

// With depends_on, the look-ups and all that follows from them are unknown until apply.
func TestAutoscalerAsAChildOfANewCluster(t *testing.T) {
	t.Parallel()
	cloud := autoscalerCloud(t)
	dir := testenv.Files(t, map[string]string{"main.tf": `
		resource "terraform_data" "cluster" { input = "prod" }
		module "autoscaler" {
		  source        = "./autoscaler"
		  depends_on    = [terraform_data.cluster]
		  cluster_name  = terraform_data.cluster.output
		  region_name   = "cn-north-4"
		  addon_version = "1.32.5"
		  settings      = { logLevel = 2 }
		}`})
	require.NoError(t, os.CopyFS(filepath.Join(dir, "autoscaler"), modules.AddonAutoscaler))

	tftest.New(t, tfrunner.Config{Dir: dir, Providers: cloud.Providers()}).
		Apply(expect.Unknown("module.autoscaler."+autoscalerAddon, "cluster_id"))

	assert.Subset(t, autoscalerInstalled(t, cloud).Custom, map[string]any{"cluster_id": "prod-id", "logLevel": 2.0})
}
