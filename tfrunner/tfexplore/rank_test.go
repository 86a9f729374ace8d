package tfexplore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func ids(findings []tfexplore.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.ID)
	}
	return all
}

func TestWhatAProviderRejectsIsAdvice(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	result, err := tfexplore.Run(t.Context(), tfrunner.Config{Dir: "testdata/noise", Mocks: []tfrunner.Mock{{Provider: "aws"}}}, tfexplore.Options{Cases: 20})
	require.NoError(t, err)
	assert.Equal(t, []string{"terraform_data.alarm.input: Invalid index"}, ids(result.Findings))
	assert.Contains(t, ids(result.Advice), "aws_sqs_queue: name, name_prefix")
	assert.Len(t, result.Advice, 2, "one for each constraint: %v", ids(result.Advice))
}

func TestAnAzureIDIsTakenFromTheProvidersExample(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "azurerm")
	result, err := tfexplore.Run(t.Context(), module(t, `
variable "vault_id" { type = string }
resource "azurerm_key_vault_secret" "this" {
  name         = "a"
  value        = "b"
  key_vault_id = var.vault_id
}`), tfexplore.Options{Cases: 1})
	require.NoError(t, err)
	assert.Contains(t, result.Base["vault_id"], "/providers/Microsoft.KeyVault/vaults/")
}

func TestAMadeUpKeyARNIsOneThatAWSTakes(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "aws")
	result, err := tfexplore.Run(t.Context(), module(t, `
variable "kms_key_arn" { type = string }
data "aws_kms_key" "this" { key_id = var.kms_key_arn }`), tfexplore.Options{Cases: 1})
	require.NoError(t, err)
	assert.Contains(t, result.Base["kms_key_arn"], ":key/")
}

func TestUnknownAndSensitiveInputs(t *testing.T) {
	t.Parallel()
	cfg := module(t, `
variable "create" { default = true }
variable "policy_arns" { type = list(string) }
variable "subnet_ids" { default = ["a"] }
variable "secrets" { default = { a = "b" } }
variable "key" { sensitive = true }
resource "terraform_data" "by_value" { for_each = toset(var.create ? var.policy_arns : []) }
resource "terraform_data" "by_index" { count = var.create ? length(var.subnet_ids) : 0 }
resource "terraform_data" "secret" { for_each = var.secrets }`)
	cfg.Vars = []tfvars.Source{tfvars.Values{"key": "hunter2", "policy_arns": []string{}}}
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Cases: 2})
	require.NoError(t, err)
	require.Equal(t, []string{
		"terraform_data.by_value.for_each: Invalid for_each argument when policy_arns is unknown",
		"terraform_data.secret.for_each: Invalid for_each argument when secrets is sensitive",
	}, ids(result.Findings))
	found := result.Findings[0]
	assert.Equal(t, []any{"main.tf", 7, "policy_arns = [terraform_data.later.output]"}, []any{found.File, found.Line, found.Argument})

	caller := t.TempDir()
	require.NoError(t, found.WriteCaller(caller, cfg.Dir))
	text, err := os.ReadFile(filepath.Join(caller, "main.tf"))
	require.NoError(t, err)
	assert.NotContains(t, string(text), "hunter2")
	tftest.New(t, tfrunner.Config{Dir: caller, Vars: []tfvars.Source{tfvars.Values{"key": "x"}}}).PlanFails(tftest.Failure{Address: "module.it.terraform_data.by_value"})
}

func TestAnUnknownInputIsAdviceWhereAModuleConfiguresItsProvider(t *testing.T) {
	t.Parallel()
	for settings, wantAdvice := range map[string]int{`token = "t"`: 1, "": 0} {
		cfg := module(t, testenv.RequireFake+`
provider "fake" { `+settings+` }
variable "vpc_id" { default = "" }
resource "terraform_data" "vpc" { count = var.vpc_id == "" ? 1 : 0 }`)
		result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Cases: 2})
		require.NoError(t, err)
		assert.Len(t, result.Advice, wantAdvice, settings)
		assert.Len(t, result.Findings, 1-wantAdvice, settings)
	}
}

