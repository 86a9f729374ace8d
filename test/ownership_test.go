package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// upsertingCloud returns a cloud whose creates overwrite, and that has an object "a".
func upsertingCloud(t *testing.T) *testenv.Cloud {
	cloud := testenv.NewCloud(t)
	cloud.Upsert()
	cloud.Put("a", "theirs")
	return cloud
}

func valued(name, value, more string) string {
	return fmt.Sprintf("resource \"fake_object\" %q {\n name = %[1]q\n value = %q\n%s\n}\n", name, value, more)
}

// closeLeaking deploys a module, and returns the error of its teardown.
func closeLeaking(t *testing.T, cfg tfrunner.Config) *tfrunner.LeakError {
	t.Helper()
	r, err := tfrunner.Sandbox(t.Context(), cfg)
	require.NoError(t, err)
	mustDeploy(t, r)
	var leak *tfrunner.LeakError
	require.ErrorAs(t, r.Close(), &leak)
	return leak
}

func TestCreateOverAnExistingObjectIsRefused(t *testing.T) {
	t.Parallel()
	for name, module := range map[string]string{
		"another value":     valued("a", "ours", ""),
		"all as is planned": valued("a", "theirs", "skip_destroy = true"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := upsertingCloud(t)
			r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, module+valued("b", "ours", ""))})
			_, err := r.Deploy(t.Context())
			assert.ErrorContains(t, err, `fake_object with name = "a"`)
			assert.ErrorContains(t, err, "exists already")
			require.NoError(t, r.Close())
			assert.Equal(t, []string{"a"}, cloud.Objects())
			assert.Equal(t, "theirs", cloud.Value("a"))
		})
	}
}

func TestObjectThatIsTakenOverOutlivesTheSandbox(t *testing.T) {
	t.Parallel()
	cloud := upsertingCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), AllowImports: true, Dir: fakeModule(t, valued("a", "ours", "skip_destroy = true")+valued("b", "ours", ""))})
	mustDeploy(t, r)
	_, err := r.Apply(t.Context(), mustPlan(t, r, tfrunner.DestroyAll()))
	assert.ErrorContains(t, err, "would destroy fake_object.a")
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"a"}, cloud.Objects())
	assert.Equal(t, "ours", cloud.Value("a"))
}

func TestSuiteTakesOverAnObjectOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	for allowed, value := range map[bool]string{false: "theirs", true: "ours"} {
		cloud := upsertingCloud(t)
		dir := testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + valued("a", "ours", ""), "a.tftest.hcl": oneRun})
		r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: dir, AllowImports: allowed, Suite: &tfrunner.Suite{}})
		_, err := r.Test(t.Context())
		assert.Equal(t, allowed, err == nil, "%v", err)
		require.NoError(t, r.Close())
		assert.Equal(t, []string{"a"}, cloud.Objects())
		assert.Equal(t, value, cloud.Value("a"))
	}
}

func TestSandboxMayOverwriteItsOwnObject(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Upsert()
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("a", "1", "")+`
resource "fake_object" "again" { name = fake_object.a.name }`)})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestTwoSandboxesThatMakeOneNameAreTold(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Upsert()
	dirs := []string{fakeModule(t, valued("contested", "0", "")), fakeModule(t, valued("contested", "1", ""))} // a name that no other test has
	var applies [2]func()
	var errs [2]error
	for i, dir := range dirs {
		r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: dir})
		plan := mustPlan(t, r)
		applies[i] = func() { _, errs[i] = r.Apply(t.Context(), plan) }
	}
	var both sync.WaitGroup
	both.Go(applies[0])
	both.Go(applies[1])
	both.Wait()
	winner, err := strconv.Atoi(cloud.Value("contested"))
	require.NoError(t, err)
	assert.NoError(t, errs[winner])
	assert.ErrorContains(t, errs[1-winner], dirs[winner]+", has made one of that name")
}

func TestLookThatCrashesItsProviderHarmsNothing(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("a", "", `crash = "read"`)+valued("b", "", ""))})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestObjectOfAFailedCreateIsDestroyed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Fail("finish")
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("a", "ours", ""))})
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, "Injected failure")
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

// The provider's error quotes the name, and so reads as if someone else had been quicker.
func TestObjectOfACreateThatMayHaveLostARaceIsOnlyNamed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Fail("finish")
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("AlreadyExists", "", ""))})
	require.NoError(t, err)
	_, err = r.Deploy(t.Context())
	require.Error(t, err)
	assert.ErrorContains(t, r.Close(), `fake_object with name = "AlreadyExists"`)
	assert.Len(t, cloud.Objects(), 1)
}

func TestNamesakeInAnotherAccountIsNeverDeleted(t *testing.T) {
	t.Parallel()
	t.Run("when the object's own account fails", func(t *testing.T) {
		t.Parallel()
		test, prod := testenv.NewCloud(t), upsertingCloud(t)
		leak := closeLeaking(t, tfrunner.Config{Env: test.Env(), Vars: []tfvars.Source{tfvars.Values{"parent": filepath.Dir(prod.Dir)}}, Dir: fakeModule(t, `
variable "parent" {}
provider "fake" {}
provider "fake" {
  alias = "prod"
  dir   = "${var.parent}/`+filepath.Base(prod.Dir)+`"
}
data "fake_lookup" "live" {
  provider = fake.prod
  name     = "a"
}
resource "fake_object" "copy" {
  name  = "a"
  value = data.fake_lookup.live.value
  provisioner "local-exec" { command = "touch $FAKE_DIR/.fail-read $FAKE_DIR/.fail-delete" }
}`)})
		assert.Equal(t, []tfrunner.Object{{Address: "fake_object.copy", ID: "a"}}, leak.Survivors)
		assert.Equal(t, []string{"a"}, prod.Objects())
	})
	t.Run("when the provider is sent there", func(t *testing.T) {
		t.Parallel()
		test, prod := testenv.NewCloud(t), upsertingCloud(t)
		r := newSandbox(t, tfrunner.Config{Vars: []tfvars.Source{tfvars.Values{"account": test.Dir}}, Dir: fakeModule(t, `
variable "account" {}
provider "fake" { dir = var.account }
`+valued("a", "ours", ""))})
		mustDeploy(t, r)
		require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"account": prod.Dir}))
		_, err := r.Deploy(t.Context())
		assert.ErrorContains(t, err, "Update refused")
		require.NoError(t, r.Close())
		assert.Empty(t, test.Objects())
		assert.Equal(t, "theirs", prod.Value("a"))
	})
}

func TestObjectThatOneReadMissedIsDestroyed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("a", "ours", ""))})
	mustDeploy(t, r)
	shown, hidden := filepath.Join(cloud.Dir, "a"), filepath.Join(cloud.Dir, ".hidden")
	require.NoError(t, os.Rename(shown, hidden))
	mustPlan(t, r)
	require.NoError(t, os.Rename(hidden, shown))
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestRetentionStaysOnWhatMayBeOlder(t *testing.T) {
	t.Parallel()
	cloud := upsertingCloud(t)
	cloud.Fail("read")
	leak := closeLeaking(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("a", "theirs", "skip_destroy = true"))})
	assert.ErrorContains(t, leak, "may be older than the sandbox")
	assert.Equal(t, []string{"a"}, cloud.Objects())
}

func TestObjectThatASettingSparedIsDestroyed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, valued("a", "ours", "skip_unlink = true"))})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}
