package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestFailedDestroyIsRetriedThenKeptForASweep(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `
resource "fake_object" "flaky" {
  name         = "flaky"
  fail_deletes = 1
}
resource "fake_object" "stuck" {
  name         = "stuck"
  fail_deletes = 3
}`)})
	require.NoError(t, err)
	mustDeploy(t, r)

	var leak *tfrunner.LeakError
	require.ErrorAs(t, r.Close(), &leak)
	assert.Equal(t, []tfrunner.Object{{Address: "fake_object.stuck", ID: "stuck"}}, leak.Survivors)
	assert.ErrorContains(t, leak, "Injected failure")
	assert.ErrorContains(t, leak, "still alive:\n  fake_object.stuck (id stuck)")
	assert.ErrorContains(t, leak, "run: tfrunner sweep "+r.ID())
	assert.Equal(t, []string{"stuck"}, cloud.Objects())

	_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Env: cloud.Env()})
	require.NoError(t, err)
	assert.Empty(t, cloud.Objects())
	assert.NoDirExists(t, r.Dir())
}

func TestPreventDestroyHoldsInPlansButNotInTeardown(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
module "child" { source = "./child" }
data "fake_lookup" "blocker" {
  name       = "guarded"
  depends_on = [module.child]
}`,
		"child/main.tf":          testenv.RequireFake + `resource "fake_object" "guarded" { name = "guarded" }`,
		"child/zzzz_override.tf": "resource \"fake_object\" \"guarded\" {\n  lifecycle { prevent_destroy = true }\n}\n",
	})})
	mustDeploy(t, r)
	_, err := r.Plan(t.Context(), tfrunner.DestroyAll())
	require.ErrorContains(t, err, "cannot be destroyed")

	cloud.Fail("lookup")
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

const importingModule = `
variable "name" { default = "theirs" }
import {
  to = fake_object.theirs
  id = "theirs"
}
resource "fake_object" "theirs" { name = var.name }
resource "fake_object" "ours" { name = "ours" }`

func TestImportsAreRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("theirs", "")
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, importingModule)})
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, "imports fake_object.theirs, which this sandbox did not create; set Config.AllowImports")
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"theirs"}, cloud.Objects())
}

func TestImportedObjectsOutliveTheSandbox(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("theirs", "")
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, importingModule), AllowImports: true})
	mustDeploy(t, r)

	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"name": "replaced"}))
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, "would destroy fake_object.theirs, which is imported")

	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Vars: []tfvars.Source{}, Dir: fakeModule(t, `
moved {
  from = fake_object.theirs
  to   = fake_object.moved["a b"]
}
resource "fake_object" "moved" {
  for_each = toset(["a b"])
  name     = "theirs"
}
resource "fake_object" "ours" { name = "ours" }`)}))
	mustDeploy(t, r, expect.NoDestroy())
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"theirs"}, cloud.Objects())
}

func TestPlainProvidersDoNotForgetWhatTheyCreated(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.10")
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), PlainProviders: true, Dir: fakeModule(t, `resource "fake_object" "a" { name = "a" }`)})
	mustDeploy(t, r)

	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Dir: fakeModule(t, `
removed {
  from = fake_object.a
  lifecycle { destroy = false }
}`)}))
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, "the plan forgets fake_object.a")
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestPlainProvidersDoNotStrandObjectsInAnotherRegion(t *testing.T) {
	t.Parallel()
	east, west := testenv.NewCloud(t), testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{PlainProviders: true, Vars: []tfvars.Source{tfvars.Values{"region": east.Dir}}, Dir: fakeModule(t, `
variable "region" {}
provider "fake" { dir = var.region }
resource "fake_object" "a" { name = "a" }`)})
	mustDeploy(t, r)
	require.NoError(t, os.Remove(filepath.Join(east.Dir, "a")))
	mustDeploy(t, r) // an object that was really deleted is made again

	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"region": west.Dir}))
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, "fake_object.a cannot be found under the new variables")
	require.NoError(t, r.Close())
	assert.Empty(t, east.Objects())
	assert.Empty(t, west.Objects())
}

func TestCreateThatCrashesItsProviderIsNamed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `
resource "fake_object" "fine" { name = "fine" }
resource "fake_object" "fatal" {
  name  = "after-${fake_object.fine.id}"
  crash = "create"
}`)})
	require.NoError(t, err)
	_, err = r.Deploy(t.Context())
	require.ErrorContains(t, err, "panic")

	var leak *tfrunner.LeakError
	require.ErrorAs(t, r.Close(), &leak)
	assert.Equal(t, &tfrunner.LeakError{Sandbox: r.ID(), Orphans: []tfrunner.Object{{Address: "fake_object.fatal"}}}, leak)
	assert.NotContains(t, cloud.Objects(), "fine")
	assert.NoDirExists(t, r.Dir())
}

func TestKeptSandboxResumesOnlyAsItWas(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Env: cloud.Env(), Keep: true, Name: t.Name(), Dir: fakeModule(t, `resource "fake_object" "a" { name = "a" }`)}
	first := newSandbox(t, cfg)
	mustDeploy(t, first)
	_, err := tfrunner.Sandbox(t.Context(), cfg)
	require.ErrorContains(t, err, "in use")
	require.NoError(t, first.Close())

	elsewhere := cfg
	elsewhere.Env = map[string]string{"FAKE_DIR": cloud.Dir, "FAKE_REGION": "west"}
	_, err = tfrunner.Sandbox(t.Context(), elsewhere)
	require.ErrorContains(t, err, "another account")

	mocked := cfg
	mocked.Mocks = []tfrunner.Mock{{Provider: "fake"}}
	pretender := newSandbox(t, mocked)
	_, err = pretender.Plan(t.Context())
	require.ErrorContains(t, err, "made with other providers in place of the real ones")
	require.NoError(t, pretender.Close())

	resumed := newSandbox(t, cfg)
	assert.Equal(t, first.ID(), resumed.ID())
	require.NoError(t, mustPlan(t, resumed).Check(expect.NoChanges()))
	require.NoError(t, resumed.Destroy(t.Context()))
	require.NoError(t, resumed.Close())
	assert.Empty(t, cloud.Objects())
	assert.NoDirExists(t, resumed.Dir())
}

func TestPanicInOnEventLeaksNothing(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{
		Env: cloud.Env(),
		Dir: fakeModule(t, "resource \"fake_object\" \"slow\" {\n name = \"slow\"\n create_delay = \"1h\"\n}"),
		OnEvent: func(e tfrunner.Event) {
			if e.Kind == tfrunner.ResourceStarted && e.Action == tfplan.Create {
				awaitObjects(t, cloud, 1)
				panic("a bug of the caller's")
			}
		},
	})
	require.Panics(t, func() { _, _ = r.Deploy(t.Context()) })
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestPartialPlansDoNotLoseTrackOfImports(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]tfrunner.PlanOption{"target": tfrunner.Target("fake_object.ours"), "refresh": tfrunner.RefreshOnly()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := testenv.NewCloud(t)
			cloud.Put("theirs", "")
			r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, importingModule), AllowImports: true})
			mustDeploy(t, r)
			cloud.Put("ours", "drifted")
			_, err := r.Apply(t.Context(), mustPlan(t, r, option))
			require.NoError(t, err)
			require.NoError(t, r.Close())
			assert.Equal(t, []string{"theirs"}, cloud.Objects())
		})
	}
}

func TestImportMovedByARefreshIsSpared(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("theirs", "")
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, importingModule), AllowImports: true})
	mustDeploy(t, r)

	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Dir: fakeModule(t, `
resource "fake_object" "theirs" {
  count = 1
  name  = "theirs"
}`)}))
	_, err := r.Apply(t.Context(), mustPlan(t, r, tfrunner.RefreshOnly()))
	require.ErrorContains(t, err, "moves an imported object without saying where")
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"theirs"}, cloud.Objects())
}

func TestObjectMadeInPlaceOfAnImportedOneIsDestroyed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("theirs", "")
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, importingModule), AllowImports: true})
	mustDeploy(t, r)

	require.NoError(t, os.Remove(filepath.Join(cloud.Dir, "theirs")))
	mustDeploy(t, r, expect.Action("fake_object.theirs", tfplan.Create))
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}
