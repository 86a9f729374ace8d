package standin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

// The real provider polls every ten seconds.
const (
	firstPoll   = 5 * time.Millisecond
	slowestPoll = 100 * time.Millisecond
)

// addon is the resource huaweicloud_cce_addon.
type addon struct{ provider *Provider }

func (addon) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_cce_addon"
}

func (a addon) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m addonModel
	if resp.Diagnostics = req.Plan.Get(ctx, &m); resp.Diagnostics.HasError() {
		return
	}
	m.Region = a.provider.regionOr(m.Region)
	spec, err := m.spec()
	if failed(&resp.Diagnostics, "install", err) {
		return
	}
	// Once this is sent the add-on may exist, so its id is awaited even after an interrupt.
	accepted, err := a.provider.client.Install(context.WithoutCancel(ctx), spec)
	if failed(&resp.Diagnostics, "install", err) {
		return
	}
	m.observe(accepted)

	// From here on the add-on is saved whatever happens: on an error, as tainted.
	limit, _, _ := m.timeouts()
	failed(&resp.Diagnostics, "install", a.await(ctx, &m, limit, ready))
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (a addon) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m addonModel
	if resp.Diagnostics = req.State.Get(ctx, &m); resp.Diagnostics.HasError() {
		return
	}
	current, err := a.provider.client.Addon(ctx, m.ClusterID.ValueString(), m.ID.ValueString())
	if api.NotFound(err) {
		resp.Diagnostics.AddWarning("Resource not found", fmt.Sprintf("The add-on %s is gone, and leaves the state.", m.ID))
		resp.State.RemoveResource(ctx)
		return
	}
	if !failed(&resp.Diagnostics, "read", err) {
		m.observe(current)
		resp.Diagnostics = resp.State.Set(ctx, m)
	}
}

func (a addon) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var m addonModel
	if resp.Diagnostics = req.Plan.Get(ctx, &m); resp.Diagnostics.HasError() {
		return
	}
	planned := m
	spec, err := m.spec()
	if err == nil {
		_, err = a.provider.client.Upgrade(ctx, m.ID.ValueString(), spec)
	}
	if err == nil {
		_, limit, _ := m.timeouts()
		err = a.await(ctx, &m, limit, ready)
	}
	if failed(&resp.Diagnostics, "upgrade", err) {
		m = planned // like the real provider, it stores what the cloud did not take
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (a addon) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m addonModel
	if resp.Diagnostics = req.State.Get(ctx, &m); resp.Diagnostics.HasError() {
		return
	}
	// As with the real provider, a 404 is an error here, and success only while polling.
	if failed(&resp.Diagnostics, "delete", a.provider.client.Delete(ctx, m.ClusterID.ValueString(), m.ID.ValueString())) {
		return
	}
	_, _, limit := m.timeouts()
	err := a.await(ctx, &m, limit, func(string) bool { return false })
	if !api.NotFound(err) {
		failed(&resp.Diagnostics, "delete", err)
	}
}

func (a addon) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	cluster, id, _ := strings.Cut(req.ID, "/")
	if cluster == "" || id == "" || strings.Contains(id, "/") {
		failed(&resp.Diagnostics, "import", fmt.Errorf("the id must be CLUSTER_ID/ADDON_ID, not %q", req.ID))
		return
	}
	resp.Diagnostics = resp.State.Set(ctx, addonModel{
		ID:        types.StringValue(id),
		ClusterID: types.StringValue(cluster),
		Region:    types.StringValue(a.provider.region),
		Values:    []valuesModel{},
	})
}

func ready(status string) bool { return status == api.Running || status == "available" }

func broken(status string) bool {
	status = strings.ToLower(status)
	return strings.HasSuffix(status, "failed") || status == "unknown"
}

// await polls, and keeps m up to date, until the add-on's status is done or broken.
func (a addon) await(ctx context.Context, m *addonModel, limit time.Duration, done func(status string) bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for pause := firstPoll; ctx.Err() == nil; pause = min(2*pause, slowestPoll) {
		current, err := a.provider.client.Addon(ctx, m.ClusterID.ValueString(), m.ID.ValueString())
		if ctx.Err() != nil {
			break
		} else if err != nil {
			return err
		}
		m.observe(current)
		switch status := current.Status; {
		case done(status.Status):
			return nil
		case broken(status.Status):
			return fmt.Errorf("its status is %s: %s", status.Status, status.Message)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it is still %s after %s", m.Status.ValueString(), limit)
	}
	return fmt.Errorf("interrupted while it was %s", m.Status.ValueString())
}

// failed reports err, if there is one.
func failed(diags *diag.Diagnostics, verb string, err error) bool {
	if err != nil {
		diags.AddError("Cannot "+verb+" the add-on", err.Error())
	}
	return err != nil
}
