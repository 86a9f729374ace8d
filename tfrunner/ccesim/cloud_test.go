package ccesim

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

func spec(version string, custom api.Object) api.AddonSpec {
	return api.AddonSpec{ClusterID: "c1", Template: autoscaler, Version: version, Values: api.Values{
		Basic: api.Object{}, Custom: overlay(api.Object{"cluster_id": "c1", "tenant_id": "p1"}, custom),
	}}
}

// states returns the version and status of each add-on.
func states(cloud *Cloud) (all []string) {
	for _, a := range cloud.Addons() {
		all = append(all, a.Version+" "+a.Status)
	}
	return all
}

func TestLifecycle(t *testing.T) {
	t.Parallel()
	cloud, client := start(t)
	for op := range transitions {
		cloud.Delay(op, time.Hour)
	}

	installed, err := client.Install(t.Context(), spec("", api.Object{"logLevel": 1}))
	require.NoError(t, err)
	id := installed.Metadata.UID
	assert.Equal(t, []string{"1.32.61 installing"}, states(cloud), "the newest that fits")
	_, err = client.Upgrade(t.Context(), id, spec("1.32.5", nil))
	assert.ErrorContains(t, err, "status installing cannot be upgraded (HTTP 409")
	cloud.Delay(Install, 0)
	assert.Equal(t, []string{"1.32.61 running"}, states(cloud))
	assert.Subset(t, cloud.Addons()[0].Custom, api.Object{"logLevel": 1.0, "maxNodesTotal": 1000.0})

	_, err = client.Upgrade(t.Context(), id, spec("", nil))
	assert.ErrorContains(t, err, "spec.version is missing")
	_, err = client.Upgrade(t.Context(), "other", spec("1.32.5", nil))
	assert.True(t, api.NotFound(err))
	_, err = client.Upgrade(t.Context(), id, spec("1.32.12", api.Object{"maxNodesTotal": 7}))
	require.NoError(t, err)
	assert.Equal(t, []string{"1.32.61 upgrading"}, states(cloud))
	cloud.Delay(Upgrade, 0)
	assert.Equal(t, []string{"1.32.12 running"}, states(cloud))
	assert.Subset(t, cloud.Addons()[0].Custom, api.Object{"logLevel": 4.0, "maxNodesTotal": 7.0}, "what is left out returns to its default")

	require.NoError(t, client.Delete(t.Context(), "c1", id))
	assert.Equal(t, []string{"1.32.12 deleting"}, states(cloud))
	cloud.now = func() time.Time { return time.Now().Add(time.Hour) }
	assert.Empty(t, cloud.Addons())
}

func TestFail(t *testing.T) {
	t.Parallel()
	cloud, client := start(t)

	heal := cloud.Fail(Install)
	failed, err := client.Install(t.Context(), spec("1.32.5", nil))
	require.NoError(t, err)
	heal()
	assert.Equal(t, []string{"1.32.5 installFailed"}, states(cloud))
	_, err = client.Install(t.Context(), spec("1.32.5", nil))
	assert.ErrorContains(t, err, "HTTP 409", "a failed install must be removed first")
	require.NoError(t, client.Delete(t.Context(), "c1", failed.Metadata.UID))
	installed, err := client.Install(t.Context(), spec("1.32.5", nil))
	require.NoError(t, err)

	cloud.Fail(Upgrade)
	_, err = client.Upgrade(t.Context(), installed.Metadata.UID, spec("1.32.12", nil))
	require.NoError(t, err)
	assert.Equal(t, []string{"1.32.5 upgradeFailed"}, states(cloud))

	cloud.Fail(Delete)
	require.NoError(t, client.Delete(t.Context(), "c1", installed.Metadata.UID))
	assert.Equal(t, []string{"1.32.5 deleteFailed"}, states(cloud))

	cloud.Fail(ReadTemplates)
	_, err = client.Templates(t.Context(), "c1")
	assert.EqualError(t, err, "the simulator was told to refuse to read templates (HTTP 500, CCE.01500001)")
}

