package test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// unitConfig returns the Config for one unit of a repository.
func unitConfig(t *testing.T, cloud *testenv.Cloud, repository, unit string) tfrunner.Config {
	t.Helper()
	env := cloud.Env()
	env["PATH"] = testenv.NeedTerragrunt(t)
	return tfrunner.Config{Dir: filepath.Join(repository, unit), Env: env, Binary: testenv.Engine(t).Path}
}

const everyLayer = `
variable "shared" {}
variable "by_env" {}
variable "by_unit_file" {}
variable "by_argument" {}
variable "by_caller" {}
variable "nothing" { default = "default" }
variable "tags" { type = map(string) }
variable "network" {}

module "name" { source = "../name" }

resource "fake_object" "app" {
  name  = module.name.name
  value = file("${path.module}/note.txt")
  tags  = var.tags
}
data "fake_process" "env" { env = "FROM_UNIT" }

output "all" {
  value = jsonencode([
    var.shared, var.by_env, var.by_unit_file, var.by_argument, var.by_caller, var.nothing, var.tags, var.network,
    fake_object.app.region, fake_object.app.value, data.fake_process.env.env_value, fileexists(".hidden"), fileexists(".wanted"),
  ])
}`

func TestUnitIsAppliedAsTerragruntWould(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"modules/app/main.tf":     testenv.RequireFake + everyLayer,
		"modules/app/note.txt":    "the module's",
		"modules/name/main.tf":    `output "name" { value = "app" }`,
		"modules/network/main.tf": testenv.RequireFake,
		"live/root.hcl": `
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite_terragrunt"
  contents  = "provider \"fake\" { region = \"generated\" }"
}
inputs = { shared = "root", undeclared = true }`,
		"live/network/terragrunt.hcl": `terraform { source = "../../modules//network" }`,
		"live/my app/note.txt":        "the unit's",
		"live/my app/.hidden":         "",
		"live/my app/.wanted":         "",
		"live/my app/a.auto.tfvars":   `by_unit_file = "file"` + "\n" + `by_argument = "lost"`,
		"live/my app/last.tfvars":     `by_argument = "last"` + "\n" + `by_caller = "lost"`,
		"live/my app/terragrunt.hcl": `
include "root" { path = find_in_parent_folders("root.hcl") }
terraform {
  source          = "../../modules//app"
  include_in_copy = [".wanted"]
  extra_arguments "z_first" {
    commands  = get_terraform_commands_that_need_vars()
    arguments = ["-var", "by_argument=first", "-lock-timeout=5m", "-refresh=true"]
    env_vars  = { FROM_UNIT = "env" }
  }
  extra_arguments "a_last" {
    commands           = get_terraform_commands_that_need_vars()
    required_var_files = ["${get_terragrunt_dir()}/last.tfvars"]
    optional_var_files = ["${get_terragrunt_dir()}/absent.tfvars"]
  }
  before_hook "greet" {
    commands = ["apply"]
    execute  = ["true"]
  }
}
dependency "network" {
  config_path  = "../network"
  mock_outputs = { id = "mock" }
}
inputs = {
  by_env = "lost", by_unit_file = run_cmd("echo", "lost"), nothing = null, tags = { a = "$${literal}" }
  network = dependency.network.outputs.id
}`,
	}
	repository, cloud := testenv.Files(t, files), testenv.NewCloud(t)
	before := snapshotTree(t, repository)
	cfg := unitConfig(t, cloud, repository, "live/my app")
	cfg.Env["TF_VAR_by_env"], cfg.Vars = "env", []tfvars.Source{tfvars.Flag("by_caller=caller")}
	r := newSandbox(t, cfg)

	shared, _ := r.Vars().Variable("shared")
	assert.Equal(t, "Terragrunt inputs (terragrunt.hcl)", shared.Origin.String())
	var warnings string
	for _, w := range r.Warnings() {
		warnings += w.String() + "\n"
	}
	assert.Regexp(t, `\ATerragrunt: .*mock outputs.*\n.*Not carried out: before_hook "greet"\n\z`, warnings)

	got := mustString(t, mustDeploy(t, r)["all"])
	assert.JSONEq(t, `["root", "env", "file", "last", "caller", null, {"a": "${literal}"}, "mock", "generated", "the unit's", "env", false, true]`, got)
	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"tags": map[string]string{}}))
	require.NoError(t, mustPlan(t, r).Check(expect.Action("fake_object.app", "update")))
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
	assert.Equal(t, before, snapshotTree(t, repository), "no cache and no lock file")

	terragrunt := func(args ...string) string {
		cmd := exec.Command(filepath.Join(testenv.TerragruntDir(), "terragrunt"), append([]string{"run", "--log-disable", "--tf-path", cfg.Binary, "--"}, args...)...)
		cmd.Dir = cfg.Dir
		cmd.Env = append(cmd.Environ(), "FAKE_DIR="+cloud.Dir, "TF_VAR_by_env=env", "TG_NO_AUTO_PROVIDER_CACHE_DIR=true")
		out, err := cmd.Output()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	terragrunt("apply", "-auto-approve", "-var", "by_caller=caller")
	assert.Contains(t, terragrunt("output", "-raw", "all"), got)

	// Terragrunt has now left a state in its cache.
	_, err := newSandbox(t, cfg).Deploy(t.Context())
	assert.ErrorContains(t, err, "looks deployed")
}

