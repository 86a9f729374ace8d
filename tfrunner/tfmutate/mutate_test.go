package tfmutate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func survivors(r *tfmutate.Result) (all []string) {
	for _, s := range r.Survivors {
		all = append(all, fmt.Sprintf("%s:%d %s: %s%s", filepath.Base(s.File), s.Line, s.Change, s.Condition, s.Reason))
	}
	return all
}

func TestSurvivorsComeWithWhatWouldCatchThem(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	profile := &tfcover.Profile{}
	result, err := tfmutate.Run(t.Context(), tfrunner.Config{FS: os.DirFS("testdata"), Dir: "queue", Coverage: profile}, tfmutate.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"main.tf:3 drop a validation of var.name: No run expects this to fail. Give it a bad input, with expect_failures.",
		"main.tf:12 flip a bool in terraform_data.queue.input: terraform_data.queue.input.encrypted == true",
		`main.tf:13 drop terraform_data.queue.triggers_replace: terraform_data.queue.triggers_replace == "orders"`,
		"main.tf:16 drop terraform_data.alarm: It changes no resource or output in any run. Add a run with inputs for which it would, or assert on the data source that takes it.",
		"main.tf:17 always take the first branch in terraform_data.alarm.count: length(terraform_data.alarm) == 0",
		"main.tf:17 always take the second branch in terraform_data.alarm.count: It changes no resource or output in any run. Add a run with inputs for which it would, or assert on the data source that takes it.",
		"main.tf:18 drop terraform_data.alarm.input: No run plans this block.",
	}, survivors(result))
	assert.Equal(t, "Mutants: 2 caught, 7 survived", result.String())
	require.NoError(t, result.Require(22))
	require.EqualError(t, result.Require(23), "22.2% of the mutants were caught, below the minimum of 23%")

	var page strings.Builder
	require.NoError(t, profile.Report().WriteHTML(&page))
	assert.Contains(t, page.String(), `survived: drop terraform_data.queue.triggers_replace</em>`)
	assert.Equal(t, tfcover.Share{Covered: 1, All: 2}, profile.Report().Share(tfcover.Planned), "only a mutant planned the alarm")
}

func TestOnlyWhatIsMockedRuns(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"versions.tf":     testenv.RequireFake,
		"main.tf":         "resource \"fake_object\" \"a\" {\n name = var.name\n value = sensitive(\"hunter2\")\n}\nvariable \"name\" {}",
		"real.tftest.hcl": "run \"real\" {\n variables { name = \"a\" }\n}",
	})}
	_, err := tfmutate.Run(t.Context(), cfg, tfmutate.Options{})
	require.ErrorIs(t, err, tfrunner.ErrNotMocked)

	testenv.Write(t, cfg.Dir, map[string]string{"mocked.tftest.hcl": `mock_provider "fake" {}
run "mocked" {
  variables { name = "a" }
  assert {
    condition     = fake_object.a.name == "a"
    error_message = "Wrong name."
  }
}`})
	result, err := tfmutate.Run(t.Context(), cfg, tfmutate.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"real.tftest.hcl"}, result.NotMocked)
	assert.Equal(t, "Mutants: 1 caught, 2 survived", result.String(), "the name is required, so it is not dropped")
	assert.Equal(t, "fake_object.a.value != null", result.Survivors[0].Condition)
	assert.NotContains(t, fmt.Sprintf("%#v", result.Survivors), "hunter")
	assert.Empty(t, cloud.Names("create"))
}

func TestWhatIsInvalidOrChangesNothingIsNotCounted(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	dir := testenv.Files(t, map[string]string{
		"main.tf":      `resource "terraform_data" "a" { input = [tobool("true"), max(1, 5) * 0][1] }`,
		"a.tftest.hcl": `run "a" { command = plan }`,
	})
	result, err := tfmutate.Run(t.Context(), tfrunner.Config{Dir: dir}, tfmutate.Options{})
	require.NoError(t, err)
	assert.Equal(t, 3, result.Uncounted, `"truex" is no bool, and both numbers in max are multiplied by 0`)
	assert.Equal(t, "Mutants: 0 caught, 3 survived", result.String())
}

func TestASurvivorInAnArgumentThatVariesSaysSo(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	dir := testenv.Files(t, map[string]string{
		"main.tf":      `resource "terraform_data" "a" { triggers_replace = uuid() }`,
		"a.tftest.hcl": `run "a" {}`,
	})
	result, err := tfmutate.Run(t.Context(), tfrunner.Config{Dir: dir}, tfmutate.Options{})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(survivors(result), "\n"), "It may change terraform_data.a.triggers_replace, which differs from run to run")
}

func TestASuiteThatFailsHasNoScore(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	dir := testenv.Files(t, map[string]string{
		"main.tf":      `output "a" { value = 1 }`,
		"a.tftest.hcl": "run \"a\" {\n assert {\n condition = output.a == 2\n error_message = \"Wrong.\"\n }\n}",
	})
	result, err := tfmutate.Run(t.Context(), tfrunner.Config{Dir: dir}, tfmutate.Options{})
	require.ErrorIs(t, err, tfrunner.ErrTestFailed)
	assert.Equal(t, tfrunner.TestFailed, result.Tests[0].Status)
	require.ErrorContains(t, result.Require(0), "no score")
}
