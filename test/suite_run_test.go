package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

const oneRun = `run "a" {}`

func TestSuiteWhoseCleanupFails(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	files, leak := leakOfSuite(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
resource "fake_object" "a" { name = "a" }
resource "fake_object" "b" {
  name = "${fake_object.a.id}b"
  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}`,
		"a.tftest.hcl": oneRun,
	})})
	assert.Equal(t, []string{"ab", "a"}, cloud.Names("delete"))
	assert.Equal(t, []tfrunner.Object{{Address: "fake_object.b"}}, leak.SkippedProvisioners)
	assert.Equal(t, map[string]string{"a.tftest.hcl": "error", "a.tftest.hcl/a": "pass"}, verdicts(files))
	assert.Contains(t, files[0].Diagnostics[0].Detail, "It left fake_object.a, fake_object.b.")
}

func TestSuiteThatImportsIsRefused(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("theirs", "")
	_, err := runSuite(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf":      testenv.RequireFake + `resource "fake_object" "a" { name = "theirs" }` + "\nimport {\nto = fake_object.a\nid = \"theirs\"\n}",
		"a.tftest.hcl": oneRun,
	})})
	assert.ErrorContains(t, err, "cannot import a real fake_object")
	assert.Equal(t, []string{"theirs"}, cloud.Objects())
}

func TestSuiteWithRemoteHelper(t *testing.T) {
	t.Parallel()
	helper := gitRepository(t, map[string]string{"main.tf": testenv.RequireFake + `data "fake_process" "a" {}`})
	dir := testenv.Files(t, map[string]string{ // with no configuration of its own
		"my checks/a.tftest.hcl": "run \"a\" {\r\nmodule { source = \"./caller\" }\r\n}",
		"caller/main.tf":         fmt.Sprintf(`module "remote" { source = %q }`, helper),
	})
	for _, plain := range []bool{false, false, true} { // the second from the cache
		files, err := runSuite(t, tfrunner.Config{Dir: dir, PlainProviders: plain, Suite: &tfrunner.Suite{Directory: "my checks"}})
		require.NoError(t, err)
		assert.Equal(t, "pass", verdicts(files)["my checks/a.tftest.hcl/a"])
	}
}

// gitRepository returns the module source of a new repository that has the files, under the tag v1.
func gitRepository(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := testenv.Files(t, files)
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Start"}, {"tag", "v1"}} {
		out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	return "git::file://" + filepath.ToSlash(dir)
}

func TestInterruptedSuiteDoesNotPass(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Suite: &tfrunner.Suite{}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + "resource \"fake_object\" \"a\" {\nname = \"a\"\ncreate_delay = \"1h\"\n}\n" +
			`resource "fake_object" "b" { name = "${fake_object.a.id}b" }`,
		"a.tftest.hcl": oneRun + "\n" + `run "b" {}`,
	})})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := r.Test(ctx)
		done <- err
	}()
	awaitObjects(t, cloud, 1)
	cancel()
	assert.ErrorIs(t, <-done, context.Canceled)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
	assert.Equal(t, []string{"a"}, cloud.Names("create"))
}

func TestRunsAreSubtests(t *testing.T) {
	const child = "TFRUNNER_TEST_SUITE"
	if dir := os.Getenv(child); dir != "" {
		tftest.RunSuite(t, tfrunner.Config{Dir: dir})
		return
	}
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	ran := filepath.Join(t.TempDir(), "ran")
	dir := testenv.Files(t, map[string]string{
		"main.tf":              `output "a" { value = 1 }`,
		"tests/a.tftest.hcl":   "run \"good\" {}\nrun \"bad\" {\nassert {\ncondition = output.a == 2\nerror_message = \"Not two.\"\n}\n}",
		"tests/off.tftest.hcl": "run \"a\" {\nmodule { source = \"./tests/off\" }\n}",
		"tests/off/main.tf":    fmt.Sprintf("resource \"terraform_data\" \"a\" {\nprovisioner \"local-exec\" { command = \"touch '%s'\" }\n}", ran),
	})
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^TestRunsAreSubtests$/tests/^a")
	cmd.Env = slices.Concat(os.Environ(), []string{child + "=" + dir})
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	assert.Contains(t, string(out), "--- PASS: TestRunsAreSubtests/tests/a.tftest.hcl/good")
	assert.Contains(t, string(out), "--- FAIL: TestRunsAreSubtests/tests/a.tftest.hcl/bad")
	assert.Contains(t, string(out), "tests/a.tftest.hcl:4: Test assertion failed")
	assert.NoFileExists(t, ran)
}
