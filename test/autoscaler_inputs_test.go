package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Each layer sets, to its own rank, one variable that no later layer sets and one that the next does.
func TestAutoscalerPrecedence(t *testing.T) {
	t.Setenv("TF_VAR_scale_down_delay_after_add", "1")
	t.Setenv("TF_VAR_scale_down_delay_after_delete", "1")
	t.Setenv("TF_VAR_flavor", "flavor2") // over the default
	dir := testenv.Files(t, map[string]string{
		"terraform.tfvars":      "scale_down_delay_after_delete = 2\nscale_down_delay_after_failure = 2",
		"terraform.tfvars.json": `{"scale_down_delay_after_failure": 33, "scale_down_unneeded_time": 33}`,
		"a.auto.tfvars.json":    `{"scale_down_unneeded_time": 4, "max_nodes": 4}`,
		"b.auto.tfvars":         "max_nodes = 5\nmax_cores = 5",
		"first.tfvars":          "max_cores = 6\nmax_memory_gib = 6",
		"last.tfvars":           "settings = { logLevel = 8 }",
	})
	require.NoError(t, os.CopyFS(dir, modules.AddonAutoscaler))
	cloud := autoscalerCloud(t)

	tftest.New(t, tfrunner.Config{Dir: dir, Providers: cloud.Providers(), Vars: []tfvars.Source{
		tfvars.File(filepath.Join(dir, "first.tfvars")),
		tfvars.Values{"max_memory_gib": 7, "settings": map[string]int{"logLevel": 7}},
		tfvars.File(filepath.Join(dir, "last.tfvars")),
		tfvars.Values{"cluster_name": "prod", "region_name": ccesim.DefaultRegion, "addon_version": "1.32.5"},
	}}).Apply()

	addon := autoscalerInstalled(t, cloud)
	assert.Equal(t, "autoscaler", addon.Template, "a default that nothing overrides")
	assert.Equal(t, "HA", addon.Flavor["name"])
	assert.Subset(t, addon.Custom, map[string]any{
		"scaleDownDelayAfterAdd":     1.0,
		"scaleDownDelayAfterDelete":  2.0,
		"scaleDownDelayAfterFailure": 33.0, // 3 is the template's default
		"scaleDownUnneededTime":      4.0,
		"maxNodesTotal":              5.0,
		"coresTotal":                 6.0,
		"memoryTotal":                7.0,
		"logLevel":                   8.0,
	})
}

func TestAutoscalerSettings(t *testing.T) {
	t.Parallel()
	type object = map[string]any
	cloud := autoscalerCloud(t)
	tf := tftest.New(t, autoscalerConfig(cloud, tfvars.Values{
		"scale_down_enabled":               true,
		"scale_down_delay_after_add":       0,
		"scale_down_utilization_threshold": 0.35,
		"scale_up_cpu_threshold":           0.8,
		"scale_up_memory_threshold":        0.9,
		"tolerations": []object{
			{"key": "dedicated", "value": `<système> "${x}"`},
			{"operator": "Exists", "effect": "NoExecute", "toleration_seconds": 30},
		},
		"settings": object{"expander": "least-waste", "annotations": object{"team": "平台"}, "multiAZEnabled": true, "logLevel": nil},
	}))

	plan := tf.Plan(expect.Attr(autoscalerAddon, "values[0].flavor_json", expect.Contains(`"name":"Single"`)))
	_, err := tf.Runner().Apply(t.Context(), plan)
	require.NoError(t, err)

	addon := autoscalerInstalled(t, cloud)
	assert.Subset(t, addon.Custom, object{
		"scaleDownEnabled":               true,
		"scaleDownDelayAfterAdd":         0.0,
		"scaleDownUtilizationThreshold":  0.35,
		"scaleUpCpuUtilizationThreshold": 0.8,
		"scaleUpMemUtilizationThreshold": 0.9,
		"tolerations": []any{
			object{"key": "dedicated", "operator": "Equal", "value": `<système> "${x}"`},
			object{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30.0},
		},
		"expander":       "least-waste",
		"annotations":    object{"team": "平台"},
		"multiAZEnabled": true,
		"logLevel":       4.0,
	})
	assert.NoError(t, plan.Check( // the module sends every setting, and leaves none to the cloud
		expect.Attr(autoscalerAddon, "values[0].custom_json", addon.Custom),
		expect.Attr(autoscalerAddon, "values[0].basic_json", addon.Basic),
	))
}