func TestUnitsThatAreNotApplied(t *testing.T) {
	t.Parallel()
	const dependency = `
terraform { source = "../module" }
inputs = { name = dependency.other.outputs.name }
dependency "other" {
  config_path = "../other"
`
	repository := testenv.Files(t, map[string]string{
		"module/main.tf":       testenv.RequireFake + `variable "name" {}` + "\n" + `resource "fake_object" "a" { name = var.name }`,
		"other/terragrunt.hcl": "", "other/main.tf": "",
		"remote/terragrunt.hcl": `
terraform { source = "../module" }
inputs = { name = "live" }
remote_state {
  backend  = "http"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = {}
}`,
		"plans/terragrunt.hcl":     dependency + `mock_outputs = { name = "mock" }` + "\n" + `mock_outputs_allowed_terraform_commands = ["plan"]` + "\n}",
		"unapplied/terragrunt.hcl": dependency + "}",
		"invalid/terragrunt.hcl":   `inputs = { password = "hunter2" `,
		"clash/main.tf":            "",
		"clash/terragrunt.hcl":     "generate \"a\" {\npath = \"main.tf\"\nif_exists = \"overwrite_terragrunt\"\ncontents = \"\"\n}",
	})
	cloud := testenv.NewCloud(t)
	for unit, want := range map[string]string{"remote": `looks deployed (it has a backend "http" block)`, "plans": `dependency "other" are mock ones`} {
		r := newSandbox(t, unitConfig(t, cloud, repository, unit))
		_, err := r.Apply(t.Context(), mustPlan(t, r))
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, cloud.Names("create"))

	for unit, want := range map[string]string{
		"unapplied": "Apply the dependency first", "invalid": "terragrunt.hcl line 1", "clash": `main.tf exists, and if_exists is "overwrite_terragrunt"`,
	} {
		_, err := tfrunner.Sandbox(t.Context(), unitConfig(t, cloud, repository, unit))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestUnitThatTerragruntWouldPlanOtherwiseIsRefused(t *testing.T) {
	t.Parallel()
	hook := func(kind, command, execute string) string {
		return kind + " \"h\" {\ncommands = [\"" + command + "\"]\nexecute = " + execute + "\n}\n"
	}
	const build = `["sh", "-c", "echo 1 > a.auto.tfvars"]`
	repository := testenv.Files(t, map[string]string{
		"refused/main.tf": "", "harmless/main.tf": "", "hooked/main.tf": "",
		"refused/terragrunt.hcl": "engine {\nsource = \"/none\"\nmeta = { a = 1 }\n}\nterraform {\n" + hook("before_hook", "plan", build) + hook("after_hook", "init", build) +
			"extra_arguments \"some\" {\ncommands = [\"apply\"]\narguments = [\"-target\", \"a.b\"]\n}\n}",
		"harmless/terragrunt.hcl": "errors {\nretry \"r\" {\nretryable_errors = [\"x\"]\nmax_attempts = 2\nsleep_interval_sec = 1\n}\n}\nterraform {\n" +
			hook("before_hook", "import", build) + hook("after_hook", "apply", build) + "}",
		"hooked/terragrunt.hcl": "terraform {\n" + hook("before_hook", "apply", build) + "}",
	})
	cloud := testenv.NewCloud(t)
	_, err := tfrunner.Sandbox(t.Context(), unitConfig(t, cloud, repository, "refused"))
	for _, cause := range []string{`before_hook "h"`, `after_hook "h"`, `-target of extra_arguments "some"`, "the engine block"} {
		require.ErrorContains(t, err, cause+" is not carried out")
	}
	assert.Len(t, newSandbox(t, unitConfig(t, cloud, repository, "harmless")).Warnings(), 3)
	accepted := unitConfig(t, cloud, repository, "hooked")
	accepted.Env["TG_NO_HOOKS"] = "true"
	assert.Len(t, newSandbox(t, accepted).Warnings(), 1)
}

func TestUnitTakesTheSourceThatTheEnvironmentNames(t *testing.T) {
	t.Parallel()
	repository := testenv.Files(t, map[string]string{
		"live/terragrunt.hcl":     `terraform { source = "git::file:///none/modules.git//app?ref=v1" }`,
		"checkout/app/main.tf":    `variable "app" { default = 1 }`,
		"checkout/edge/a.tf.json": `{"variable": {"edge": {"default": 1}}}`,
	})
	checkout := filepath.Join(repository, "checkout")
	for _, c := range []struct{ name, value, want string }{
		{"TERRAGRUNT_SOURCE", checkout + "//edge", "edge"},
		{"TG_SOURCE", checkout, "app"},
		{"TG_SOURCE_MAP", "git::file:///none/modules.git=/none, git::file:///none/modules.git = " + checkout + ",git::file:///other.git=/none", "app"},
	} {
		cfg := unitConfig(t, testenv.NewCloud(t), repository, "live")
		cfg.Env[c.name] = c.value
		assert.Equal(t, c.want, newSandbox(t, cfg).Vars().Variables()[0].Name, c.value)
	}
}

func TestUnitWithRemoteSource(t *testing.T) {
	t.Parallel()
	upstream := gitRepository(t, map[string]string{
		"app/main.tf":      `module "name" { source = "../name" }` + "\n" + `output "name" { value = "${module.name.name}-${var.env}" }`,
		"name/main.tf":     `output "name" { value = "remote" }`,
		"app/variables.tf": `variable "env" {}`,
	})
	repository := testenv.Files(t, map[string]string{
		"terragrunt.hcl": `terraform { source = "` + upstream + `//app?ref=v1" }` + "\n" + `inputs = { env = "ci" }`,
	})
	r := newSandbox(t, unitConfig(t, testenv.NewCloud(t), repository, "."))
	assert.Equal(t, "remote-ci", mustString(t, mustDeploy(t, r)["name"]))
}

func TestUnitWithNoSource(t *testing.T) {
	t.Parallel()
	repository := testenv.Files(t, map[string]string{
		"live/terragrunt.hcl":  `inputs = { env = "ci" }`,
		"live/main.tf":         `variable "env" {}` + "\n" + `module "name" { source = "../modules/name" }` + "\n" + `output "name" { value = "${module.name.name}-${var.env}" }`,
		"modules/name/main.tf": `output "name" { value = "local" }`,
	})
	r := newSandbox(t, unitConfig(t, testenv.NewCloud(t), repository, "live"))
	assert.Equal(t, "local-ci", mustString(t, mustDeploy(t, r)["name"]))
}

func TestUnitNeedsTerragruntAndASandbox(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"terragrunt.hcl": "", "main.tf": ""})
	_, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Dir: dir, Env: map[string]string{"PATH": ""}})
	assert.ErrorContains(t, err, "terragrunt is not on PATH")
	_, err = tfrunner.Open(t.Context(), tfrunner.Config{Dir: dir})
	assert.ErrorContains(t, err, "deploy it with Terragrunt")
}