func TestAnUnknownIDThatOnlyDecidesOnALookupIsAdvice(t *testing.T) {
	t.Parallel()
	cfg := tfrunner.Config{Dir: testenv.Files(t, map[string]string{"key.json": `{"version": 4}`, "main.tf": `
variable "key_id" { default = "" }
variable "existing_vpc_id" { default = "" }
resource "terraform_data" "vpc" { count = var.existing_vpc_id == "" ? 1 : 0 }
data "terraform_remote_state" "key" {
  count   = var.key_id == "" ? 0 : 1
  backend = "local"
  config  = { path = "key.json" }
}`})}
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Cases: 1})
	require.NoError(t, err)
	assert.Empty(t, result.Findings)
	assert.Contains(t, ids(result.Advice), "data.terraform_remote_state.key.count: Invalid count argument when key_id is unknown")
}

func TestTwoCrashesOnOneValueAreOneFinding(t *testing.T) {
	t.Parallel()
	result, err := tfexplore.Run(t.Context(), module(t, `
variable "stage" { default = "dev" }
variable "auth" { default = false }
locals { sizes = { dev = 1 } }
output "size" { value = local.sizes[var.stage] }
output "auth" { value = var.auth ? local.sizes[var.stage] : 0 }`), tfexplore.Options{Cases: 8, Values: map[string][]any{"stage": {"dev", "prod"}}})
	require.NoError(t, err)
	require.Equal(t, []string{"output.size.value: Invalid index"}, ids(result.Findings))
	assert.Equal(t, []string{"main.tf:6"}, result.Findings[0].Also)
}

func TestOneForEachThatBreaksOnTwoInputsIsOneFinding(t *testing.T) {
	t.Parallel()
	cfg := module(t, `
variable "role_arns" { default = ["a"] }
variable "user_arns" { default = ["b"] }
resource "terraform_data" "grant" { for_each = toset(concat(var.role_arns, var.user_arns)) }`)
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Cases: 2})
	require.NoError(t, err)
	assert.Equal(t, []string{"terraform_data.grant.for_each: Invalid for_each argument when role_arns is unknown"}, ids(result.Findings))
}

func TestAMiswrittenExpressionIsAFindingWhateverReachesIt(t *testing.T) {
	t.Parallel()
	for expression, want := range map[string]string{"upper(1, 2)": "Too many function arguments", "uper(1)": "Call to unknown function"} {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			result, err := tfexplore.Run(t.Context(), module(t, `
variable "on" { default = false }
resource "terraform_data" "it" { input = var.on ? `+expression+` : "" }`), tfexplore.Options{Cases: 2})
			require.NoError(t, err)
			assert.Equal(t, []string{"terraform_data.it.input: " + want}, ids(result.Findings))
		})
	}
}

func TestACrashForAnyElementIsAFinding(t *testing.T) {
	t.Parallel()
	result, err := tfexplore.Run(t.Context(), tfrunner.Config{Dir: "testdata/any-map"}, tfexplore.Options{Cases: 8})
	require.NoError(t, err)
	require.Equal(t, []string{"output.pools.value: Invalid index"}, ids(result.Findings))
	assert.Equal(t, false, result.Findings[0].Vars["create"])
}

func TestAValueOfTheWrongShapeFailsWhateverItsText(t *testing.T) {
	t.Parallel()
	cfg := module(t, testenv.RequireFake+`
variable "group" {
  type    = string
  default = null
}
variable "loose" { default = [] }
resource "fake_object" "typed" {
  count = var.group == null ? 0 : 1
  name  = [for name in compact([var.group]) : name]
}
resource "fake_object" "guessed" {
  count = length(var.loose)
  name  = [for name in var.loose : name]
}`)
	cfg.Env = testenv.NewCloud(t).Env()
	result, err := tfexplore.Run(t.Context(), cfg, tfexplore.Options{Cases: 4})
	require.NoError(t, err)
	assert.Equal(t, []string{"fake_object.typed.name: Incorrect attribute value type"}, ids(result.Findings))
}

