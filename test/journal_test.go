package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const twoObjects = `
resource "fake_object" "a" { name = "a" }
resource "fake_object" "b" { name = "${fake_object.a.id}b" }`

// A region of the test provider is a directory of its own.
func TestObjectsLeftInAnotherRegionAreDestroyed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		variable string
		options  []tfrunner.PlanOption
	}{
		"a whole apply":         {},
		"Target":                {options: []tfrunner.PlanOption{tfrunner.Target("fake_object.a")}},
		"DestroyAll":            {options: []tfrunner.PlanOption{tfrunner.DestroyAll()}},
		"an ephemeral variable": {variable: "ephemeral = true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.variable != "" {
				testenv.NeedVersion(t, "1.10", "1.11")
			}
			east, west := testenv.NewCloud(t), testenv.NewCloud(t)
			r := newSandbox(t, tfrunner.Config{Vars: []tfvars.Source{tfvars.Values{"region": east.Dir}}, Dir: fakeModule(t,
				`variable "region" { `+c.variable+" }\n"+`provider "fake" { dir = var.region }`+twoObjects)})
			mustDeploy(t, r)
			require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"region": west.Dir}))
			_, err := r.Apply(t.Context(), mustPlan(t, r, c.options...))
			require.NoError(t, err)
			require.Len(t, east.Objects(), 2)

			require.NoError(t, r.Close())
			assert.Empty(t, east.Objects())
			assert.Empty(t, west.Objects())
			assert.Equal(t, []string{"ab", "a"}, east.Names("delete"))
		})
	}
}

func TestRegionEditedBetweenKeptRuns(t *testing.T) {
	t.Parallel()
	east, west := testenv.NewCloud(t), testenv.NewCloud(t)
	dir, token := t.TempDir(), testenv.Files(t, map[string]string{"token": "canary-token"})
	var id string
	for _, region := range []*testenv.Cloud{east, west} {
		testenv.Write(t, dir, map[string]string{"main.tf": testenv.RequireFake + twoObjects +
			fmt.Sprintf("\nprovider \"fake\" {\n dir = %q\n token = file(%q)\n}", region.Dir, filepath.Join(token, "token"))})
		r := newSandbox(t, tfrunner.Config{Dir: dir, Name: t.Name(), Keep: true})
		mustDeploy(t, r)
		require.NoError(t, r.Close())
		id = r.ID()
	}
	journal, err := os.ReadFile(filepath.Join(os.Getenv("TFRUNNER_HOME"), "sandboxes", id, "objects.jsonl"))
	require.NoError(t, err)
	assert.NotContains(t, string(journal), "canary-token")

	reports, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{id}})
	require.NoError(t, err)
	assert.Len(t, reports[0].Objects, 4)
	assert.Empty(t, east.Objects())
	assert.Empty(t, west.Objects())
}

func TestObjectThatNoKnownConfigurationSeesIsASurvivor(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	east, west := testenv.NewCloud(t), testenv.NewCloud(t)
	in := func(region *testenv.Cloud) []tfvars.Source {
		return []tfvars.Source{tfvars.Values{"region": region.Dir}}
	}
	r := newSandbox(t, tfrunner.Config{Name: t.Name(), Keep: true, Vars: in(east), Dir: fakeModule(t, `
variable "region" { ephemeral = true }
provider "fake" { dir = var.region }
resource "fake_object" "a" { name = "a" }`)})
	mustDeploy(t, r)
	require.NoError(t, r.Close())

	_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Vars: in(west)})
	require.ErrorContains(t, err, "fake_object.a")
	assert.Equal(t, []string{"a"}, east.Objects())

	_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Vars: in(east)})
	require.NoError(t, err)
	assert.Empty(t, east.Objects())
}

func TestRenewedTokenMovesObjects(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `provider "fake" { token = uuid() }`+twoObjects)})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
	assert.Equal(t, []string{"ab", "a"}, cloud.Names("delete"))
}

