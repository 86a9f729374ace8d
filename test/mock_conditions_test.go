package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

func condition(kind, text string) string {
	return kind + " {\ncondition = " + text + "\nerror_message = \"No.\"\n}\n"
}

func TestConditionThatAMadeUpValueDecidesCannotTell(t *testing.T) {
	t.Parallel()
	const found = "data.fake_lookup.l.value"
	sure := map[string]string{
		"given":   `fake_object.a.name == "a"`,
		"handle":  `fake_object.a.id != ""`,
		"wired":   `contains([` + found + `], fake_object.a.value)`,
		"guarded": `!var.strict || ` + found + ` != "bad"`,
		"chosen":  `var.strict ? ` + found + ` != "bad" : fake_object.a.id != ""`,
		"named":   `startswith(fake_object.a.tags.url, "https://")`,
	}
	doubted := map[string]string{
		"compared": found + ` != "bad"`,
		"set":      found + ` != ""`,
		"either":   `var.strict || !contains(["bad"], ` + found + `)`,
		"copied":   `alltrue([for o in [fake_object.a] : o.value != "bad"])`,
		"local":    `local.fine`,
		"as_text":  `tostring(` + found + `) != "bad"`,
		"another":  found + ` != data.fake_lookup.other.value`,
	}
	module := testenv.RequireFake + `
variable "strict" { default = false }
locals { fine = length(` + found + `) > 3 }
data "fake_lookup" "l" { name = "any" }
data "fake_lookup" "other" { name = "other" }
resource "fake_object" "a" {
  name  = "a"
  value = ` + found + `
  tags  = { url = "https://${` + found + `}" }
}
module "child" {
  source   = "./child"
  for_each = { lax = false, strict = true }
  strict   = each.value
  value    = ` + found + `
}
check "own_lookup" {
  data "fake_lookup" "own" { name = "own" }
` + condition("assert", `data.fake_lookup.own.value != "bad"`) + `}
check "fails" {
` + condition("assert", found+` != "bad"`) + condition("assert", `fake_object.a.name != "a"`) + "}\n"
	checks := []tfplan.Check{
		cannotTell(t, expect.NoFailedChecks(), `stub it: mock_data "fake_lookup" { defaults = { value = ... } }`),
		cannotTell(t, expect.CheckStatus("check.own_lookup", tfplan.StatusPass), "fake_lookup.value"),
		cannotTell(t, expect.CheckStatus(`module.child["strict"].data.fake_lookup.self`, tfplan.StatusPass), "fake_lookup.value"),
		cannotTell(t, expect.CheckStatus(`module.child["strict"].output.value`, tfplan.StatusPass), "fake_lookup.value"),
		expect.CheckStatus("check.fails", tfplan.StatusFail),
	}
	for name, text := range sure {
		module += `check "` + name + "\" {\n" + condition("assert", text) + "}\n"
		checks = append(checks, expect.CheckStatus("check."+name, tfplan.StatusPass))
	}
	for name, text := range doubted {
		module += `check "` + name + "\" {\n" + condition("assert", text) + "}\n"
		checks = append(checks, cannotTell(t, expect.CheckStatus("check."+name, tfplan.StatusPass), "fake_lookup.value"))
	}
	r := newSandbox(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Dir: testenv.Files(t, map[string]string{
		"main.tf": module,
		"child/main.tf": testenv.RequireFake + `
variable "strict" {}
variable "value" {}
data "fake_lookup" "self" {
  count = 1
  name  = "self"
  lifecycle {
` + condition("postcondition", `!var.strict || self.value != "bad"`) + `}
}
output "value" {
  value = var.value
` + condition("precondition", `!var.strict || var.value != "bad"`) + "}",
	})})
	mustDeploy(t, r)
	plan := mustPlan(t, r)
	require.NoError(t, plan.Check(checks...))
	require.NoError(t, plan.Check( // the engine may not check these again during the apply
		expect.CheckStatus(`module.child["lax"].data.fake_lookup.self`, tfplan.StatusPass),
		expect.CheckStatus(`module.child["lax"].output.value`, tfplan.StatusPass),
	))
	state, err := r.State(t.Context())
	require.NoError(t, err)
	assert.NoError(t, state.Check(checks...))
}

func TestLifecycleNeedsAStubForWhatACheckBlockTests(t *testing.T) {
	t.Parallel()
	dir := fakeModule(t, `data "fake_lookup" "l" { name = "any" }`+"\ncheck \"healthy\" {\n"+condition("assert", `data.fake_lookup.l.value != "down"`)+"}")
	run := func(mock tfrunner.Mock) error {
		_, err := tfrepo.Lifecycle{}.Run(t.Context(), newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{mock}}))
		return err
	}
	require.ErrorIs(t, run(tfrunner.Mock{Provider: "fake"}), tfplan.ErrMocked)
	assert.NoError(t, run(tfrunner.Mock{DataSources: map[string]tfrunner.Stub{"fake_lookup": {Values: map[string]any{"value": "up"}}}}))
}

func TestPlannedRunKnowsWhatItsDataSourcesMadeUp(t *testing.T) {
	t.Parallel()
	run := func(name, text string) string {
		return `run "` + name + "\" {\ncommand = plan\nvariables { own = \"own\" }\n" + condition("assert", text) + "}\n"
	}
	files, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
variable "own" { default = null }
data "fake_lookup" "l" { name = "any" }
resource "fake_object" "a" {
  name  = coalesce(var.own, data.fake_lookup.l.value)
  value = md5(data.fake_lookup.l.value)
}`,
		"a.tftest.hcl": run("chosen", `fake_object.a.name == "own"`) + run("read", `data.fake_lookup.l.value != "bad"`) + run("hashed", `fake_object.a.value != md5("bad")`),
	})})
	require.Equal(t, tfrunner.ErrTestFailed, err)
	for _, run := range files[0].Runs {
		assert.Equal(t, run.Name == "chosen", run.Status == tfrunner.TestPassed, "%s: %v", run.Name, run.Diagnostics)
	}
}

func TestAssertionKnowsWhatAnEarlierRunMadeUp(t *testing.T) {
	t.Parallel()
	if testenv.Engine(t).Tofu {
		t.Skip("OpenTofu's assertions cannot name a run")
	}
	run := func(name, text string) string { return `run "` + name + "\" {\n" + condition("assert", text) + "}\n" }
	files, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Dir: testenv.Files(t, map[string]string{
		"main.tf":      testenv.RequireFake + `data "fake_lookup" "l" { name = "any" }` + "\n" + `output "value" { value = data.fake_lookup.l.value }`,
		"a.tftest.hcl": `run "first" {}` + "\n" + run("same", `output.value == run.first.value`) + run("tested", `run.first.value != "bad" && output.value == output.value`),
	})})
	require.Equal(t, tfrunner.ErrTestFailed, err)
	for _, run := range files[0].Runs {
		assert.Equal(t, run.Name != "tested", run.Status == tfrunner.TestPassed, "%s: %v", run.Name, run.Diagnostics)
	}
}
