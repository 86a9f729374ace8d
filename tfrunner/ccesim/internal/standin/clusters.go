package standin

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

type clustersModel struct {
	ID                  types.String   `tfsdk:"id"`
	Region              types.String   `tfsdk:"region"`
	Name                types.String   `tfsdk:"name"`
	ClusterID           types.String   `tfsdk:"cluster_id"`
	Type                types.String   `tfsdk:"cluster_type"`
	VPC                 types.String   `tfsdk:"vpc_id"`
	EnterpriseProjectID types.String   `tfsdk:"enterprise_project_id"`
	Status              types.String   `tfsdk:"status"`
	IDs                 []string       `tfsdk:"ids"`
	Clusters            []clusterModel `tfsdk:"clusters"`
}

type clusterModel struct {
	ID                  string         `tfsdk:"id"`
	Name                string         `tfsdk:"name"`
	Status              string         `tfsdk:"status"`
	Flavor              string         `tfsdk:"flavor_id"`
	Version             string         `tfsdk:"cluster_version"`
	Type                string         `tfsdk:"cluster_type"`
	Description         string         `tfsdk:"description"`
	BillingMode         int64          `tfsdk:"billing_mode"`
	VPC                 string         `tfsdk:"vpc_id"`
	Subnet              string         `tfsdk:"subnet_id"`
	SecurityGroup       string         `tfsdk:"security_group_id"`
	ContainerMode       string         `tfsdk:"container_network_type"`
	ContainerCIDR       string         `tfsdk:"container_network_cidr"`
	ENISubnet           string         `tfsdk:"eni_subnet_id"`
	ENICIDR             string         `tfsdk:"eni_subnet_cidr"`
	ServiceCIDR         string         `tfsdk:"service_network_cidr"`
	Authentication      string         `tfsdk:"authentication_mode"`
	EnterpriseProjectID string         `tfsdk:"enterprise_project_id"`
	Masters             []api.Master   `tfsdk:"masters"`
	Endpoints           []api.Endpoint `tfsdk:"endpoints"`
	KubeConfig          string         `tfsdk:"kube_config_raw"`
	CertificateClusters []types.Object `tfsdk:"certificate_clusters"`
	CertificateUsers    []types.Object `tfsdk:"certificate_users"`
}

func clustersSchema() map[string]schema.Attribute {
	cluster := objectOfStrings(`id name status flavor_id cluster_version cluster_type description
		vpc_id subnet_id security_group_id container_network_type container_network_cidr eni_subnet_id eni_subnet_cidr
		service_network_cidr authentication_mode enterprise_project_id kube_config_raw`)
	cluster.AttrTypes["billing_mode"] = types.Int64Type
	cluster.AttrTypes["masters"] = types.ListType{ElemType: objectOfStrings("availability_zone")}
	cluster.AttrTypes["endpoints"] = types.SetType{ElemType: objectOfStrings("url type")}
	cluster.AttrTypes["certificate_clusters"] = types.ListType{ElemType: objectOfStrings("name server certificate_authority_data")}
	cluster.AttrTypes["certificate_users"] = types.ListType{ElemType: objectOfStrings("name client_certificate_data client_key_data")}

	return map[string]schema.Attribute{
		"id":                    defaultedString,
		"region":                defaultedString,
		"name":                  optionalString,
		"cluster_id":            optionalString,
		"cluster_type":          optionalString,
		"vpc_id":                optionalString,
		"enterprise_project_id": optionalString,
		"status":                optionalString,
		"ids":                   schema.ListAttribute{Computed: true, ElementType: types.StringType},
		"clusters":              schema.ListAttribute{Computed: true, ElementType: cluster},
	}
}

func objectOfStrings(names string) types.ObjectType {
	object := types.ObjectType{AttrTypes: map[string]attr.Type{}}
	for name := range strings.FieldsSeq(names) {
		object.AttrTypes[name] = types.StringType
	}
	return object
}

func (p *Provider) readClusters(ctx context.Context, m *clustersModel) error {
	m.Region = p.regionOr(m.Region)
	project, err := p.projectID(ctx, m.Region.ValueString())
	if err != nil {
		return err
	}
	all, err := p.client.Clusters(ctx, project)
	if err != nil {
		return err
	}
	m.IDs, m.Clusters = []string{}, []clusterModel{}
	for _, message := range all {
		if cluster := newClusterModel(message); m.matches(cluster) {
			m.IDs, m.Clusters = append(m.IDs, cluster.ID), append(m.Clusters, cluster)
		}
	}
	m.ID = listID(m.IDs)
	return nil
}

func (m *clustersModel) matches(c clusterModel) bool {
	is := func(filter types.String, value string) bool {
		return filter.ValueString() == "" || filter.ValueString() == value
	}
	return is(m.Name, c.Name) && is(m.ClusterID, c.ID) && is(m.Type, c.Type) && is(m.VPC, c.VPC) &&
		is(m.EnterpriseProjectID, c.EnterpriseProjectID) && is(m.Status, c.Status)
}

func newClusterModel(c api.Cluster) clusterModel {
	return clusterModel{
		ID:                  c.Metadata.UID,
		Name:                c.Metadata.Name,
		Status:              c.Status.Phase,
		Flavor:              c.Spec.Flavor,
		Version:             c.Spec.Version,
		Type:                c.Spec.Type,
		Description:         c.Spec.Description,
		BillingMode:         c.Spec.BillingMode,
		VPC:                 c.Spec.HostNetwork.VPC,
		Subnet:              c.Spec.HostNetwork.Subnet,
		SecurityGroup:       c.Spec.HostNetwork.SecurityGroup,
		ContainerMode:       c.Spec.ContainerNetwork.Mode,
		ContainerCIDR:       c.Spec.ContainerNetwork.CIDR,
		ENISubnet:           c.Spec.ENINetwork.SubnetID,
		ENICIDR:             c.Spec.ENINetwork.SubnetCIDR,
		ServiceCIDR:         c.Spec.ServiceCIDR,
		Authentication:      c.Spec.Authentication.Mode,
		EnterpriseProjectID: c.Spec.Extended.EnterpriseProjectID,
		Masters:             c.Spec.Masters,
		Endpoints:           c.Status.Endpoints,

		// What the real provider reports when it gets no certificates.
		KubeConfig:          "null\n",
		CertificateClusters: []types.Object{},
		CertificateUsers:    []types.Object{},
	}
}
