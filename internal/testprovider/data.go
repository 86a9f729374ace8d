package main

import (
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type lookupSource struct{ cloud *cloud }

func (lookupSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "fake_lookup"
}

func (lookupSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name":   schema.StringAttribute{Required: true},
		"fail":   schema.BoolAttribute{Optional: true},
		"value":  schema.StringAttribute{Computed: true},
		"region": schema.StringAttribute{Computed: true},
	}
}

func (d lookupSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m struct {
		Name   string  `tfsdk:"name"`
		Fail   *bool   `tfsdk:"fail"`
		Value  *string `tfsdk:"value"`
		Region *string `tfsdk:"region"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	var failures int64
	if m.Fail != nil && *m.Fail {
		failures = -1
	}
	if report(&resp.Diagnostics, d.cloud.begin("lookup", m.Name, failures)) {
		return
	}
	if s, err := d.cloud.load(m.Name); !report(&resp.Diagnostics, err) {
		m.Value, m.Region = s.Value, &s.Region
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

type processSource struct{ cloud *cloud }

func (processSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "fake_process"
}

func (processSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"path":      schema.StringAttribute{Optional: true},
		"env":       schema.StringAttribute{Optional: true},
		"content":   schema.StringAttribute{Computed: true},
		"env_value": schema.StringAttribute{Computed: true},
		"region":    schema.StringAttribute{Computed: true},
	}
}

func (d processSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m struct {
		Path     types.String `tfsdk:"path"`
		Env      types.String `tfsdk:"env"`
		Content  types.String `tfsdk:"content"`
		EnvValue types.String `tfsdk:"env_value"`
		Region   types.String `tfsdk:"region"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	if !m.Path.IsNull() {
		content, err := os.ReadFile(m.Path.ValueString())
		if report(&resp.Diagnostics, err) {
			return
		}
		m.Content = types.StringValue(string(content))
	}
	if value, ok := os.LookupEnv(m.Env.ValueString()); ok {
		m.EnvValue = types.StringValue(value)
	}
	m.Region = types.StringValue(d.cloud.current().region)
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}
