package test

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

const namedObject = testenv.RequireFake + `
variable "name" {}
variable "after" { default = "nothing" }
resource "fake_object" "this" { name = var.name }
output "name" { value = fake_object.this.name }
output "after" { value = var.after }
output "token" {
  value     = "token-of-${var.name}"
  sensitive = true
}`

func TestUnitsGetTheOutputsOfTheirDependencies(t *testing.T) {
	t.Parallel()
	repository, cloud := testenv.Files(t, map[string]string{
		"root.hcl":       `terraform { source = "${get_parent_terragrunt_dir()}/object?ref=v1" }`,
		"object/main.tf": namedObject,
		"catalog/app/terragrunt.hcl": `
include "root" { path = find_in_parent_folders("root.hcl") }
dependency "network" {
  config_path                             = values.network
  mock_outputs                            = { name = "mock", planned = "mock" }
  mock_outputs_allowed_terraform_commands = ["plan"]
  mock_outputs_merge_strategy_with_state  = "shallow"
}
dependency "merged" {
  config_path                             = "${values.network}/terragrunt.hcl"
  mock_outputs                            = { name = "mock", extra = "merged" }
  mock_outputs_allowed_terraform_commands = ["plan", "apply"]
  mock_outputs_merge_strategy_with_state  = "shallow"
}
inputs = {
  name  = "app"
  after = join(" ", [dependency.network.outputs.name, try(dependency.network.outputs.planned, "unmerged"), dependency.merged.outputs.extra, get_terraform_command(), dependency.network.outputs.token])
}`,
		"live/apps/terragrunt.stack.hcl": `
unit "app" {
  source = "../../catalog/app"
  path   = "app"
  values = { network = "../../../network" }
}`,
		"live/network/terragrunt.hcl": `
include "root" { path = find_in_parent_folders("root.hcl") }
inputs = { name = "network" }`,
	}), testenv.NewCloud(t)
	before := snapshotTree(t, repository)
	cfg := unitConfig(t, cloud, repository, "live")
	t.Run("applied", func(t *testing.T) {
		units := tftest.ApplyUnits(t, cfg)
		app := units["apps/.terragrunt-stack/app"]
		assert.Equal(t, "network unmerged merged apply token-of-network", tftest.Output[string](app, "after"))
		assert.NotContains(t, fmt.Sprint(app.State().Outputs()["after"]), "token-of", "a dependency's secret stays one")
	})
	assert.Equal(t, []string{"network", "app"}, cloud.Names("create"))
	assert.Equal(t, []string{"app", "network"}, cloud.Names("delete"))
	assert.Equal(t, before, snapshotTree(t, repository))
}

func TestMockOutputsFillInForAPlanAlone(t *testing.T) {
	t.Parallel()
	repository, cloud := testenv.Files(t, map[string]string{
		"object/main.tf":            namedObject,
		"network/main.tf":           "",
		"network/terraform.tfstate": `{"version": 4, "serial": 1, "lineage": "a", "outputs": {"name": {"value": "live", "type": "string"}}}`,
		"network/terragrunt.hcl":    "",
		"app/terragrunt.hcl": `
terraform { source = "../object" }
dependency "network" {
  config_path                             = "../network"
  mock_outputs                            = { name = "mock", added = "mock" }
  mock_outputs_allowed_terraform_commands = ["validate", "plan"]
  mock_outputs_merge_strategy_with_state  = "shallow"
}
inputs = { name = "${dependency.network.outputs.name}-${dependency.network.outputs.added}" }`,
	}), testenv.NewCloud(t)
	r := newSandbox(t, unitConfig(t, cloud, repository, "app"))
	plan := mustPlan(t, r)
	assert.Equal(t, "live-mock", mustString(t, plan.Variables()["name"]))
	_, err := r.Apply(t.Context(), plan)
	require.ErrorContains(t, err, "it can only be planned")
	assert.Empty(t, cloud.Names("create"))
}

func TestUnitForAnotherRoleIsAppliedOnlyOnMocks(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg := unitConfig(t, cloud, testenv.Files(t, map[string]string{
		"app/main.tf": namedObject, "app/terragrunt.hcl": "iam_role = \"arn:aws:iam::123456789012:role/deploy\"\ninputs = { name = \"app\" }",
	}), "app")
	_, err := newSandbox(t, cfg).Deploy(t.Context())
	require.ErrorContains(t, err, "iam_role is not carried out")

	cfg.Mocks = []tfrunner.Mock{{Provider: "all"}}
	mustDeploy(t, newSandbox(t, cfg))
	assert.Empty(t, cloud.Names("create"))
}

