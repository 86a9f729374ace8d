package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func TestMockedSuitePointsOutMadeUpValues(t *testing.T) {
	t.Parallel()
	assertion := func(name, condition string) string {
		return "run \"" + name + "\" {\nassert {\ncondition = " + condition + "\nerror_message = \"No.\"\n}\n}\n"
	}
	var earlier string
	if !testenv.Engine(t).Tofu { // whose assertions cannot name a run
		earlier = assertion("earlier", `run.planned.length == length(fake_object.live.name) - 3`)
	}
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Env: cloud.Env(), Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}, Dir: testenv.Files(t, map[string]string{
		"main.tf": backendBlock + testenv.RequireFake + liveObject + `
data "fake_lookup" "base" { name = "base" }
output "length" { value = length(data.fake_lookup.base.value) }`,
		"a.tftest.hcl": `provider "fake" { region = "east" }` + "\n" +
			assertion("planned", `fake_object.live.region == "east"`) + assertion("wrong", `fake_object.live.name == "dead"`) +
			assertion("direct", `length(data.fake_lookup.base.value) == 1`) + assertion("output", `output.length == 1`) + earlier,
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

func TestMadeUpValueIsFollowedFromRunToRun(t *testing.T) {
	t.Parallel()
	run := func(name, variables, condition string) string {
		return "run \"" + name + "\" {\nvariables {\n" + variables + "\n}\nassert {\ncondition = " + condition + "\nerror_message = \"No.\"\n}\n}\n"
	}
	const both = `given = { size = run.setup.size, own = run.setup.own, id = run.setup.id, text = run.setup.text }`
	suite := "run \"setup\" {\nmodule { source = \"./setup\" }\n}\n" +
		run("passed_on", both, `fake_item.a.name != "n-0"`) +
		run("own", both, `output.given.own == "base" && output.given.id != "" && output.given.text == var.given.text`) +
		run("twice", `given = run.own.given`, `var.given.size > 0`) +
		run("literal", `given = { size = 1 }`, `fake_item.a.name == "n-1"`)
	want := map[string]string{"setup": "pass", "passed_on": "fail: Assertion cannot tell", "own": "pass", "twice": "fail: Assertion cannot tell", "literal": "pass"}
	if !testenv.Engine(t).Tofu { // whose assertions cannot name a run
		suite += run("element", `given = { size = 1 }`, `alltrue([for size in run.setup.sizes : size > var.given.size])`) + run("wired", both, `output.given.text == run.setup.text`)
		want["element"], want["wired"] = want["twice"], "pass"
	}
	files, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Suite: &tfrunner.Suite{Plans: true}, Dir: testenv.Files(t, map[string]string{
		"a.tftest.hcl": suite,
		"setup/main.tf": testenv.RequireFake + liveObject + `
data "fake_lookup" "base" { name = "base" }
output "id" { value = fake_object.live.id }
output "own" { value = data.fake_lookup.base.name }
output "text" { value = data.fake_lookup.base.value }
output "size" { value = length(data.fake_lookup.base.value) }
output "sizes" { value = [length(data.fake_lookup.base.value)] }`,
		"main.tf": testenv.RequireFake + `
variable "given" { type = any }
resource "fake_item" "a" { name = "n-${var.given.size}" }
output "given" { value = var.given }`,
	})})
	require.Equal(t, tfrunner.ErrTestFailed, err)
	require.Equal(t, want, findingsOf(files[0]))
	assert.Contains(t, files[0].Runs[1].Diagnostics[0].Detail, "the mock made up data.fake_lookup.value")
	assert.True(t, mustChange(t, files[0].Runs[1].Plan, "fake_item.a").After.At("name").IsMadeUp())
	assert.False(t, files[0].Runs[1].Plan.Outputs()["given"].At("own").IsMadeUp())
}

func TestMockedSuitePointsOutTheModulesOwnConditions(t *testing.T) {
	t.Parallel()
	files, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Dir: testenv.Files(t, map[string]string{
		"a.tftest.hcl": `
run "spared" {}
run "passes" {
  variables { copies = 1 }
}
run "fails" {
  command = plan
  variables { least = 99 }
  expect_failures = [check.long]
}
run "fails_anyway" {
  command = plan
  variables { least = -1 }
  expect_failures = [check.long]
}`,
		"main.tf": testenv.RequireFake + `
variable "copies" { default = 0 }
variable "least" { default = 0 }
data "fake_lookup" "base" { name = "base" }
resource "fake_item" "a" {
  count = var.copies
  name  = data.fake_lookup.base.value
  lifecycle {
    postcondition {
      condition     = self.name != "taken"
      error_message = "No."
    }
  }
}
check "long" {
  assert {
    condition     = var.least <= 0 ? var.least == 0 : length(data.fake_lookup.base.value) > var.least
    error_message = "No."
  }
}`,
	})})
	require.Equal(t, tfrunner.ErrTestFailed, err)
	require.Equal(t, map[string]string{"spared": "pass", "passes": "pass: Condition cannot tell", "fails": "fail: Condition cannot tell", "fails_anyway": "pass"}, findingsOf(files[0]))
	assert.Contains(t, files[0].Runs[1].Diagnostics[0].Detail, "fake_item.a rests on a mock's value: the mock made up data.fake_lookup.value")
}

