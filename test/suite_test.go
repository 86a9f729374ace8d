package test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// runSuite runs all of a module's test files, and closes the sandbox.
func runSuite(t *testing.T, cfg tfrunner.Config) ([]tfrunner.TestFile, error) {
	t.Helper()
	testenv.NeedVersion(t, "1.7", "1.8")
	if cfg.Suite == nil {
		cfg.Suite = &tfrunner.Suite{}
	}
	r, err := tfrunner.Sandbox(t.Context(), cfg)
	require.NoError(t, err)
	defer func() { assert.NoError(t, r.Close()) }()
	return r.Test(t.Context())
}

// verdicts returns the status of each file and of each FILE/RUN.
func verdicts(files []tfrunner.TestFile) map[string]string {
	all := map[string]string{}
	for _, f := range files {
		all[f.Name] = string(f.Status)
		for _, run := range f.Runs {
			all[f.Name+"/"+run.Name] = string(run.Status)
		}
	}
	return all
}

// plainVerdicts returns the same from the engine alone, which runs in dir.
func plainVerdicts(t *testing.T, dir string, args ...string) map[string]string {
	t.Helper()
	cloud := testenv.NewCloud(t)
	engine := func(args ...string) ([]byte, error) {
		cmd := exec.Command(testenv.Engine(t).Path, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "FAKE_DIR="+cloud.Dir)
		return cmd.CombinedOutput()
	}
	out, err := engine("init")
	require.NoError(t, err, "%s", out)
	out, _ = engine(append([]string{"test", "-json"}, args...)...)

	all := map[string]string{}
	for line := range bytes.Lines(out) {
		var m struct {
			File struct{ Path, Status string }      `json:"test_file"`
			Run  struct{ Path, Run, Status string } `json:"test_run"`
		}
		require.NoError(t, json.Unmarshal(line, &m), "%s", line)
		if m.File.Status != "" {
			all[m.File.Path] = m.File.Status
		} else if m.Run.Status != "" {
			all[m.Run.Path+"/"+m.Run.Run] = m.Run.Status
		}
	}
	return all
}

func TestSuiteVerdictsAreTheEngines(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	cloud, profile := testenv.NewCloud(t), &tfcover.Profile{}
	goods, ports := `goods=["apples", "pears"]`, "ports=[80]"
	files, err := runSuite(t, tfrunner.Config{
		Dir: "testdata/suites/shop", Env: cloud.Env(), Coverage: profile,
		Vars: []tfvars.Source{tfvars.Values{"ports": []int{1}}, tfvars.Flag(goods), tfvars.Flag(ports)},
	})
	require.Equal(t, tfrunner.ErrTestFailed, err)
	assert.Empty(t, cloud.Objects())
	assert.NotContains(t, cloud.Names("create"), "mocks")

	inPlace := t.TempDir()
	require.NoError(t, os.CopyFS(inPlace, os.DirFS("testdata/suites")))
	got := verdicts(files)
	assert.Equal(t, plainVerdicts(t, filepath.Join(inPlace, "shop"), "-var", goods, "-var", ports), got)

	// The engines agree on these, so the fixture exercises what it is meant to.
	for name, want := range map[string]string{
		"tests/aliases.tftest.hcl": "pass", "tests/helpers.tftest.hcl": "pass", "tests/mocks.tftest.hcl": "pass",
		"tests/overrides.tftest.hcl": "pass", "top.tftest.json/in_json": "pass",
		"tests/expected.tftest.hcl/short_name": "pass", "tests/expected.tftest.hcl/open_port": "pass",
		"tests/failures.tftest.hcl/false_assertion": "fail", "tests/failures.tftest.hcl/goes_on": "pass",
		"tests/failures.tftest.hcl/missing_object": "error", "tests/failures.tftest.hcl/never_starts": "skip",
		"tests/variables.tftest.hcl/from_files": "pass", "tests/variables.tftest.hcl/missing": "error",
	} {
		assert.Equal(t, want, got[name], name)
	}
	assert.NotEqual(t, "pass", got["tests/expected.tftest.hcl/nothing_fails"])
	assert.Equal(t, testenv.Engine(t).Tofu, got["tests/only.tofutest.hcl"] == "pass")

	failure := files[2].Runs[0]
	require.Len(t, failure.Diagnostics, 1)
	assert.Equal(t, 5, failure.Line)
	assert.Equal(t, "tests/failures.tftest.hcl:7: Test assertion failed\n  Wrong name.\n  fake_object.front.name is \"failures\"", failure.Diagnostics[0].String())

	coverage := profile.Report()
	for _, measure := range []tfcover.Measure{"planned", "applied", "dynamic", "validations", "variables"} {
		assert.NoError(t, coverage.Require(measure, 100))
	}
	assert.NoError(t, coverage.Require("checked", 50))
	assert.Error(t, coverage.Require("checked", 100), "no assert names module.shelf")
}

func TestCoverageDoesNotFailAnExpectedFailure(t *testing.T) {
	t.Parallel()
	files, err := runSuite(t, tfrunner.Config{Coverage: &tfcover.Profile{}, Dir: testenv.Files(t, map[string]string{"main.tf": `
variable "n" {
  validation {
    condition     = var.n > 0
    error_message = "Too small."
  }
}`, "main.tftest.hcl": `
run "zero" {
  command = plan
  variables { n = 0 }
  expect_failures = [var.n]
}`})})
	require.NoError(t, err)
	assert.Equal(t, tfrunner.TestPassed, files[0].Runs[0].Status)
	assert.Empty(t, files[0].Runs[0].Diagnostics)
}
