// Package standin is a Terraform provider with the schema that huaweicloud/huaweicloud has
// for CCE add-ons. It calls one simulator, whatever endpoints and keys its configuration names.
package standin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

// A Provider is one configuration of the stand-in.
type Provider struct {
	client *api.Client
	region string
}

// New returns a provider that works in region unless it is configured with another.
func New(client *api.Client, region string) *Provider {
	return &Provider{client, region}
}

// Metadata names the provider.
func (*Provider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "huaweicloud"
}

// Schema takes all the real provider's arguments, so that a real provider block can stay as it is.
func (*Provider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	optional, required := schema.StringAttribute{Optional: true}, schema.StringAttribute{Required: true}
	secret, number := schema.StringAttribute{Optional: true, Sensitive: true}, schema.Int64Attribute{Optional: true}

	arguments := map[string]schema.Attribute{
		"max_retries": number,
		"ignore_tags": schema.ListAttribute{Optional: true, ElementType: types.StringType},
	}
	declare := func(kind schema.Attribute, names string) {
		for name := range strings.FieldsSeq(names) {
			arguments[name] = kind
		}
	}
	declare(secret, "access_key secret_key security_token password token")
	declare(optional, `region cloud auth_url signing_algorithm profile shared_config_file cacert_file cert key
		project_id project_name tenant_id tenant_name domain_id domain_name user_id user_name
		enterprise_project_id agency_name agency_domain_name delegated_project`)
	declare(schema.BoolAttribute{Optional: true}, "insecure regional enable_force_new skip_check_upgrade skip_check_website_type")
	declare(schema.MapAttribute{Optional: true, ElementType: types.StringType}, "endpoints default_tags")

	resp.Schema = schema.Schema{Attributes: arguments, Blocks: map[string]schema.Block{
		"assume_role": schema.ListNestedBlock{
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"agency_name": required, "domain_id": optional, "domain_name": optional, "duration": number,
			}},
		},
		"assume_role_with_oidc": schema.ListNestedBlock{
			Validators: []validator.List{listvalidator.SizeAtMost(1)},
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"agency_name": required, "domain_id": required, "idp_id": required,
				"id_token": secret, "id_token_file": optional, "duration": number,
			}},
		},
	}}
}

// Configure reads the region, the one argument that has an effect.
func (p *Provider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var region types.String
	resp.Diagnostics = req.Config.GetAttribute(ctx, path.Root("region"), &region)
	p.region = p.regionOr(region).ValueString()
}

// Resources lists the one resource type.
func (p *Provider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return addon{p} }}
}

// DataSources lists the three look-ups.
func (p *Provider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		lookup[clustersModel]{"cce_clusters", clustersSchema, p.readClusters}.new,
		lookup[templateModel]{"cce_addon_template", templateSchema, p.readTemplate}.new,
		lookup[projectsModel]{"identity_projects", projectsSchema, p.readProjects}.new,
	}
}

// regionOr returns a block's own region, or else the provider's.
func (p *Provider) regionOr(own types.String) types.String {
	return types.StringValue(cmp.Or(own.ValueString(), p.region))
}

func (p *Provider) projectID(ctx context.Context, region string) (string, error) {
	projects, err := p.client.Projects(ctx, region)
	if err != nil {
		return "", err
	}
	if len(projects) == 0 {
		return "", fmt.Errorf("the region %q has no project; check its name", region)
	}
	return projects[0].ID, nil
}
