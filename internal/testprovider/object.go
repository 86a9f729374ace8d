package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type objectResource struct {
	cloud    *cloud
	typeName string
}

type object struct {
	ID          types.String `tfsdk:"id"`
	Region      types.String `tfsdk:"region"`
	Name        types.String `tfsdk:"name"`
	Value       types.String `tfsdk:"value"`
	Secret      types.String `tfsdk:"secret"`
	Tags        types.Map    `tfsdk:"tags"`
	Rules       types.List   `tfsdk:"rule"`
	CreateDelay types.String `tfsdk:"create_delay"`
	DeleteDelay types.String `tfsdk:"delete_delay"`
	FailCreates types.Int64  `tfsdk:"fail_creates"`
	FailDeletes types.Int64  `tfsdk:"fail_deletes"`
	SkipDestroy types.Bool   `tfsdk:"skip_destroy"`
	SkipUnlink  types.Bool   `tfsdk:"skip_unlink"`
	Crash       types.String `tfsdk:"crash"`
	Warning     types.String `tfsdk:"warning"`
}

func objectSchema() schema.Schema {
	stable := schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}}
	text := schema.StringAttribute{Optional: true}
	number := schema.Int64Attribute{Optional: true}
	return schema.Schema{
		Attributes: map[string]schema.Attribute{
			"id":           stable,
			"region":       stable,
			"name":         schema.StringAttribute{Required: true, PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()}},
			"value":        text,
			"secret":       schema.StringAttribute{Optional: true, Sensitive: true},
			"tags":         schema.MapAttribute{Optional: true, ElementType: types.StringType},
			"create_delay": text,
			"delete_delay": text,
			"fail_creates": number,
			"fail_deletes": number,
			"skip_destroy": schema.BoolAttribute{Optional: true},
			"skip_unlink":  schema.BoolAttribute{Optional: true},
			"crash":        text,
			"warning":      text,
		},
		Blocks: map[string]schema.Block{
			"rule": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{"port": number}}},
		},
	}
}

func (r objectResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (objectResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = objectSchema()
}

func (objectResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var o object
	resp.Diagnostics.Append(req.Config.Get(ctx, &o)...)
	if summary := o.Warning.ValueString(); summary != "" {
		resp.Diagnostics.AddAttributeWarning(path.Root("warning"), summary, "The test asked for this warning.")
	}
}

func (r objectResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var o object
	resp.Diagnostics.Append(req.Plan.Get(ctx, &o)...)
	o.crashIn("plan")
	if region := r.cloud.current().region; o.Region.IsUnknown() && region != "" {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("region"), region)...)
	}
}

func (r objectResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var o object
	resp.Diagnostics.Append(req.Plan.Get(ctx, &o)...)
	o.ID, o.Region = o.Name, types.StringValue(r.cloud.current().region)
	ifTaken := os.O_EXCL
	if _, err := os.Stat(r.cloud.path(".upsert")); err == nil {
		ifTaken = os.O_TRUNC
	}
	if report(&resp.Diagnostics, r.begin("create", o, o.FailCreates.ValueInt64())) ||
		report(&resp.Diagnostics, r.save(o, os.O_CREATE|ifTaken)) ||
		report(&resp.Diagnostics, r.cloud.injected("finish", o.Name.ValueString())) ||
		report(&resp.Diagnostics, r.hold(ctx, o)) {
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, o)...)
	report(&resp.Diagnostics, wait(ctx, o.CreateDelay))
}

func (r objectResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var o object
	resp.Diagnostics.Append(req.State.Get(ctx, &o)...)
	if report(&resp.Diagnostics, r.begin("read", o, 0)) {
		return
	}
	s, err := r.cloud.load(o.Name.ValueString())
	if errors.Is(err, fs.ErrNotExist) {
		resp.State.RemoveResource(ctx)
	} else if !report(&resp.Diagnostics, err) {
		o.ID, o.Value, o.Region = o.Name, types.StringPointerValue(s.Value), types.StringValue(s.Region)
		resp.Diagnostics.Append(resp.State.Set(ctx, o)...)
	}
}

func (r objectResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var o object
	resp.Diagnostics.Append(req.Plan.Get(ctx, &o)...)
	if !report(&resp.Diagnostics, r.begin("update", o, 0)) && !report(&resp.Diagnostics, r.save(o, os.O_TRUNC)) {
		resp.Diagnostics.Append(resp.State.Set(ctx, o)...)
	}
}

func (r objectResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var o object
	resp.Diagnostics.Append(req.State.Get(ctx, &o)...)
	if report(&resp.Diagnostics, r.begin("delete", o, o.FailDeletes.ValueInt64())) ||
		report(&resp.Diagnostics, wait(ctx, o.DeleteDelay)) || o.SkipDestroy.ValueBool() || o.SkipUnlink.ValueBool() {
		return
	}
	if err := os.Remove(r.cloud.path(o.Name.ValueString())); !errors.Is(err, fs.ErrNotExist) {
		report(&resp.Diagnostics, err)
	}
}

func (objectResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("name"), req, resp)
}

func (r objectResource) begin(op string, o object, failures int64) error {
	err := r.cloud.begin(op, o.Name.ValueString(), failures)
	o.crashIn(op)
	return err
}

func (r objectResource) save(o object, flag int) error {
	return r.cloud.save(o.Name.ValueString(), flag, stored{Value: o.Value.ValueStringPointer(), Region: o.Region.ValueString()})
}

// hold waits while the test holds up the object's create.
func (r objectResource) hold(ctx context.Context, o object) error {
	for ctx.Err() == nil {
		if _, err := os.Stat(r.cloud.path(".hold-" + o.Name.ValueString())); err != nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}

func (o object) crashIn(op string) {
	if o.Crash.ValueString() == op {
		panic("the test asked for a crash in " + op)
	}
}

func wait(ctx context.Context, delay types.String) error {
	if delay.ValueString() == "" {
		return nil
	}
	d, err := time.ParseDuration(delay.ValueString())
	if err != nil {
		return err
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// itemResource is an object under another type name, which can take over an object's state.
type itemResource struct{ objectResource }

func (itemResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{
		SourceSchema: new(objectSchema()),
		StateMover: func(_ context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
			if req.SourceTypeName == "fake_object" && req.SourceState != nil {
				resp.TargetState.Raw = req.SourceState.Raw
			}
		},
	}}
}
