package ccesim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

func (c *Cloud) installAddon(r *request) (api.Addon, *api.Error) {
	spec, err := c.readSpec(r, Install, api.InstallAnnotation)
	if err != nil {
		return api.Addon{}, err
	}
	for _, key := range []string{"cluster_id", "tenant_id"} {
		if id, _ := spec.Values.Custom[key].(string); id == "" {
			return api.Addon{}, addonRefusal(http.StatusBadRequest, "the custom values need a %s", key)
		}
	}
	a, err := c.add(spec)
	if err != nil {
		return api.Addon{}, err
	}
	c.begin(a, Install, spec)
	return c.describe(a), nil
}

func (c *Cloud) upgradeAddon(r *request) (api.Addon, *api.Error) {
	spec, err := c.readSpec(r, Upgrade, api.UpgradeAnnotation)
	if err != nil {
		return api.Addon{}, err
	}
	a, err := c.addon(r.PathValue("addon"), spec.ClusterID)
	if err != nil {
		return api.Addon{}, err
	}
	if a.pending != nil || a.status == api.InstallFailed {
		return api.Addon{}, addonRefusal(http.StatusConflict, "an add-on with the status %s cannot be upgraded", a.status)
	}
	c.begin(a, Upgrade, spec)
	return c.describe(a), nil
}

func (c *Cloud) deleteAddon(r *request) (struct{}, *api.Error) {
	a, err := c.addon(r.PathValue("addon"), r.clusterID())
	if err == nil {
		c.begin(a, Delete, a.spec)
	}
	return struct{}{}, err
}

func (c *Cloud) showAddon(r *request) (api.Addon, *api.Error) {
	a, err := c.addon(r.PathValue("addon"), r.clusterID())
	if err != nil {
		return api.Addon{}, err
	}
	return c.describe(a), nil
}

func (c *Cloud) listAddons(r *request) (api.List[api.Addon], *api.Error) {
	list := api.List[api.Addon]{Header: api.AddonHeader, Items: []api.Addon{}}
	cluster, err := c.cluster(r.clusterID())
	name := r.URL.Query().Get("addon_template_name")
	for _, a := range c.addons {
		if a.spec.ClusterID == cluster.ID && (name == "" || name == a.spec.Template) {
			list.Items = append(list.Items, c.describe(a))
		}
	}
	return list, err
}

// readSpec returns the completed spec of a request to install or upgrade.
func (c *Cloud) readSpec(r *request, op Op, annotation string) (api.AddonSpec, *api.Error) {
	var sent api.Addon
	var problem string
	switch err := json.Unmarshal(r.body, &sent); {
	case err != nil:
		problem = err.Error()
	case sent.Header != api.AddonHeader:
		problem = "kind must be Addon, and apiVersion v3"
	case sent.Metadata.Annotations[annotation] != string(op):
		problem = "the annotation " + annotation + " must be " + string(op)
	case sent.Spec.ClusterID == "":
		problem = "spec.clusterID is missing"
	case cmp.Or(r.clusterID(), sent.Spec.ClusterID) != sent.Spec.ClusterID:
		problem = "spec.clusterID is not the cluster that the request was sent to"
	case sent.Spec.Values.Basic == nil:
		problem = "spec.values.basic is missing"
	case op == Upgrade && sent.Spec.Version == "":
		problem = "spec.version is missing"
	default:
		return c.complete(sent.Spec)
	}
	return api.AddonSpec{}, addonRefusal(http.StatusBadRequest, "invalid request: %s", problem)
}

func (c *Cloud) describe(a *addon) api.Addon {
	cluster, _ := c.cluster(a.spec.ClusterID) // an add-on goes with its cluster
	targets := fitting(cluster)
	m := api.Addon{
		Header: api.AddonHeader,
		Metadata: api.Metadata{
			UID:     a.id,
			Name:    a.spec.Template,
			Created: a.created.UTC().Format(time.RFC3339),
			Updated: a.updated.UTC().Format(time.RFC3339),
		},
		Spec: a.spec,
		Status: api.AddonStatus{
			Status:         a.status,
			TargetVersions: targets[slices.Index(targets, a.spec.Version)+1:],
			Current:        release(cluster, a.spec.Version),
		},
	}
	if strings.HasSuffix(a.status, "Failed") {
		m.Status.Reason, m.Status.Message = "Injected", "the simulator was told to fail"
	}
	return m
}