func TestProgressCountsEachCauseOnce(t *testing.T) {
	t.Parallel()
	text, told, counted := "variable \"on\" { default = true }\n", 0, 0
	for i := range 11 {
		text += fmt.Sprintf("output \"o%d\" { value = var.on ? 1 : [][0] }\n", i)
	}
	result, err := tfexplore.Run(t.Context(), module(t, text), tfexplore.Options{OnProgress: func(p tfexplore.Progress) {
		if counted = p.Findings; p.Message != "" {
			told++
		}
	}})
	require.NoError(t, err)
	require.Len(t, result.Findings, 1)
	assert.Equal(t, []int{1, 1}, []int{told, counted})
	assert.Equal(t, []string{"main.tf:9", "main.tf:10"}, result.Findings[0].Also[6:8])
}

func TestACrashThatNeedsAMadeUpValueFailsNothing(t *testing.T) {
	t.Parallel()
	result, err := tfexplore.Run(t.Context(), module(t, `
variable "bits" { default = 8 }
variable "zones" { default = 1 }
variable "kind" { default = "queue" }
variable "tokens" { default = { ci = { days = 1 } } }
resource "terraform_data" "queue" { count = var.kind == "queue" ? 1 : 0 }
resource "terraform_data" "topic" { count = var.kind == "topic" ? 1 : 0 }
resource "terraform_data" "token" { for_each = var.tokens }
resource "terraform_data" "zone" {
  count = var.zones
  input = cidrsubnet("10.0.0.0/16", 1, count.index)
}
output "range" { value = cidrsubnet("10.0.0.0/16", var.bits, 5) }
output "id" { value = var.kind == "queue" ? terraform_data.queue[0].id : terraform_data.topic[0].id }`), tfexplore.Options{Cases: 12})
	require.NoError(t, err)
	assert.Equal(t, []string{"terraform_data.zone.input: Error in function call"}, ids(result.Findings), "any caller may want five zones")
	require.NotEmpty(t, result.Advice)
	assert.Equal(t, "the value of bits is made up", result.Advice[0].Misuse)
}

func TestABaselineHoldsTheAcceptedFindings(t *testing.T) {
	t.Parallel()
	const (
		declared = "variable \"a\" { default = true }\nvariable \"b\" { default = true }\n"
		a        = "output \"a\" { value = var.a ? 1 : [][0] }\n"
		b        = "output \"b\" { value = var.b ? 1 : [][0] }\n"
	)
	cfg, o := module(t, declared+a), tfexplore.Options{Baseline: filepath.Join(t.TempDir(), "accepted.json")}
	explore := func(text string) *tfexplore.Result {
		testenv.Write(t, cfg.Dir, map[string]string{"main.tf": declared + text})
		result, err := tfexplore.Run(t.Context(), cfg, o)
		require.NoError(t, err)
		return result
	}
	_, err := tfexplore.Run(t.Context(), cfg, o)
	require.ErrorIs(t, err, os.ErrNotExist)

	o.Update = true
	assert.Empty(t, explore(a).Findings)

	o.Update, o.Seed = false, 7
	result := explore(b + a)
	assert.Equal(t, []string{"output.b.value: Invalid index"}, ids(result.Findings), "the other has only moved")
	assert.Len(t, result.Accepted, 1)

	o.Cases = 1
	assert.Empty(t, explore(a).Gone, "its input is tried however few the cases")
	assert.Equal(t, []tfexplore.Entry{{ID: "output.a.value: Invalid index", Vars: tfvars.Values{"a": false}}}, explore(`output "a" { value = 1 }`).Gone)
}
