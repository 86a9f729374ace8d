package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestMockedSuitePointsOutMadeUpValues(t *testing.T) {
	t.Parallel()
	assertion := func(name, condition string) string {
		return "run \"" + name + "\" {\nassert {\ncondition = " + condition + "\nerror_message = \"No.\"\n}\n}\n"
	}
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Env: cloud.Env(), Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}, Dir: testenv.Files(t, map[string]string{
		"main.tf": backendBlock + testenv.RequireFake + liveObject + `
data "fake_lookup" "base" { name = "base" }
output "length" { value = length(data.fake_lookup.base.value) }`,
		"a.tftest.hcl": `provider "fake" { region = "east" }` + "\n" +
			assertion("planned", `fake_object.live.region == "east"`) + assertion("wrong", `fake_object.live.name == "dead"`) +
			assertion("direct", `length(data.fake_lookup.base.value) == 1`) + assertion("output", `output.length == 1`) +
			assertion("earlier", `run.planned.length == length(fake_object.live.name) - 3`),
	})}
	files, err := runSuite(t, cfg)
	require.Equal(t, tfrunner.ErrTestFailed, err)
	assert.Empty(t, cloud.Names("create"))
	assert.Equal(t, tfrunner.TestPassed, files[0].Runs[0].Status)
	for _, run := range files[0].Runs[1:] {
		require.Len(t, run.Diagnostics, 1, run.Name)
		assert.Equal(t, run.Name != "wrong", strings.Contains(run.Diagnostics[0].Detail, "data.fake_lookup.value, which the mock made up"), "%s: %s", run.Name, run.Diagnostics[0])
	}

	cfg.Mocks = append(cfg.Mocks, tfrunner.Mock{DataSources: map[string]tfrunner.Stub{"fake_lookup": {Values: map[string]any{"value": "v"}}}})
	files, _ = runSuite(t, cfg)
	for _, run := range files[0].Runs {
		assert.Equal(t, run.Name != "wrong", run.Status == tfrunner.TestPassed, run.Name)
	}
}

func TestRuleCannotTellFromWhatAMockMadeUpInARun(t *testing.T) {
	t.Parallel()
	files, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Suite: &tfrunner.Suite{Plans: true}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + liveObject, "a.tftest.hcl": oneRun,
	})})
	require.NoError(t, err)
	created := files[0].Runs[0].Plan.Resources()[0]
	assert.Equal(t, tfplan.Create, created.Action)
	assert.Equal(t, "live", mustString(t, created.After.At("name")))
	_, err = tfplan.As[string](created.After.At("id"))
	assert.ErrorIs(t, err, tfplan.ErrMocked)
}