func TestRefuse(t *testing.T) {
	t.Parallel()
	cloud, client := start(t)
	healForbidden, healThrottled := cloud.Refuse(Install, http.StatusForbidden), cloud.Refuse(Install, http.StatusTooManyRequests)

	_, err := client.Install(t.Context(), spec("", nil))
	assert.ErrorContains(t, err, "HTTP 429, APIGW.0308")
	healThrottled()
	_, err = client.Install(t.Context(), spec("", nil))
	assert.ErrorContains(t, err, "HTTP 403, CCE.01403001")
	assert.Empty(t, cloud.Addons())
	healForbidden()
	_, err = client.Install(t.Context(), spec("", nil))
	assert.NoError(t, err)

	assert.Panics(t, func() { cloud.Refuse(Install, http.StatusOK) })
}

func TestDelayedRead(t *testing.T) {
	t.Parallel()
	cloud, client := start(t)
	cloud.Delay(ReadProjects, time.Hour)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := client.Projects(ctx, "")
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	held := make(chan error)
	go func() { _, err := client.Projects(t.Context(), ""); held <- err }()
	_, err = client.Templates(t.Context(), "c1")
	assert.NoError(t, err, "other operations go on")
	cloud.Close()
	assert.Error(t, <-held)
}

func TestClusters(t *testing.T) {
	t.Parallel()
	cloud, client := start(t)
	for region, want := range map[string]int{DefaultRegion: 1, "ap-southeast-1": 2} {
		found, err := client.Clusters(t.Context(), cloud.ProjectID(region))
		require.NoError(t, err)
		assert.Len(t, found, want, region)
	}
	assert.Empty(t, cloud.ProjectID("nowhere"))

	old := cloud.PutCluster(Cluster{Name: "old", Version: "1.19"})
	assert.Regexp(t, `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, old.ID)
	_, err := cloud.PutAddon(Addon{ClusterID: old.ID})
	assert.ErrorContains(t, err, "no version of autoscaler fits a v1.19 cluster")

	old.Version = "v1.31"
	cloud.PutCluster(old)
	assert.Equal(t, old, cloud.Clusters()[2])
	_, err = cloud.PutAddon(Addon{ClusterID: old.ID})
	require.NoError(t, err)
	assert.Equal(t, []string{"1.31.85 running"}, states(cloud))

	require.NoError(t, cloud.DeleteCluster(old.ID))
	assert.Empty(t, cloud.Addons())
	assert.Len(t, cloud.Clusters(), 2)
	assert.ErrorContains(t, cloud.DeleteCluster(old.ID), "no cluster has the id")
}

func TestPutAddon(t *testing.T) {
	t.Parallel()
	cloud, _ := start(t)
	a, err := cloud.PutAddon(Addon{ClusterID: "c2"})
	require.NoError(t, err)

	a.Version, a.Status, a.Custom["logLevel"] = "1.33.5", "abnormal", 9.0
	assert.Equal(t, 4.0, cloud.Addons()[0].Custom["logLevel"], "an Addon is a copy")
	_, err = cloud.PutAddon(a)
	require.NoError(t, err)
	assert.Equal(t, []Addon{a}, cloud.Addons())

	for want, bad := range map[string]Addon{
		"already has the add-on": {ClusterID: "c2"},
		"no add-on has the id":   {ClusterID: "c1", ID: a.ID},
		"no cluster has the id":  {},
		"unsupported type":       {ClusterID: "c1", Custom: api.Object{"logLevel": t.Name}},
	} {
		_, err = cloud.PutAddon(bad)
		assert.ErrorContains(t, err, want)
	}

	require.NoError(t, cloud.DeleteAddon(a.ID))
	assert.Empty(t, cloud.Addons())
	assert.ErrorContains(t, cloud.DeleteAddon(a.ID), "no add-on has the id")
}

func TestRealProvider(t *testing.T) {
	t.Setenv("HW_PROFILE", "production")
	t.Setenv("OS_AUTH_TOKEN", "real")
	cloud, _ := start(t)

	block, env := cloud.RealProvider()
	assert.Subset(t, env, map[string]string{"HW_PROFILE": "", "OS_AUTH_TOKEN": "", "HTTP_PROXY": cloud.server.URL, "https_proxy": cloud.server.URL})
	_, diags := hclsyntax.ParseConfig([]byte(block), "provider.tf", hcl.InitialPos)
	assert.Empty(t, diags)
	assert.Contains(t, block, `auth_url    = "`+cloud.server.URL+`/v3"`)
}
