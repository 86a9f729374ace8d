package test

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// mockShapes is a resource with each shape that a schema can have. It panics if it is ever applied.
type mockShapes struct{ resource.Resource }

func (mockShapes) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "echo_shapes"
}

func (mockShapes) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	inner := map[string]schema.Attribute{
		"name": schema.StringAttribute{Optional: true},
		"id":   schema.StringAttribute{Computed: true},
		"size": schema.Int64Attribute{Optional: true, Computed: true},
	}
	nested := schema.NestedAttributeObject{Attributes: inner}
	resp.Schema.Attributes = map[string]schema.Attribute{
		"ready":    schema.BoolAttribute{Computed: true},
		"anything": schema.DynamicAttribute{Optional: true, Computed: true},
		"password": schema.StringAttribute{Optional: true, WriteOnly: true},
		"zones":    schema.SetAttribute{Computed: true, ElementType: types.StringType},
		"labels":   schema.MapAttribute{Computed: true, ElementType: types.StringType},
		"status":   schema.ListNestedAttribute{Computed: true, NestedObject: nested},
		"defaults": schema.SingleNestedAttribute{Optional: true, Computed: true, Attributes: inner},
		"by_name":  schema.MapNestedAttribute{Optional: true, NestedObject: nested},
		"members":  schema.SetNestedAttribute{Optional: true, NestedObject: nested},
	}
	resp.Schema.Blocks = map[string]schema.Block{
		"one":  schema.SingleNestedBlock{Attributes: inner},
		"step": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: inner}},
		"rule": schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: inner}},
	}
}

func mockShapesSandbox(t *testing.T, body string, values map[string]any) *tftest.Sandbox {
	t.Helper()
	echo := &echoProvider{resources: []func() resource.Resource{func() resource.Resource { return mockShapes{} }}}
	return tftest.New(t, tfrunner.Config{
		Dir:       testenv.Files(t, map[string]string{"main.tf": requireEcho + body}), // without the word that the provider requires
		Providers: []tfrunner.Provider{{Source: "example.test/acme/echo", V6: providerserver.NewProtocol6(echo)}},
		Mocks:     []tfrunner.Mock{{Provider: "echo", Resources: map[string]tfrunner.Stub{"echo_shapes": {Values: values}}}},
	})
}

func TestMockFillsEveryShape(t *testing.T) {
	t.Parallel()
	const s = "echo_shapes.s"
	invented := func(path string) tfplan.Check {
		return cannotTell(t, expect.Attr(s, path, expect.Not("")), "the mock made up")
	}
	tf := mockShapesSandbox(t, `
		variable "names" { default = ["a", "b"] }
		resource "echo_shapes" "s" {
		  by_name = { for n in var.names : n => { name = n } }
		  members = [for n in var.names : { name = n }]
		  one { size = 5 }
		  dynamic "step" {
		    for_each = var.names
		    content { name = step.value }
		  }
		  dynamic "rule" {
		    for_each = var.names
		    content { name = rule.value }
		  }
		}`, map[string]any{
		"anything": map[string]any{"deep": []int{1, 2}},
		"status":   []map[string]any{{"name": "up"}, {"size": 7}},
		"step":     []map[string]any{{"id": "first"}},
		"rule":     map[string]any{"size": 9},
		"one":      map[string]any{"size": 6},
	})
	tf.Apply(expect.Unknown(s, "step[1].id"), expect.Unknown(s, "by_name.a.size"), expect.Unknown(s, "defaults"))
	tf.State(
		invented("ready"),
		expect.Attr(s, "anything.deep", []int{1, 2}),
		invented("zones[2]"),
		cannotTell(t, expect.NoAttr(s, "labels.any"), "echo_shapes.labels"),
		expect.Attr(s, "status[0].name", "up"), invented("status[0].id"), expect.Attr(s, "status[1].size", 7),
		invented("defaults.id"), invented("defaults.name"),
		expect.Attr(s, "one.size", 5),
		expect.Attr(s, "step[0].id", "first"), invented("step[1].id"),
		expect.Attr(s, "rule[0].size", 9), expect.Attr(s, "rule[1].size", 9),
	)
	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"names": []string{"a", "c", "d"}})
	tf.Apply(expect.Action(s, tfplan.Update), expect.Unknown(s, "step[2].id"))
	tf.State(expect.Attr(s, "step[0].id", "first"), invented("step[2].id"))
	tf.Plan(expect.NoChanges())
}

func TestMockDropsWriteOnlyValues(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.11", "1.11")
	tf := mockShapesSandbox(t, `resource "echo_shapes" "s" { password = "not for the state" }`, nil)
	tf.Apply(expect.Attr("echo_shapes.s", "password", nil))
	tf.Plan(expect.NoChanges())
}