func TestAutoscalerFailsAtPlanTime(t *testing.T) {
	t.Parallel()
	type values = tfvars.Values
	type failures = []tftest.Failure
	for name, test := range map[string]struct {
		vars values
		want failures
	}{
		"no cluster or project chosen": {values{"cluster_name": nil, "region_name": ""}, failures{
			{Text: "No cluster was chosen. Set cluster_id or cluster_name."},
			{Text: "No project was chosen. Set project_id, or region_name"},
		}},
		"no such cluster name": {values{"cluster_name": "far"}, failures{
			{Text: `No cluster is named "far" in cn-north-4. Check cluster_name and the region, or set cluster_id.`},
		}},
		"several clusters": {values{"cluster_name": "twin"}, failures{
			{Text: `2 clusters are named "twin". Set cluster_id to one of: twin-1, twin-2.`},
		}},
		"no such cluster id": {values{"cluster_id": "other"}, failures{{Text: "check cluster_id"}}},
		"no project": {values{"cluster_id": "prod-id", "region_name": "nowhere-1"}, failures{
			{Text: `No project was found for the region "nowhere-1". Check region_name, or set project_id.`},
		}},
		"no such template": {values{"addon_template_name": "autoscale"}, failures{{Text: "use one of: autoscaler"}}},
		"no such version":  {values{"addon_version": "1.32.99"}, failures{{Text: `has no version "1.32.99"; use one of: 1.31.85, 1.32.5`}}},
		"version unfit for a named cluster": {values{"cluster_name": "next"}, failures{
			{Text: "Add-on version 1.32.5 does not fit a v1.33 cluster; it supports v1.32.*. Set addon_version"},
		}},
		"version unfit for a cluster id": {values{"cluster_id": "prod-id", "addon_version": "1.33.5"}, failures{
			{Text: "Add-on version 1.33.5 does not fit a v1.32 cluster"},
		}},
		"flavor and settings": {
			values{"flavor": "custom", "max_nodes": 5, "settings": map[string]any{"loglevel": 1, "multiAZEnabled": "yes", "maxNodesTotal": 6}},
			failures{
				{Text: `Unknown flavor "custom". Set flavor to one of: flavor1 (Single), flavor2 (HA).`},
				{Text: "Unknown setting: loglevel. Remove it, or use one that this add-on version has: annotations,"},
				{Text: "Wrong type in settings: multiAZEnabled must be a bool."},
				{Text: "Set twice: maxNodesTotal. Remove it from settings"},
			},
		},
		"invalid values": {
			values{
				"addon_version": "latest", "scale_down_delay_after_add": -1, "scale_down_delay_after_delete": 0.5,
				"scale_down_delay_after_failure": -1, "scale_down_unneeded_time": 1.5, "scale_down_utilization_threshold": 50,
				"scale_up_cpu_threshold": -0.1, "scale_up_memory_threshold": 1.1, "max_nodes": 0, "max_cores": 1.5, "max_memory_gib": -1,
				"tolerations": []map[string]any{{"operator": "Exists", "value": "v"}},
				"settings":    map[string]string{"tenant_id": "p"},
			},
			failures{
				{Variable: "addon_version"}, {Variable: "scale_down_delay_after_add"}, {Variable: "scale_down_delay_after_delete"},
				{Variable: "scale_down_delay_after_failure"}, {Variable: "scale_down_unneeded_time"},
				{Variable: "scale_down_utilization_threshold"}, {Variable: "scale_up_cpu_threshold"}, {Variable: "scale_up_memory_threshold"},
				{Variable: "max_nodes"}, {Variable: "max_cores"}, {Variable: "max_memory_gib"},
				{Variable: "tolerations", Text: "operator"}, {Variable: "settings", Text: "tenant_id"},
			},
		},
		// OpenTofu reports only the first rule that a variable breaks.
		"unknown effect, and settings that are no object": {
			values{"tolerations": []map[string]any{{"key": "k", "effect": "Never"}}, "settings": "logLevel=2"},
			failures{{Variable: "tolerations", Text: "effect to NoSchedule"}, {Variable: "settings", Text: "Set settings to an object"}},
		},
		"seconds without NoExecute": {
			values{"tolerations": []map[string]any{{"key": "k", "toleration_seconds": 1}}},
			failures{{Variable: "tolerations", Text: "only with the effect NoExecute"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tftest.New(t, autoscalerConfig(autoscalerCloud(t), test.vars)).PlanFails(test.want...)
		})
	}
}
