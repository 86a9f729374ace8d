package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
)

type tokenResource struct{ cloud *cloud }

func (tokenResource) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "fake_token"
}

func (tokenResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name":  schema.StringAttribute{Required: true},
		"value": schema.StringAttribute{Computed: true},
	}
}

func (r tokenResource) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var m struct {
		Name  string  `tfsdk:"name"`
		Value *string `tfsdk:"value"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	m.Value = new("token-" + m.Name + "-" + r.cloud.current().region)
	resp.Diagnostics.Append(resp.Result.Set(ctx, m)...)
	report(&resp.Diagnostics, r.cloud.record("open", m.Name))
}

func (r tokenResource) Close(_ context.Context, _ ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	report(&resp.Diagnostics, r.cloud.record("close", "token"))
}
