package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

type addonModel struct {
	ID          types.String   `tfsdk:"id"`
	Region      types.String   `tfsdk:"region"`
	ClusterID   types.String   `tfsdk:"cluster_id"`
	Template    types.String   `tfsdk:"template_name"`
	Version     types.String   `tfsdk:"version"`
	Status      types.String   `tfsdk:"status"`
	Description types.String   `tfsdk:"description"`
	Values      []valuesModel  `tfsdk:"values"`
	Timeouts    *timeoutsModel `tfsdk:"timeouts"`
}

type valuesModel struct {
	Basic      map[string]*string `tfsdk:"basic"`
	Custom     map[string]*string `tfsdk:"custom"`
	Flavor     map[string]*string `tfsdk:"flavor"`
	BasicJSON  types.String       `tfsdk:"basic_json"`
	CustomJSON types.String       `tfsdk:"custom_json"`
	FlavorJSON types.String       `tfsdk:"flavor_json"`
}

type timeoutsModel struct {
	Create types.String `tfsdk:"create"`
	Update types.String `tfsdk:"update"`
	Delete types.String `tfsdk:"delete"`
}

func (addon) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	type modifiers = []planmodifier.String
	keep, replace := stringplanmodifier.UseStateForUnknown(), stringplanmodifier.RequiresReplace()

	asMap := schema.MapAttribute{Optional: true, ElementType: types.StringType}
	asJSON := func(relation func(...path.Expression) validator.String, twin string) schema.Attribute {
		return schema.StringAttribute{
			Optional:      true,
			Validators:    []validator.String{isJSON, relation(path.MatchRelative().AtParent().AtName(twin))},
			PlanModifiers: modifiers{sameJSON{}},
		}
	}
	duration := schema.StringAttribute{Optional: true, Validators: []validator.String{isDuration}}

	resp.Schema.Attributes = map[string]schema.Attribute{
		"id":            schema.StringAttribute{Optional: true, Computed: true, PlanModifiers: modifiers{keep}},
		"region":        schema.StringAttribute{Optional: true, Computed: true, PlanModifiers: modifiers{keep, replace}},
		"cluster_id":    schema.StringAttribute{Required: true, PlanModifiers: modifiers{replace}},
		"template_name": schema.StringAttribute{Required: true, PlanModifiers: modifiers{replace}},
		"version":       schema.StringAttribute{Optional: true, Computed: true, PlanModifiers: modifiers{keep}},
		"status":        schema.StringAttribute{Computed: true, PlanModifiers: modifiers{keep}},
		"description":   schema.StringAttribute{Computed: true, PlanModifiers: modifiers{keep}},
	}
	resp.Schema.Blocks = map[string]schema.Block{
		"values": schema.ListNestedBlock{
			Validators: []validator.List{listvalidator.SizeAtMost(1)},
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"basic":       asMap,
				"custom":      asMap,
				"flavor":      asMap,
				"basic_json":  asJSON(stringvalidator.ExactlyOneOf, "basic"),
				"custom_json": asJSON(stringvalidator.ConflictsWith, "custom"),
				"flavor_json": asJSON(stringvalidator.ConflictsWith, "flavor"),
			}},
		},
		"timeouts": schema.SingleNestedBlock{
			Attributes: map[string]schema.Attribute{"create": duration, "update": duration, "delete": duration},
		},
	}
}

// spec returns the request that installs m, or upgrades to it.
func (m *addonModel) spec() (api.AddonSpec, error) {
	var v valuesModel
	if len(m.Values) > 0 {
		v = m.Values[0]
	}
	basic, basicErr := object("basic", v.Basic, v.BasicJSON)
	custom, customErr := object("custom", v.Custom, v.CustomJSON)
	flavor, flavorErr := object("flavor", v.Flavor, v.FlavorJSON)
	return api.AddonSpec{
		ClusterID: m.ClusterID.ValueString(),
		Template:  m.Template.ValueString(),
		Version:   m.Version.ValueString(),
		Values:    api.Values{Basic: basic, Custom: custom, Flavor: flavor},
	}, errors.Join(basicErr, customErr, flavorErr)
}

// object returns one part of the values, from whichever of its two arguments is set.
func object(name string, asMap map[string]*string, asJSON types.String) (api.Object, error) {
	values := api.Object{}
	for key, value := range asMap {
		if value != nil {
			values[key] = *value
		}
	}
	if text := asJSON.ValueString(); text != "" && json.Unmarshal([]byte(text), &values) != nil {
		return nil, fmt.Errorf("%s_json must hold an object", name)
	}
	return values, nil
}

// observe takes in what the cloud reports. Like the real provider, it never reads values back.
func (m *addonModel) observe(a api.Addon) {
	m.ID = types.StringValue(a.Metadata.UID)
	m.ClusterID = types.StringValue(a.Spec.ClusterID)
	m.Template = types.StringValue(a.Spec.Template)
	m.Version = types.StringValue(a.Spec.Version)
	m.Description = types.StringValue(a.Spec.Description)
	m.Status = types.StringValue(a.Status.Status)
}

// timeouts returns how long each operation may take.
func (m *addonModel) timeouts() (create, update, remove time.Duration) {
	var set timeoutsModel
	if m.Timeouts != nil {
		set = *m.Timeouts
	}
	or := func(text types.String, fallback time.Duration) time.Duration {
		if d, err := time.ParseDuration(text.ValueString()); err == nil {
			return d
		}
		return fallback
	}
	return or(set.Create, 10*time.Minute), or(set.Update, 10*time.Minute), or(set.Delete, 3*time.Minute)
}

// A format validates a string that is known and not empty.
type format struct {
	name  string
	valid func(string) bool
}

var (
	isJSON     = format{"valid JSON", func(s string) bool { return json.Valid([]byte(s)) }}
	isDuration = format{"a duration such as 10m", func(s string) bool { _, err := time.ParseDuration(s); return err == nil }}
)

func (f format) Description(context.Context) string             { return "must be " + f.name }
func (f format) MarkdownDescription(ctx context.Context) string { return f.Description(ctx) }

func (f format) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if text := req.ConfigValue.ValueString(); text != "" && !f.valid(text) {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid value", fmt.Sprintf("%s %s.", req.Path, f.Description(ctx)))
	}
}

// sameJSON plans no change between two spellings of one JSON value.
type sameJSON struct{}

func (sameJSON) Description(context.Context) string               { return "compared as JSON" }
func (s sameJSON) MarkdownDescription(ctx context.Context) string { return s.Description(ctx) }

func (sameJSON) PlanModifyString(_ context.Context, req planmodifier.StringRequest, resp *planmodifier.StringResponse) {
	var before, after any
	if json.Unmarshal([]byte(req.StateValue.ValueString()), &before) == nil &&
		json.Unmarshal([]byte(req.PlanValue.ValueString()), &after) == nil && reflect.DeepEqual(before, after) {
		resp.PlanValue = req.StateValue
	}
}
