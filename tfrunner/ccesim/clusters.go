package ccesim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

// A Cluster is a CCE cluster. Several may have one name.
type Cluster struct {
	Name    string
	Version string // of Kubernetes; by default v1.32. There are add-ons for v1.31 to v1.33.
	ID      string // by default a new UUID
	Region  string // by default the cluster is found in every region
}

// Clusters returns the clusters, oldest first, with their ids.
func (c *Cloud) Clusters() []Cluster {
	defer c.lock()()
	return slices.Clone(c.clusters)
}

// PutCluster adds a cluster, or replaces the one with its id and keeps that one's add-ons.
// It returns the cluster with its defaults filled in.
func (c *Cloud) PutCluster(cluster Cluster) Cluster {
	defer c.lock()()
	cluster.Version = "v" + strings.TrimPrefix(cmp.Or(cluster.Version, "v1.32"), "v")
	if cluster.ID == "" {
		cluster.ID = c.newID()
	}
	if i := c.clusterIndex(cluster.ID); i >= 0 {
		c.clusters[i] = cluster
	} else {
		c.clusters = append(c.clusters, cluster)
	}
	return cluster
}

// DeleteCluster removes a cluster and its add-ons at once. It fails if there is no such cluster.
func (c *Cloud) DeleteCluster(id string) error {
	defer c.lock()()
	if _, err := c.cluster(id); err != nil {
		return err
	}
	c.clusters = slices.DeleteFunc(c.clusters, func(cluster Cluster) bool { return cluster.ID == id })
	c.addons = slices.DeleteFunc(c.addons, func(a *addon) bool { return a.spec.ClusterID == id })
	return nil
}

func (c *Cloud) clusterIndex(id string) int {
	return slices.IndexFunc(c.clusters, func(cluster Cluster) bool { return cluster.ID == id })
}

func (c *Cloud) cluster(id string) (Cluster, *api.Error) {
	i := c.clusterIndex(id)
	if i < 0 {
		return Cluster{}, refusal(http.StatusNotFound, "no cluster has the id %q", id)
	}
	return c.clusters[i], nil
}

func (c *Cloud) listClusters(r *request) (api.List[api.Cluster], *api.Error) {
	list := api.List[api.Cluster]{Header: api.ClusterHeader, Items: []api.Cluster{}}
	project, err := c.project(r.PathValue("project"))
	for _, cluster := range c.clusters {
		if cluster.Region == "" || cluster.Region == project.Name {
			list.Items = append(list.Items, cluster.message(project.Name))
		}
	}
	return list, err
}

// message describes the cluster as a small one, with networks that lead nowhere.
func (cluster Cluster) message(region string) api.Cluster {
	m := api.Cluster{
		Header:   api.ClusterHeader,
		Metadata: api.Metadata{UID: cluster.ID, Name: cluster.Name},
		Spec: api.ClusterSpec{
			Type:        "VirtualMachine",
			Flavor:      "cce.s2.small",
			Version:     cluster.Version,
			Description: "Simulated by ccesim",
			ServiceCIDR: "10.96.0.0/16",
			Masters:     []api.Master{{AvailabilityZone: region + "a"}},
		},
	}
	m.Spec.HostNetwork.VPC = "vpc-" + cluster.ID
	m.Spec.HostNetwork.Subnet = "subnet-" + cluster.ID
	m.Spec.HostNetwork.SecurityGroup = "sg-" + cluster.ID
	m.Spec.ContainerNetwork.Mode = "vpc-router"
	m.Spec.ContainerNetwork.CIDR = "10.128.0.0/16"
	m.Spec.Authentication.Mode = "rbac"
	m.Spec.Extended.EnterpriseProjectID = "0"
	m.Status.Phase = "Available"
	m.Status.Endpoints = []api.Endpoint{{Type: "Internal", URL: "https://cluster.invalid:5443"}}
	return m
}
