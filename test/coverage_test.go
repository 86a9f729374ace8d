package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestValidationsOfAUnitAreFiledUnderItsModule(t *testing.T) {
	t.Parallel()
	repository := testenv.Files(t, map[string]string{
		"live/terragrunt.hcl": `terraform { source = "../app" }`,
		"app/main.tf":         "variable \"size\" {\n validation {\n condition = var.size > 0\n error_message = \"Too small.\"\n }\n}",
	})
	cfg := unitConfig(t, testenv.NewCloud(t), repository, "live")
	cfg.Coverage = &tfcover.Profile{}
	_, err := tfrunner.ValidateVars(t.Context(), cfg, tfvars.Values{"size": 0})
	require.NoError(t, err)
	items := cfg.Coverage.Report().Items
	require.Len(t, items, 1)
	assert.FileExists(t, items[0].File)
	assert.Equal(t, "app", filepath.Base(filepath.Dir(items[0].File)))
	assert.Equal(t, 1, items[0].Hits)
}

func TestADataSourceThatASuiteReadsIsPlanned(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	profile := &tfcover.Profile{}
	_, err := runSuite(t, tfrunner.Config{Coverage: profile, Dir: testenv.Files(t, map[string]string{
		"main.tf":      testenv.RequireFake + `data "fake_process" "read" { env = "HOME" }`,
		"a.tftest.hcl": "mock_provider \"fake\" {}\nrun \"plan\" { command = plan }",
	})})
	require.NoError(t, err)
	assert.Equal(t, tfcover.Share{Covered: 1, All: 1}, profile.Report().Share(tfcover.Planned))
}

func TestAVariableThatAProviderLeavesAtItsDefaultIsNotCovered(t *testing.T) {
	t.Parallel()
	profile := &tfcover.Profile{}
	mustPlan(t, newSandbox(t, tfrunner.Config{Coverage: profile, Env: testenv.NewCloud(t).Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
resource "fake_object" "a" { name = "a" }
module "child" {
  source = "./child"
  same   = fake_object.a.region
  other  = fake_object.a.name
}`,
		"child/main.tf": `variable "same" { default = "nowhere" }` + "\n" + `variable "other" { default = "b" }`,
	})}))
	assert.Equal(t, tfcover.Share{Covered: 1, All: 2}, profile.Report().Share(tfcover.Variables))
}
