//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const oneObject = `resource "fake_object" "a" { name = "a" }`

// powerCut ends the child and all that it started, its supervisor too, as a reboot would.
func (c *child) powerCut() {
	c.t.Helper()
	kill := func(signal syscall.Signal) (count int) {
		for _, dir := range c.processes() {
			pid, err := strconv.Atoi(filepath.Base(dir))
			require.NoError(c.t, err)
			_ = syscall.Kill(pid, signal) // it may have ended
			count++
		}
		return count
	}
	for before, now := -1, 0; now != before; { // until none has started another meanwhile
		before, now = now, kill(syscall.SIGSTOP)
	}
	kill(syscall.SIGKILL)
	c.settle()
}

// sweep sweeps the child's sandbox alone, under its account.
func (c *child) sweep(o tfrunner.SweepOptions) (tfrunner.Swept, error) {
	c.t.Helper()
	o.IDs = []string{c.id()}
	if o.Env == nil {
		o.Env = c.cloud.Env()
	}
	reports, err := tfrunner.Sweep(c.t.Context(), o)
	require.Len(c.t, reports, 1, "%v", err)
	return reports[0], err
}

func TestSweepSkipsLiveAndKeptAndIsSafeTwiceAtOnce(t *testing.T) {
	t.Setenv("TFRUNNER_HOME", t.TempDir())
	cloud := testenv.NewCloud(t)
	dir := module(t, oneObject)
	dead := applied(t, cloud, dir)
	dead.powerCut()
	require.NoError(t, os.RemoveAll(dir))
	kept := applied(t, testenv.NewCloud(t), module(t, oneObject), "TFRUNNER_KEEP=always")
	kept.kill()
	kept.settle()
	live := applied(t, testenv.NewCloud(t), module(t, oneObject))

	listed, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{DryRun: true})
	require.NoError(t, err)
	require.Len(t, listed, 3)
	for i, want := range []tfrunner.SweepStatus{tfrunner.SweepLive, tfrunner.SweepKept, tfrunner.SweepDead} {
		assert.Equal(t, want, listed[i].Status)
		assert.Equal(t, []tfrunner.Object{{Address: "fake_object.a", ID: "a"}}, listed[i].Objects)
	}
	assert.Equal(t, []string{"a"}, cloud.Objects())

	var sweeps sync.WaitGroup
	for range 2 {
		sweeps.Go(func() {
			_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: cloud.Env()})
			assert.NoError(t, err)
		})
	}
	sweeps.Wait()
	dead.leftNothing()
	assert.Equal(t, []string{"a"}, kept.cloud.Objects())
	assert.Equal(t, []string{"a"}, live.cloud.Objects())

	_, err = live.sweep(tfrunner.SweepOptions{Forget: true})
	require.ErrorContains(t, err, "in use")
	report, err := kept.sweep(tfrunner.SweepOptions{})
	require.NoError(t, err)
	assert.Equal(t, tfrunner.SweepDestroyed, report.Status)
	kept.leftNothing()
	live.kill()
	live.leftNothing()
}

func TestSweepRefusesAnotherAccount(t *testing.T) {
	t.Parallel()
	c := applied(t, testenv.NewCloud(t), module(t, oneObject), "FAKE_REGION=east")
	c.powerCut()

	env := c.cloud.Env()
	env["FAKE_REGION"] = "west"
	report, err := c.sweep(tfrunner.SweepOptions{Env: env})
	require.ErrorContains(t, err, "another account (FAKE_REGION had another value)")
	assert.Equal(t, tfrunner.SweepFailed, report.Status)
	assert.Equal(t, []string{"a"}, c.cloud.Objects())

	env["FAKE_REGION"] = "east"
	_, err = c.sweep(tfrunner.SweepOptions{Env: env})
	require.NoError(t, err)
	c.leftNothing()
}

// Nothing in the name FAKE_DIR says that it chooses the account.
func TestSweepCallsAnAbsentObjectGoneOnlyWhereItWasMade(t *testing.T) {
	t.Parallel()
	c, elsewhere := applied(t, testenv.NewCloud(t), module(t, oneObject), "JOB_NUMBER=1"), testenv.NewCloud(t)
	c.powerCut()

	for range 2 { // without a namesake there, and with one
		report, err := c.sweep(tfrunner.SweepOptions{Env: elsewhere.Env()})
		require.ErrorContains(t, err, "another account (FAKE_DIR had another value)")
		assert.Equal(t, tfrunner.SweepFailed, report.Status)
		elsewhere.Put("a", "")
	}
	assert.Empty(t, elsewhere.Names("delete"))

	require.NoError(t, os.Remove(filepath.Join(c.cloud.Dir, "a")))
	_, err := c.sweep(tfrunner.SweepOptions{Env: map[string]string{"FAKE_DIR": c.cloud.Dir, "JOB_NUMBER": "2", "TERM": "other"}})
	require.NoError(t, err)
	c.leftNothing()
}