func TestFailedDestroyProvisionerHoldsUpNothing(t *testing.T) {
	t.Parallel()
	cloud, gate := testenv.NewCloud(t), t.TempDir()
	provisioner := fmt.Sprintf("provisioner \"local-exec\" {\n when = destroy\n command = \"test -e '%s/open'\"\n}\n", gate)
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `
resource "fake_object" "base" { name = "base" }
resource "fake_object" "server" {
  name = "on-${fake_object.base.id}"
  `+provisioner+`}
resource "terraform_data" "script" {
  input = fake_object.server.id
  `+provisioner+`}`)})
	require.NoError(t, err)
	mustDeploy(t, r)

	var leak *tfrunner.LeakError
	require.ErrorAs(t, r.Close(), &leak)
	assert.Empty(t, cloud.Objects())
	assert.Equal(t, []string{"on-base", "base"}, cloud.Names("delete"))
	assert.ErrorContains(t, leak, "local-exec provisioner error")
	require.Len(t, leak.Survivors, 1)
	assert.Equal(t, "terraform_data.script", leak.Survivors[0].Address)
	assert.Equal(t, []tfrunner.Object{{Address: "fake_object.server", ID: "on-base"}}, leak.SkippedProvisioners)

	testenv.Write(t, gate, map[string]string{"open": ""})
	_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Env: cloud.Env()})
	require.ErrorAs(t, err, &leak)
	require.NoError(t, leak.Err)
	assert.NoDirExists(t, r.Dir())
}

func TestFailedDeleteSparesWhatItDependsOn(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, twoObjects)})
	require.NoError(t, err)
	mustDeploy(t, r)
	heal := cloud.Fail("delete")
	require.ErrorContains(t, r.Destroy(t.Context()), "still alive:\n  fake_object.a (id a)\n  fake_object.b (id ab)")
	assert.NotContains(t, cloud.Names("delete"), "a")
	heal()
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestForgottenObjectIsDestroyed(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.10")
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, twoObjects)})
	mustDeploy(t, r)
	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Dir: fakeModule(t, `
resource "fake_object" "a" { name = "a" }
removed {
  from = fake_object.b
  lifecycle { destroy = false }
}`)}))
	mustDeploy(t, r)
	require.Len(t, cloud.Objects(), 2)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
	assert.Equal(t, []string{"ab", "a"}, cloud.Names("delete"))
}

func TestSkipDestroyHoldsInAppliesButNotInTeardown(t *testing.T) {
	t.Parallel()
	for _, plain := range []bool{false, true} {
		t.Run(fmt.Sprint("plain=", plain), func(t *testing.T) {
			t.Parallel()
			cloud := testenv.NewCloud(t)
			r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), PlainProviders: plain, Dir: fakeModule(t, `
variable "name" { default = "first" }
resource "fake_object" "a" {
  name         = var.name
  skip_destroy = true
}`)})
			mustDeploy(t, r)
			require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"name": "second"}))
			if _, err := r.Deploy(t.Context()); plain {
				require.ErrorContains(t, err, "the plan forgets fake_object.a")
			} else {
				require.NoError(t, err)
				assert.Equal(t, []string{"first", "second"}, cloud.Objects())
			}
			require.NoError(t, r.Close())
			assert.Empty(t, cloud.Objects())
		})
	}
}

func TestJournalCoversAHandover(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, twoObjects)})
	h, err := r.Handover(t.Context())
	require.NoError(t, err)
	for _, args := range [][]string{{"apply", "-auto-approve", "-var-file=" + h.VarFile}, {"state", "rm", "fake_object.b"}} {
		cmd := exec.Command(h.Binary, args...)
		cmd.Dir = h.Dir
		for name, value := range h.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	require.Len(t, cloud.Objects(), 2)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestHungTeardownEndsAtCloseTimeout(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), CloseTimeout: time.Second, Dir: fakeModule(t, `
resource "fake_object" "a" {
  name         = "a"
  delete_delay = "1h"
}`)})
	require.NoError(t, err)
	mustDeploy(t, r)
	var leak *tfrunner.LeakError
	require.ErrorAs(t, r.Close(), &leak)
	require.ErrorIs(t, leak, context.DeadlineExceeded)
	assert.ErrorContains(t, leak, "CloseTimeout has passed")
	assert.Equal(t, []tfrunner.Object{{Address: "fake_object.a", ID: "a"}}, leak.Survivors)
}

func TestCreateThatAnInterruptedSuiteGaveUpIsDestroyed(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	cloud := testenv.NewCloud(t)
	cloud.Hold("held")
	env := cloud.Env()
	env["TFRUNNER_STOP_GRACE"] = "1ms"
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: env, Suite: &tfrunner.Suite{}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `resource "fake_object" "held" { name = "held" }`, "a.tftest.hcl": `run "a" {}`,
	})})
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && len(cloud.Objects()) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt()
	}()
	_, err = r.Test(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}