func TestStateInADownloadDirMarksAUnitAsDeployed(t *testing.T) {
	t.Parallel()
	const unit = "terraform { source = \"../object\" }\ninputs = { name = \"%s\" }\ndownload_dir = \"${get_terragrunt_dir()}/../cache\""
	repository, err := filepath.EvalSymlinks(testenv.Files(t, map[string]string{
		"object/main.tf": namedObject, "live/terragrunt.hcl": fmt.Sprintf(unit, "live"), "new/terragrunt.hcl": fmt.Sprintf(unit, "new"),
	}))
	require.NoError(t, err)
	key := sha1.Sum([]byte(filepath.Join(repository, "live")))
	testenv.Write(t, filepath.Join(repository, "cache", base64.RawURLEncoding.EncodeToString(key[:]), "source"), map[string]string{
		"terraform.tfstate": `{"version": 4, "resources": [{"mode": "managed", "type": "fake_object", "name": "this",
			"provider": "provider[\"tfrunner.test/v6/fake\"]", "instances": [{"attributes": {"id": "live"}}]}]}`,
	})
	require.NoError(t, os.Mkdir(filepath.Join(repository, ".git"), 0o700))
	cloud := testenv.NewCloud(t)
	_, err = newSandbox(t, unitConfig(t, cloud, repository, "live")).Deploy(t.Context())
	require.ErrorContains(t, err, "looks deployed")

	mustDeploy(t, newSandbox(t, unitConfig(t, cloud, repository, "new")))
	assert.Equal(t, []string{"new"}, cloud.Names("create"), "another unit's state in the same cache is no sign")
}

func TestMockedAWSHasAnIdentityForTerragruntToo(t *testing.T) {
	t.Parallel()
	repository := testenv.Files(t, map[string]string{
		"account.hcl": "locals {\n  id = get_aws_account_id()\n  env = \"dev\"\n}",
		"main.tf": `
variable "account" {}
variable "id" {}
variable "env" {}
variable "tags" { type = map(string) }
output "all" { value = merge(var.tags, { account = var.account, id = var.id, env = var.env }) }`,
		"terragrunt.hcl": `
locals {
  account = read_terragrunt_config("account.hcl")
  labels  = { stage = local.account.locals.id == "1" ? "prod" : "test", team = "a" }
}
generate "code" {
  path      = "code.tf"
  if_exists = "error"
  contents  = "locals { id = ${get_aws_account_id()} }"
}
generate "settings" {
  path      = "settings.tf"
  if_exists = "error"
  contents  = "terraform {} # ${get_aws_account_id()}"
}
inputs = merge(local.account.locals, { account = "is-${get_aws_account_id()}", tags = local.labels })`,
	})
	cfg := unitConfig(t, testenv.NewCloud(t), repository, ".")
	cfg.Env["AWS_EC2_METADATA_DISABLED"], cfg.Env["AWS_ENDPOINT_URL"] = "true", "http://127.0.0.1:1"
	cfg.Mocks = []tfrunner.Mock{{Provider: tfrunner.AllProviders}}
	cfg.Env["TERRAGRUNT_AUTH_PROVIDER_CMD"] = "false" // which would fail, if it were run
	r := newSandbox(t, cfg)
	all := mustPlan(t, r).Outputs()["all"]
	assert.Equal(t, "is-123456789012", mustString(t, all.At("account").AllowMadeUp()))
	for name, madeUp := range map[string]bool{"account": true, "id": true, "stage": true, "env": false, "team": false} {
		assert.Equal(t, madeUp, all.At(name).IsMadeUp(), name)
	}
	assert.Contains(t, fmt.Sprint(r.Warnings()), `generate "code" writes a made-up value`)
	assert.NotContains(t, fmt.Sprint(r.Warnings()), "settings")
}

func TestAUnitsSuiteCannotTellFromTheMockedIdentity(t *testing.T) {
	t.Parallel()
	const assertion = "assert {\ncondition = output.account != \"2\"\nerror_message = \"No.\"\n}\n}\n"
	cfg := unitConfig(t, testenv.NewCloud(t), testenv.Files(t, map[string]string{
		"main.tf":        "variable \"account\" {}\noutput \"account\" { value = var.account }",
		"terragrunt.hcl": `inputs = { account = get_aws_account_id() }`,
		"a.tftest.hcl": "run \"given\" {\n" + assertion + "run \"set\" {\nvariables { account = 1 }\n" + assertion +
			"run \"passed_on\" {\nvariables { account = var.account }\n" + assertion + "run \"changed\" {\nvariables { account = upper(var.account) }\n" + assertion,
	}), ".")
	cfg.Mocks = []tfrunner.Mock{{Provider: tfrunner.AllProviders}}
	files, err := runSuite(t, cfg)
	require.Equal(t, tfrunner.ErrTestFailed, err)
	found := findingsOf(files[0])
	assert.Equal(t, "pass", found["set"])
	for _, run := range []string{"given", "passed_on", "changed"} {
		assert.Regexp(t, "^fail: .*Assertion cannot tell", found[run], run)
	}
}

