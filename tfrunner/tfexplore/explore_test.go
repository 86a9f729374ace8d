package tfexplore_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func module(t *testing.T, text string) tfrunner.Config {
	return tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": text})}
}

func TestTheBundledModuleHasNoNewFindings(t *testing.T) {
	t.Parallel()
	cases := 6
	if isLong() {
		cases = tfexplore.DefaultCases
	}
	cloud := ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.32"})
	t.Cleanup(cloud.Close)
	cfg := tfrunner.Config{
		FS:        modules.AddonAutoscaler,
		Providers: cloud.Providers(),
		Vars:      []tfvars.Source{tfvars.Values{"cluster_name": "prod", "addon_version": "1.32.5", "region_name": ccesim.DefaultRegion}},
		Coverage:  &tfcover.Profile{},
	}
	result := tftest.Explore(t, cfg, tfexplore.Options{
		Cases:    cases,
		Baseline: "../../modules/addon-autoscaler/explore.baseline",
		Checks:   []tfplan.Check{expect.Attr("huaweicloud_cce_addon.this", "template_name", "autoscaler")},
	})
	assert.Equal(t, cases, result.Cases)
	assert.Greater(t, cfg.Coverage.Report().Share(tfcover.Validations).Percent(), 70.0)
	assert.Empty(t, cloud.Addons())
}

func TestPinsAndListedValuesBoundTheInputs(t *testing.T) {
	t.Parallel()
	cfg := module(t, `
variable "pinned" { default = false }
variable "size" { default = 1 }
resource "terraform_data" "this" { input = "${var.pinned} ${var.size}" }`)
	var seen []string
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{
		Pin: []string{"pinned"}, Values: map[string][]any{"size": {7, 8}},
		Checks: []tfplan.Check{expect.Each("terraform_data.this", func(c *tfplan.Change) error {
			input, err := tfplan.As[string](c.After.At("input"))
			if seen = append(seen, input); input == "false 8" {
				return errors.New("too large")
			}
			return err
		})},
	})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"false 1", "false 7", "false 8"}, seen)
	assert.Equal(t, "1 finding in 3 cases (seed 0)", result.String())
	assert.Equal(t, `main.tf:4: Check 1 failed
  terraform_data.this: too large
  The smallest input that fails, over the base:
    size = 8`, result.Findings[0].String())
}

func TestRequiredVariablesAreMadeUp(t *testing.T) {
	t.Parallel()
	result, err := tfexplore.Run(t.Context(), module(t, `
variable "name" { type = string }
variable "zones" { type = list(string) }
variable "friendly_name_prefix" {
  type = string
  validation {
    condition     = length(var.friendly_name_prefix) > 0 && length(var.friendly_name_prefix) < 17
    error_message = "Too long."
  }
}
variable "on" { default = true }
resource "terraform_data" "this" {
  count = var.on ? 1 : 0
  input = [var.name, var.zones[1]]
}
output "id" { value = terraform_data.this[0].id }`), tfexplore.Options{Cases: 4, Pin: []string{"zones"}})
	require.NoError(t, err)
	assert.Equal(t, "my-name", result.Base["name"])
	assert.Equal(t, "demo", result.Base["friendly_name_prefix"])
	assert.Equal(t, []string{"output.id.value: Invalid index"}, ids(result.Findings))
}

func TestAnExternalProgramGetsNoMadeUpValues(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "external")
	_, err := tfexplore.Run(t.Context(), module(t, `data "external" "this" { program = ["no-such-program"] }`), tfexplore.Options{})
	require.NoError(t, err)
}

func TestMistakesOfTheCaller(t *testing.T) {
	t.Parallel()
	cfg := module(t, `variable "size" { type = number }`)
	cfg.Vars = []tfvars.Source{tfvars.Values{"size": 1}}
	for want, o := range map[string]tfexplore.Options{
		`no variable "sise"; did you mean "size"?`: {Pin: []string{"sise"}},
		"value 2 listed for size does not fit":     {Values: map[string][]any{"size": {2, "many"}}},
		"negative":                                 {Cases: -1},
	} {
		_, err := tfexplore.Run(t.Context(), cfg, o)
		require.ErrorContains(t, err, want)
	}
	_, err := tfexplore.Run(t.Context(), module(t, `output "a" { value = [][0] }`), tfexplore.Options{})
	require.ErrorContains(t, err, "starts from an input that plans")
}