func TestSweepAsksForEphemeralValues(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	c := applied(t, testenv.NewCloud(t), module(t, needsToken), "VICTIM_TOKEN=once")
	c.powerCut()

	_, err := c.sweep(tfrunner.SweepOptions{})
	require.ErrorContains(t, err, "needs the ephemeral variable token")
	_, err = c.sweep(tfrunner.SweepOptions{SameAccount: true, Vars: []tfvars.Source{tfvars.Flag("token=again"), tfvars.Flag("for_another_module=1")}})
	require.NoError(t, err)
	c.leftNothing()
}

// With plain providers there is no journal to go by.
func TestTornStateIsNotTakenForAnEmptyOne(t *testing.T) {
	t.Parallel()
	c := applied(t, testenv.NewCloud(t), module(t, oneObject), "VICTIM_PLAIN=1")
	state := filepath.Join(c.entry(), "terraform.tfstate")
	whole, err := os.ReadFile(state)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(state, 0))
	c.kill()
	c.settle()

	for _, torn := range [][]byte{nil, whole[:len(whole)/2], []byte("{}")} {
		require.NoError(t, os.WriteFile(state, torn, 0o600))
		_, err := c.sweep(tfrunner.SweepOptions{})
		require.ErrorContains(t, err, "torn or unreadable")
	}
	report, err := c.sweep(tfrunner.SweepOptions{Forget: true})
	require.NoError(t, err)
	assert.Equal(t, tfrunner.SweepForgotten, report.Status)
	assert.NoDirExists(t, c.entry())
	assert.Equal(t, []string{"a"}, c.cloud.Objects())
}

func TestMockedStateNeverReachesTheRealProvider(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("a", "real, and named like the mocked one")
	c := applied(t, cloud, module(t, oneObject), "VICTIM_MOCK=fake")
	c.powerCut()

	_, err := c.sweep(tfrunner.SweepOptions{})
	require.NoError(t, err)
	assert.NoDirExists(t, c.entry())
	assert.Equal(t, []string{"a"}, cloud.Objects())
	assert.Empty(t, cloud.Calls())
}

func TestMockedCreateIsNeverAnOrphan(t *testing.T) {
	t.Parallel()
	begun := t.TempDir()
	dir := module(t, `
resource "terraform_data" "real" {
  provisioner "local-exec" { command = "mktemp '`+begun+`/XXXXXX' && sleep 3600" }
}
resource "fake_object" "mocked" {
  for_each = toset(["a b"])
  name     = "a"
}`)
	c := spawn(t, testenv.NewCloud(t), childOptions{modules: []string{dir}, env: []string{"VICTIM_MOCK=fake", "VICTIM_MOCK_HANGS=" + begun}})
	require.True(t, c.reaches(func() bool {
		marks, _ := os.ReadDir(begun)
		return len(marks) == 2
	}))
	c.powerCut()

	_, err := c.sweep(tfrunner.SweepOptions{})
	var leak *tfrunner.LeakError
	require.ErrorAs(t, err, &leak)
	assert.Equal(t, &tfrunner.LeakError{Sandbox: c.id(), Orphans: []tfrunner.Object{{Address: "terraform_data.real"}}}, leak)
}

func simulator(t *testing.T) *ccesim.Cloud {
	cloud := ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.32"})
	t.Cleanup(cloud.Close)
	return cloud
}

func TestSandboxWhoseProviderDiedWithIt(t *testing.T) {
	t.Parallel()
	c := applied(t, testenv.NewCloud(t), "../../modules/addon-autoscaler",
		"VICTIM_SERVE=1", "TF_VAR_cluster_name=prod", "TF_VAR_addon_version=1.32.5", "TF_VAR_region_name="+ccesim.DefaultRegion)
	c.kill()
	c.settle()

	report, err := c.sweep(tfrunner.SweepOptions{})
	require.ErrorContains(t, err, "lived in a process that is gone")
	require.Len(t, report.Objects, 1)
	assert.Equal(t, "huaweicloud_cce_addon.this", report.Objects[0].Address)

	_, err = c.sweep(tfrunner.SweepOptions{Providers: simulator(t).Providers()})
	require.NoError(t, err)
	c.leftNothing()
}

func TestSweepRefusesUnclearRequests(t *testing.T) {
	t.Parallel()
	_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Forget: true})
	require.ErrorContains(t, err, "name the sandboxes")
	_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{"../elsewhere"}})
	require.ErrorContains(t, err, `no sandbox is called "../elsewhere"`)
}
