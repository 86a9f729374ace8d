package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func main() {
	opts := providerserver.ServeOpts{Address: "tfrunner.test/v6/fake", ProtocolVersion: 6}
	if strings.HasSuffix(strings.TrimSuffix(os.Args[0], ".exe"), "_x5") {
		opts = providerserver.ServeOpts{Address: "tfrunner.test/v5/fake", ProtocolVersion: 5}
	}
	newProvider := func() provider.Provider { return fake{new(cloud)} }
	if err := providerserver.Serve(context.Background(), newProvider, opts); err != nil {
		log.Fatal(err)
	}
}

// fake keeps one configuration for the whole process, as real providers do.
type fake struct{ cloud *cloud }

type settings struct {
	Dir    types.String `tfsdk:"dir"`
	Region types.String `tfsdk:"region"`
	Token  types.String `tfsdk:"token"`
}

func (fake) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "fake"
}

func (fake) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"dir":    schema.StringAttribute{Optional: true},
		"region": schema.StringAttribute{Optional: true},
		"token":  schema.StringAttribute{Optional: true, Sensitive: true},
	}
}

func (fake) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	var s settings
	resp.Diagnostics.Append(req.Config.Get(ctx, &s)...)
	switch s.region() {
	case "invalid":
		resp.Diagnostics.AddAttributeError(path.Root("region"), "Invalid region", "There is no such region.")
	case "deprecated":
		resp.Diagnostics.AddAttributeWarning(path.Root("region"), "Deprecated region", "Choose another region.")
	}
}

func (p fake) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var s settings
	resp.Diagnostics.Append(req.Config.Get(ctx, &s)...)
	p.cloud.account.Store(&account{dir: cmp.Or(s.Dir.ValueString(), os.Getenv("FAKE_DIR")), region: s.region()})
	p.cloud.token.CompareAndSwap(nil, new(p.cloud.validToken()))
	report(&resp.Diagnostics, p.cloud.record("configure", s.region()))
}

func (s settings) region() string {
	return cmp.Or(s.Region.ValueString(), os.Getenv("FAKE_REGION"), "nowhere")
}

func (p fake) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return objectResource{p.cloud, "fake_object"} },
		func() resource.Resource { return itemResource{objectResource{p.cloud, "fake_item"}} },
	}
}

func (p fake) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return lookupSource(p) },
		func() datasource.DataSource { return processSource(p) },
	}
}

func (p fake) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return tokenResource(p) }}
}

func (fake) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return upperFunction{} }}
}
