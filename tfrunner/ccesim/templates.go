package ccesim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

const autoscaler = "autoscaler"

// Published releases, oldest first. Each fits the clusters that share its first two numbers.
const autoscalerVersions = "1.31.85 1.32.5 1.32.12 1.32.38 1.32.39 1.32.61 1.33.5 1.33.31 1.33.32 1.33.54"

func (c *Cloud) listTemplates(r *request) (api.List[api.Template], *api.Error) {
	var cluster Cluster
	var err *api.Error
	if id := r.clusterID(); id != "" {
		cluster, err = c.cluster(id)
	}
	list := api.List[api.Template]{Header: api.AddonHeader, Items: []api.Template{}}
	if cmp.Or(r.URL.Query().Get("addon_template_name"), autoscaler) == autoscaler {
		list.Items = append(list.Items, template(cluster))
	}
	return list, err
}

// template returns the autoscaler as a cluster sees it: every release, fitting or not.
func template(cluster Cluster) api.Template {
	t := api.Template{
		Header:   api.AddonHeader,
		Metadata: api.Metadata{UID: autoscaler, Name: autoscaler},
		Spec: api.TemplateSpec{
			Type:        "helm",
			Labels:      []string{"Scalability"},
			Description: "Adds and removes nodes as the workload changes",
		},
	}
	for version := range strings.FieldsSeq(autoscalerVersions) {
		t.Spec.Versions = append(t.Spec.Versions, release(cluster, version))
	}
	return t
}

// fitting returns the releases that can be installed on the cluster, oldest first.
func fitting(cluster Cluster) []string {
	return slices.DeleteFunc(strings.Fields(autoscalerVersions), func(version string) bool {
		return !regexp.MustCompile("^" + clusterPattern(version)).MatchString(cluster.Version)
	})
}

func clusterPattern(version string) string {
	return "v" + version[:strings.LastIndex(version, ".")] + ".*"
}

func release(cluster Cluster, version string) api.Release {
	region := cmp.Or(cluster.Region, DefaultRegion)
	basic := api.Object{
		"region":        region,
		"cceEndpoint":   "https://cce." + region + ".myhuaweicloud.com",
		"ecsEndpoint":   "https://ecs." + region + ".myhuaweicloud.com",
		"swr_addr":      "swr." + region + ".myhuaweicloud.com",
		"swr_user":      "hwofficial",
		"image_version": version,
		"platform":      "linux-amd64",
		"rbac_enabled":  true,
	}
	if cluster.Version != "" {
		basic["cluster_version"] = cluster.Version
	}
	patterns := []string{clusterPattern(version)}
	return api.Release{
		Version: version,
		Stable:  true,
		Input: api.Input{Basic: basic, Parameters: map[string]api.Object{
			"custom":  customDefaults(),
			"flavor1": flavor("Single", "One replica", 1),
			"flavor2": flavor("HA", "Two replicas, of which one stands by", 2),
		}},
		Supports: []api.Support{
			{ClusterType: "VirtualMachine", ClusterVersions: patterns},
			{ClusterType: "ARM64", ClusterVersions: patterns},
		},
	}
}

func flavor(name, description string, replicas int) api.Object {
	const cpu, memory = "1000m", "1000Mi"
	return api.Object{
		"name":        name,
		"description": description,
		"replicas":    replicas,
		"resources": []api.Object{
			{"name": autoscaler, "requestsCpu": cpu, "limitsCpu": cpu, "requestsMem": memory, "limitsMem": memory},
		},
	}
}

func customDefaults() api.Object {
	tolerate := func(taint string) api.Object {
		return api.Object{"key": "node.kubernetes.io/" + taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60}
	}
	return api.Object{
		// An install must fill these in.
		"cluster_id": "",
		"tenant_id":  "",

		// Limits of the cluster.
		"maxNodesTotal": 1000,
		"coresTotal":    32000,
		"memoryTotal":   128000,

		// Growing.
		"scaleUpUnscheduledPodEnabled":       true,
		"scaleUpUtilizationEnabled":          true,
		"scaleUpCpuUtilizationThreshold":     1,
		"scaleUpMemUtilizationThreshold":     1,
		"newEphemeralVolumesPodScaleUpDelay": 10,
		"maxNodeProvisionTime":               15,
		"expander":                           "priority,least-waste",
		"initialNodeGroupBackoffDuration":    "5m",
		"maxNodeGroupBackoffDuration":        "30m",
		"maxNodeGroupBinPackingDuration":     "10s",
		"ignoreLocalVolumeNodeAffinity":      false,

		// Shrinking.
		"scaleDownEnabled":                  false,
		"scaleDownUtilizationThreshold":     0.5,
		"scaleDownUnneededTime":             10,
		"scaleDownDelayAfterAdd":            10,
		"scaleDownDelayAfterDelete":         10,
		"scaleDownDelayAfterFailure":        3,
		"unremovableNodeRecheckTimeout":     5,
		"maxEmptyBulkDeleteFlag":            10,
		"resetUnNeededWhenScaleUp":          false,
		"ignoreDaemonSetsUtilization":       false,
		"skipNodesWithCustomControllerPods": true,

		// The autoscaler's own pods.
		"scanInterval":           "10s",
		"logLevel":               4,
		"annotations":            api.Object{},
		"multiAZEnabled":         false,
		"multiAZBalance":         false,
		"node_match_expressions": []api.Object{},
		"tolerations":            []api.Object{tolerate("not-ready"), tolerate("unreachable")},
		"podDisruptionBudget":    api.Object{"create": true, "maxUnavailable": 1},
	}
}