func TestTerragruntGetsNoCredentialsForAMockedCloud(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer backend.Close()
	cloud := testenv.NewCloud(t)
	cfg := unitConfig(t, cloud, testenv.Files(t, map[string]string{
		"network/main.tf": "terraform {\n  backend \"s3\" {}\n}",
		"network/terragrunt.hcl": `
remote_state {
  backend = "s3"
  config  = { bucket = "states", key = "network", region = "eu-west-1", use_path_style = true }
}`,
		"app/main.tf": namedObject,
		"app/terragrunt.hcl": `
dependency "network" {
  config_path  = "../network"
  mock_outputs = { name = "mock" }
}
inputs = { name = "${dependency.network.outputs.name}-${get_env("AWS_ACCOUNT_ID")}-${run_cmd("sh", "-c", "echo $${AWS_ACCESS_KEY_ID:-nokey}")}" }`,
	}), "app")
	maps.Copy(cfg.Env, map[string]string{
		"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_ACCOUNT_ID": "42", "AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": backend.URL,
	})
	cfg, _ = tfrunner.Share(tfrunner.Config{Dir: cfg.Dir, Env: cfg.Env, Binary: cfg.Binary, Mocks: []tfrunner.Mock{{Provider: "aws"}}})
	r := newSandbox(t, cfg)
	plan := mustPlan(t, r)
	assert.Equal(t, "mock-42-nokey", mustString(t, plan.Variables()["name"]))
	assert.Zero(t, requests.Load())
	_, err := r.Apply(t.Context(), plan)
	require.ErrorContains(t, err, "its state could not be read", "a real provider is not given the mock outputs")
}

func TestWhatADependencysMockMadeUpStaysMadeUp(t *testing.T) {
	t.Parallel()
	cfg := unitConfig(t, testenv.NewCloud(t), testenv.Files(t, map[string]string{
		"network/main.tf": namedObject + `
output "id" { value = fake_object.this.id }
output "port" { value = length(fake_object.this.id) }
output "both" { value = { open = length(fake_object.this.id) > 99, own = 1 } }`,
		"network/terragrunt.hcl": `inputs = { name = "network" }`,
		"common.hcl": `
dependency "network" { config_path = "../network" }
inputs = { included = dependency.network.outputs.port > 1000 ? "high" : "low", shared = 5 }`,
		"app/main.tf": namedObject + `
variable "included" {}
variable "shared" { type = number }
variable "both" { type = object({ open = bool, own = number }) }
variable "rule" { type = object({ port = number, own = number }) }
resource "fake_object" "open" {
  name = "open"
  rule { port = var.rule.port + 1 }
}
output "included" { value = var.included }
output "open" { value = var.both.open }
output "own" { value = var.both.own + var.rule.own + var.shared }`,
		"app/terragrunt.hcl": `
include "common" { path = find_in_parent_folders("common.hcl") }
inputs = merge({ name = "in-${dependency.network.outputs.id}", after = dependency.network.outputs.name }, {
  both = dependency.network.outputs.both
  rule = { port = dependency.network.outputs.port, own = 2 }
})`,
		"last/main.tf": `variable "open" {}` + "\n" + `variable "own" {}` + "\n" + `output "open" { value = var.open }` + "\n" + `output "own" { value = var.own }`,
		"last/terragrunt.hcl": `
dependency "app" { config_path = "../app" }
inputs = dependency.app.outputs`,
	}), ".")
	cfg.Mocks = []tfrunner.Mock{{Provider: tfrunner.AllProviders}}
	const why = "the mock of another sandbox"
	units := tftest.ApplyUnits(t, cfg)
	units["app"].State(
		expect.Output("after", "network"), expect.Output("own", 8),
		cannotTell(t, expect.Attr("fake_object.this", "name", expect.Not("in-public")), why),
		cannotTell(t, expect.Attr("fake_object.open", "rule[0].port", expect.Not(22)), why),
		cannotTell(t, expect.Output("open", false), why),
		cannotTell(t, expect.Output("included", "low"), why),
	)
	units["last"].State(expect.Output("own", "8"), cannotTell(t, expect.Output("open", "false"), why))
}

func TestAUnitOutsideATreeKnowsWhatItsDependencyMadeUp(t *testing.T) {
	t.Parallel()
	repository, cloud := testenv.Files(t, map[string]string{
		"network/main.tf":        namedObject + "\noutput \"port\" { value = length(fake_object.this.id) }",
		"network/terragrunt.hcl": `inputs = { name = "network" }`,
		"app/main.tf":            "variable \"port\" { type = number }\noutput \"port\" { value = var.port }",
		"app/terragrunt.hcl":     "dependency \"network\" { config_path = \"../network\" }\ninputs = { port = dependency.network.outputs.port }",
	}), testenv.NewCloud(t)
	network, app := unitConfig(t, cloud, repository, "network"), unitConfig(t, cloud, repository, "app")
	network.Mocks = []tfrunner.Mock{{Provider: "fake"}}
	app.Needs = []*tfrunner.Runner{newSandbox(t, network)}
	mustDeploy(t, app.Needs[0])
	require.NoError(t, mustPlan(t, newSandbox(t, app)).Check(cannotTell(t, expect.Output("port", expect.Not(22)), "another sandbox")))
}