// findingsOf returns the status of each run, with the summaries of its diagnostics.
func findingsOf(file tfrunner.TestFile) map[string]string {
	got := map[string]string{}
	for _, run := range file.Runs {
		got[run.Name] = string(run.Status)
		for _, d := range run.Diagnostics {
			if !strings.HasPrefix(d.Summary, "Check block") { // which Terraform repeats under -verbose
				got[run.Name] += ": " + d.Summary
			}
		}
	}
	return got
}

func TestRulesApplyToEachRun(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
variable "name" { default = "a" }
variable "value" { default = "good" }
variable "copies" {
  default = 1
  validation {
    condition     = var.copies < 9
    error_message = "Too many."
  }
}
resource "fake_object" "a" {
  name   = var.name
  value  = var.value
  secret = "hush-hush"
}
resource "fake_item" "copy" {
  count = var.copies
  name  = "${fake_object.a.id}-${count.index}"
}`,
		"a.tftest.hcl": `
run "planned_well" { command = plan }
run "planned_badly" {
  command = plan
  variables { value = "bad" }
}
run "rejected" {
  command = plan
  variables { copies = 9 }
  expect_failures = [var.copies]
}
run "created" {}
run "unchanged" {}
run "deleted" {
  variables { copies = 0 }
}
run "updated" {
  variables { value = "bad" }
}
run "replaced" {
  variables { name = "b" }
}`,
		"rules.hcl": `
rule "good" {
  resources     = ["fake_object.a"]
  condition     = self.value == "good"
  error_message = "Not with ${self.secret}."
}
rule "kept" {
  resources = ["*"]
  deny      = ["delete", "replace"]
}
rule "copied" {
  resources = ["fake_object.a"]
  needed_by = "fake_item.*"
}
rule "idle" {
  resources = ["fake_item.other"]
  deny      = ["create"]
}`,
	})
	set, err := rules.Load(filepath.Join(dir, "rules.hcl"))
	require.NoError(t, err)
	gate := rules.NewGate(set)
	files, err := runSuite(t, tfrunner.Config{Dir: dir, Env: testenv.NewCloud(t).Env(), Suite: &tfrunner.Suite{Rules: gate}})
	require.Equal(t, tfrunner.ErrTestFailed, err)

	broken := map[string]string{}
	for _, run := range files[0].Runs {
		for _, d := range run.Diagnostics {
			broken[run.Name] += strings.Split(d.Summary, `"`)[1] + ";"
			assert.NotContains(t, d.Detail, "hush-hush")
			assert.Equal(t, run.Name == "updated" && strings.Contains(d.Summary, "kept"), strings.Contains(d.Detail, "cannot tell"), "%s: %s", run.Name, d)
		}
		assert.Equal(t, broken[run.Name] == "", run.Status == tfrunner.TestPassed, run.Name)
	}
	assert.Equal(t, map[string]string{"planned_badly": "good;", "deleted": "kept;copied;", "updated": "good;kept;", "replaced": "kept;"}, broken)
	require.Len(t, gate.Unmatched(), 1)
	assert.Equal(t, "idle", gate.Unmatched()[0].Name)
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

func TestAssertionThatPassesOnAMadeUpValueIsPointedOut(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws", "local")
	conditions := map[string]string{
		"given":    `aws_ebs_volume.a.size == 8`,
		"handle":   `startswith(aws_ebs_volume.a.id, "vol-") && aws_ebs_volume.a.arn != ""`,
		"wired":    `aws_ebs_volume.a.availability_zone == data.aws_availability_zones.all.names[0]`,
		"counted":  `length(data.aws_availability_zones.all.names) > 1`,
		"found":    `length(data.aws_availability_zones.all.names) > 0`,
		"hashed":   `local_file.a.content_md5 != md5("other")`,
		"either":   `aws_ebs_volume.a.size == 8 || aws_ebs_volume.a.encrypted == false`,
		"compared": `aws_ebs_volume.a.size == 8 && output.encrypted == false`,
		"negated":  `!aws_ebs_volume.a.encrypted`,
		"set":      `aws_ebs_volume.a.encrypted != null`,
		"within":   `startswith(output.place, "in ")`,
	}
	suite := ""
	for name, condition := range conditions {
		suite += "run \"" + name + "\" {\nassert {\ncondition = " + condition + "\nerror_message = \"No.\"\n}\n}\n"
	}
	files, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "aws"}}, Dir: testenv.Files(t, map[string]string{"a.tftest.hcl": suite, "main.tf": `
data "aws_availability_zones" "all" {}
resource "aws_ebs_volume" "a" {
  availability_zone = data.aws_availability_zones.all.names[0]
  size              = 8
}
resource "local_file" "a" {
  filename = "a"
  content  = aws_ebs_volume.a.id
}
output "encrypted" { value = aws_ebs_volume.a.encrypted }
output "place" { value = "in ${aws_ebs_volume.a.availability_zone}" }`})})
	require.Equal(t, tfrunner.ErrTestFailed, err)
	const warned, failed = "pass: Assertions read made-up values", "fail: Assertion cannot tell"
	assert.Equal(t, map[string]string{
		"given": "pass", "handle": "pass", "wired": "pass", "either": "pass", "found": warned, "set": warned, "within": warned,
		"counted": failed, "hashed": failed, "compared": failed, "negated": failed,
	}, findingsOf(files[0]))
}