func TestAValueThatAProviderRejectsIsNoise(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("shared", "x")
	cfg := module(t, testenv.RequireFake+`
variable "extra" {
  type    = list(string)
  default = []
}
data "fake_lookup" "this" {
  for_each = toset(concat(["shared"], var.extra))
  name     = each.key
}`)
	cfg.Env = cloud.Env()
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Cases: 3})
	require.NoError(t, err)
	assert.Zero(t, result.Noise)
	assert.Empty(t, cloud.Names("read"), "a provider is mocked unless it is spared")

	cfg.Mocks = []tfrunner.Mock{{Provider: "fake", Real: true}}
	result, err = tfexplore.Run(t.Context(), cfg, tfexplore.Options{})
	require.NoError(t, err)
	assert.Empty(t, result.Findings)
	assert.Positive(t, result.Noise)
	assert.Empty(t, cloud.Names("create"))
}

func TestNoSecretIsPrinted(t *testing.T) {
	t.Parallel()
	cfg := module(t, `
variable "login" {
  type      = object({ password = string, rotate = optional(bool, false) })
  sensitive = true
}
variable "mode" { default = "plain" }
locals { a = var.login.rotate && length(var.login.password) == 14 ? tonumber(var.login.password) : 0 }
output "a" {
  value     = local.a
  sensitive = true
}
output "b" { value = var.mode != "plain" ? [][length(var.mode)] : 0 }`)
	login := map[string]any{"password": "hunter2hunter2"}
	cfg.Vars = []tfvars.Source{tfvars.Values{"login": login}}
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Values: map[string][]any{
		"login": {map[string]any{"password": "hunter3hunter3", "rotate": true}}, "mode": {"x-hunter2hunter2"},
	}})
	require.NoError(t, err)
	require.Len(t, result.Findings, 2)
	text, err := json.Marshal(result)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"vars":{"login":"(sensitive)"}`)
	assert.Contains(t, string(text), `"vars":{"mode":"x-(sensitive)"}`)
	assert.NotContains(t, fmt.Sprintf("%s %v %+v", text, result.Findings, *result), "hunter")
}

func TestCancellingKeepsWhatWasFound(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cfg := tfrunner.Config{Dir: testenv.Files(t, readFixture(t, "testdata/planted/count-index.txtar", "mended").files)}
	result, err := tfexplore.Run(ctx, cfg, tfexplore.Options{OnProgress: func(p tfexplore.Progress) {
		if p.Findings > 0 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "of 100 cases")
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "enabled = false\n", result.Findings[0].VarFile())
}

func TestASeedGivesTheSameRun(t *testing.T) {
	t.Parallel()
	testenv.Long(t) // TestTheSearchRepeats shows as much without Terraform
	f := readFixture(t, "testdata/planted/rule.txtar", "mended")
	first := f.explore(t, tfexplore.Options{Cases: 20, Seed: 7})
	assert.Equal(t, first, f.explore(t, tfexplore.Options{Cases: 20, Seed: 7}))
}

func TestFiveHundredVariables(t *testing.T) {
	t.Parallel()
	testenv.Long(t)
	f := readFixture(t, "testdata/planted/rule.txtar", "mended")
	f.files["bystanders.tf"] = bystanders(100)
	f.files["other.tf"] = readFixture(t, "testdata/planted/two-switches.txtar", "mended").files["main.tf"]
	result := f.explore(t, tfexplore.Options{})
	var inputs []string
	for _, finding := range result.Findings {
		inputs = append(inputs, varsOf(t, finding))
	}
	assert.ElementsMatch(t, []string{`{"legacy":true,"public":true}`, `{"alarm":true,"logging":false}`}, inputs)
	assert.Less(t, result.Plans, 130)
}

func TestEveryBucketIsEncrypted(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	tftest.Explore(t, tfrunner.Config{
		Dir:   "../../test/bench/testdata/aws-switches",
		Mocks: []tfrunner.Mock{{Provider: "aws"}},
	}, tfexplore.Options{
		Cases: 10,
		Pin:   []string{"tags"},
		Checks: []tfplan.Check{
			expect.Resources("aws_s3_bucket.*").Optional().NeededBy("aws_s3_bucket_server_side_encryption_configuration.*"),
		},
	})
}
