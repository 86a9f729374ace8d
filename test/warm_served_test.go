package test

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// echoProvider has one data source, echo_word, which gives the word in the provider's block.
type echoProvider struct {
	word      string
	resources []func() resource.Resource
}

func (*echoProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "echo"
}

func (*echoProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{"word": schema.StringAttribute{Required: true}}
}

func (p *echoProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	resp.Diagnostics = req.Config.GetAttribute(ctx, path.Root("word"), &p.word)
}

func (p *echoProvider) Resources(context.Context) []func() resource.Resource { return p.resources }

func (p *echoProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return echoWord{p} }}
}

type echoWord struct{ provider *echoProvider }

func (echoWord) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "echo_word"
}

func (echoWord) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]dataschema.Attribute{"word": dataschema.StringAttribute{Computed: true}}
}

func (d echoWord) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	if d.provider.word == "panic" {
		panic("asked to")
	}
	resp.Diagnostics = resp.State.SetAttribute(ctx, path.Root("word"), d.provider.word)
}

func newEchoProvider() provider.Provider { return new(echoProvider) }

const requireEcho = `terraform {
  required_providers {
    echo = { source = "example.test/acme/echo" }
  }
}
`

func TestServedProviders(t *testing.T) {
	t.Parallel()
	v6 := tfrunner.Provider{
		Source: "example.test/acme/echo",
		V6:     func() tfprotov6.ProviderServer { return providerserver.NewProtocol6(newEchoProvider())() },
	}
	v5 := tfrunner.Provider{
		Source: v6.Source,
		V5:     func() tfprotov5.ProviderServer { return providerserver.NewProtocol5(newEchoProvider())() },
	}
	dir := testenv.Files(t, map[string]string{"main.tf": requireEcho + `
		variable "word" { default = "two" }
		provider "echo" { word = "one" }
		provider "echo" {
		  alias = "other"
		  word  = var.word
		}
		data "echo_word" "a" {}
		data "echo_word" "b" { provider = echo.other }
		output "words" { value = [data.echo_word.a.word, data.echo_word.b.word] }`})

	for name, served := range map[string]tfrunner.Provider{"protocol 5": v5, "protocol 6": v6} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tf := tftest.New(t, tfrunner.Config{Dir: dir, Providers: []tfrunner.Provider{served}})
			tf.SetVars(tfvars.Values{"word": "panic"})
			_, err := tf.Runner().Plan(t.Context())
			require.ErrorContains(t, err, "provider example.test/acme/echo crashed")
			assert.ErrorContains(t, err, "panic: asked to")

			tf.SetVars(tfvars.Values{"word": "two"})
			tf.Plan(expect.Output("words", []string{"one", "two"}))
		})
	}
	for want, list := range map[string][]tfrunner.Provider{
		"set either V6 or V5": {{Source: v6.Source}},
		"is served twice":     {v5, v6},
	} {
		_, err := tftest.New(t, tfrunner.Config{Dir: dir, Providers: list}).Runner().Plan(t.Context())
		assert.ErrorContains(t, err, want)
	}
}