func TestRuleCannotTellFromWhatTheEngineMadeUp(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	files, err := runSuite(t, tfrunner.Config{Suite: &tfrunner.Suite{Plans: true}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
data "fake_lookup" "l" { name = "base" }
resource "fake_object" "a" {
  name  = "given"
  value = upper(data.fake_lookup.l.value)
}`,
		"a.tftest.hcl": `
mock_provider "fake" {
  mock_resource "fake_object" { defaults = { region = "east" } }
}
run "a" {
  assert {
    condition     = fake_object.a.value != ""
    error_message = "No."
  }
}`,
	})})
	require.NoError(t, err)
	assert.Empty(t, files[0].Runs[0].Diagnostics)
	created := mustChange(t, files[0].Runs[0].Plan, "fake_object.a").After
	for name, madeUp := range map[string]bool{"name": false, "region": false, "id": true, "value": true} {
		assert.Equal(t, madeUp, created.At(name).IsMadeUp(), name)
	}
}

func TestRuleCannotTellOfAReplacementThatChangesNoValue(t *testing.T) {
	t.Parallel()
	files, err := runSuite(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Suite: &tfrunner.Suite{Plans: true}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
variable "release" { default = 1 }
resource "terraform_data" "release" { input = var.release }
resource "fake_object" "apart" { name = "apart" }
resource "fake_object" "follows" {
  name = "follows"
  lifecycle { replace_triggered_by = [terraform_data.release] }
}`,
		"a.tftest.hcl": `
run "created" {}
run "requested" {
  plan_options { replace = [fake_object.apart] }
}
run "triggered" {
  variables { release = 2 }
}`,
	})})
	require.NoError(t, err)
	for run, replaced := range map[int]string{1: "fake_object.apart", 2: "fake_object.follows"} {
		for _, address := range []string{"fake_object.apart", "fake_object.follows"} {
			assert.Equal(t, address == replaced, mustChange(t, files[0].Runs[run].Plan, address).Guess != "", "%s in run %d", address, run)
		}
	}
}

func TestMockedSuiteMayStubARemoteStateItself(t *testing.T) {
	t.Parallel()
	_, err := runSuite(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}, Dir: testenv.Files(t, map[string]string{
		"main.tf":      `data "terraform_remote_state" "net" { backend = "s3" }` + "\n" + `output "id" { value = data.terraform_remote_state.net.outputs.id }`,
		"a.tftest.hcl": "override_data {\ntarget = data.terraform_remote_state.net\nvalues = { outputs = { id = \"a\" } }\n}\n" + oneRun,
	})})
	assert.NoError(t, err)
}

func TestRunSuiteTakesMocksAndRules(t *testing.T) {
	const child = "TFRUNNER_TEST_RULED_SUITE"
	if dir := os.Getenv(child); dir != "" {
		set, err := rules.Load(filepath.Join(dir, "rules.hcl"))
		require.NoError(t, err)
		tftest.RunSuite(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{{Provider: "fake"}}, Suite: &tfrunner.Suite{Rules: rules.NewGate(set)}})
		return
	}
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^TestRunSuiteTakesMocksAndRules$")
	cmd.Env = append(os.Environ(), child+"="+testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + liveObject, "a.tftest.hcl": oneRun,
		"rules.hcl": "rule \"idle\" {\nresources = [\"fake_item.*\"]\ndeny = [\"create\"]\n}",
	}))
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	assert.Contains(t, string(out), "mocked: "+testenv.Fake6)
	assert.Contains(t, string(out), "--- PASS: TestRunSuiteTakesMocksAndRules/a.tftest.hcl/a")
	assert.Contains(t, string(out), `rule "idle": fake_item.*: matches nothing`)
}
