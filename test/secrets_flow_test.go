package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// leakModule returns a module that gives each expression to a provider and to a function, whose errors quote it.
func leakModule(expressions map[string]string) string {
	text := testenv.RequireFake + "variable \"one\" { default = 1 }\n" // unknown in validation, which would end the plan early
	for name, expr := range expressions {
		text += fmt.Sprintf("data \"fake_lookup\" %q {\n  name = %s\n}\n", name, expr)
		text += fmt.Sprintf("resource \"terraform_data\" %q {\n  input = cidrhost(%s, var.one)\n}\n", name, expr)
	}
	return text
}

// assertNoLeak checks the failure of a leakModule. The errors about the withheld names have no text, and the others a masked one.
func assertNoLeak(t *testing.T, err error, expressions map[string]string, withheld ...string) {
	t.Helper()
	failed := mustBeRunError(t, err)
	assert.NotContains(t, strings.ToLower(failed.Error()), canary)
	texts := map[string]string{}
	for _, d := range failed.Diagnostics {
		texts[d.Address] = d.String()
	}
	for name := range expressions {
		want := "(sensitive)"
		if slices.Contains(withheld, name) {
			want = "The text is withheld"
		} else if strings.HasPrefix(name, "public") {
			want = "in-clear"
		}
		assert.Contains(t, texts["data.fake_lookup."+name], want, name)
		assert.Contains(t, texts["terraform_data."+name], want, name)
	}
}

// inEachMode runs a test with providers behind the proxy, and with none.
func inEachMode(t *testing.T, test func(t *testing.T, open func(*testing.T, tfrunner.Config) *tfrunner.Runner, proxied bool)) {
	t.Run("sandbox", func(t *testing.T) {
		t.Parallel()
		test(t, newSandbox, true)
	})
	t.Run("open", func(t *testing.T) {
		t.Parallel()
		test(t, newOpen, false)
	})
}

func TestSecretsThatOnlyTerraformKnows(t *testing.T) {
	t.Parallel()
	expressions := map[string]string{
		"field":      `jsondecode(var.json).key`,
		"file":       `sensitive(file("secret.txt"))`,
		"literal":    `sensitive("` + canary + `-literal")`,
		"encoded":    `base64encode(var.plain)`,
		"changed":    `upper(substr(var.plain, 0, 9))`,
		"each":       `[for s in [var.plain] : upper(s)][0]`,
		"variable":   `module.child.passed`,
		"output":     `module.child.own`,
		"fetched":    `sensitive(data.fake_process.p.content)`,
		"far":        `local.far`,
		"cut":        `format("%.9s", var.plain)`,
		"joined":     `sensitive("${var.plain}:${data.fake_process.p.content}")`,
		"tried":      `sensitive(try(templatefile("tried.txt", {}), "fallback"))`,
		"prefixed":   `local.prefixed`,
		"public_fmt": `format("%s:%s", lower(data.fake_process.p.env_value), var.plain)`,
		"public":     `lower(local.mixed.name)`,
		"public_too": `lower(data.fake_process.p.env_value)`,
	}
	inEachMode(t, func(t *testing.T, open func(*testing.T, tfrunner.Config) *tfrunner.Runner, _ bool) {
		_, err := open(t, tfrunner.Config{
			Env:  map[string]string{"FAKE_DIR": t.TempDir(), "PUBLIC": "IN-CLEAR"},
			Vars: []tfvars.Source{tfvars.Values{"json": `{"key": "` + canary + `-field"}`, "plain": canary + "-plain"}},
			Dir: testenv.Files(t, map[string]string{
				"secret.txt": canary + "-file", "passed.txt": canary + "-passed", "own.txt": canary + "-own", "fetched.txt": canary + "-fetched",
				"tried.txt": canary + "-tried",
				"child/main.tf.json": `{
					"variable": {"given": {"sensitive": true}},
					"output": {"passed": {"value": "${var.given}", "sensitive": true}, "own": {"value": "${file(\"own.txt\")}", "sensitive": true}}}`,
				"main.tf": leakModule(expressions) + `
variable "json" { sensitive = true }
variable "plain" { sensitive = true }
data "fake_process" "p" {
  path = "fetched.txt"
  env  = "PUBLIC"
}
resource "terraform_data" "source" { input = sensitive(data.fake_process.p.content) }
module "child" {
  source = "./child"
  given  = file("passed.txt")
}
locals {
  mixed = { name = "IN-CLEAR", password = var.plain }
  near  = { key = title("${var.plain}${data.fake_process.p.region}") }
  far   = "a-${local.near.key}"

  prefixed = resource.terraform_data.source.input
}`}),
		}).Plan(t.Context())
		assertNoLeak(t, err, expressions, "file", "changed", "each", "variable", "output", "fetched", "far", "cut", "joined", "prefixed", "tried")
	})
}

func TestSecretsInOverrideFilesAndInJSONOnOneLine(t *testing.T) {
	t.Parallel()
	_, err := newSandbox(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Dir: testenv.Files(t, map[string]string{
		"one.txt": canary + "-one", "two.txt": canary + "-two",
		"main.tf":     testenv.RequireFake + `data "fake_lookup" "overridden" { name = "plain" }`,
		"override.tf": `data "fake_lookup" "overridden" { name = sensitive(file("one.txt")) }`,
		"line.tf.json": `{"variable": {"one": {"default": 1}}, "resource": {"terraform_data": {"a": {}, ` +
			`"b": {"input": "${cidrhost(sensitive(file(\"two.txt\")), var.one)}"}}}}`,
	})}).Plan(t.Context())
	failed := mustBeRunError(t, err)
	require.Len(t, failed.Diagnostics, 2)
	for _, d := range failed.Diagnostics {
		assert.Contains(t, []string{"data.fake_lookup.overridden", "terraform_data.b"}, d.Address)
		assert.Empty(t, d.Variable)
		assert.NotContains(t, d.String(), canary)
	}
}

func TestSecretOfAnEphemeralResource(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	inEachMode(t, func(t *testing.T, open func(*testing.T, tfrunner.Config) *tfrunner.Runner, proxied bool) {
		_, err := open(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Dir: fakeModule(t, `
ephemeral "fake_token" "t" { name = "`+canary+`" }
provider "fake" {
  alias  = "second"
  region = cidrhost(ephemeral.fake_token.t.value, 1)
}
data "fake_process" "p" { provider = fake.second }`)}).Plan(t.Context())
		require.ErrorContains(t, err, map[bool]string{true: "(sensitive)", false: "The text is withheld"}[proxied])
		assert.NotContains(t, err.Error(), canary)
	})
}

func TestSecretOfADataSource(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "local")
	expressions := map[string]string{
		"whole": `data.local_sensitive_file.f.content`, "changed": `upper(data.local_sensitive_file.f.content)`,
		"public": `data.local_sensitive_file.f.filename`,
	}
	inEachMode(t, func(t *testing.T, open func(*testing.T, tfrunner.Config) *tfrunner.Runner, proxied bool) {
		_, err := open(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Dir: testenv.Files(t, map[string]string{
			"in-clear": canary + "-data",
			"main.tf":  leakModule(expressions) + `data "local_sensitive_file" "f" { filename = "in-clear" }`,
		})}).Plan(t.Context())
		if proxied {
			assertNoLeak(t, err, expressions, "changed")
		} else {
			assertNoLeak(t, err, expressions, "changed", "whole")
		}
	})
}

func TestSecretThatAnApplyHasJustMade(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "random")
	expressions := map[string]string{"whole": "random_password.p.result"}
	inEachMode(t, func(t *testing.T, open func(*testing.T, tfrunner.Config) *tfrunner.Runner, _ bool) {
		_, err := open(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Dir: testenv.Files(t, map[string]string{"main.tf": leakModule(expressions) + `
resource "random_password" "p" {
  length           = 20
  upper            = false
  lower            = false
  numeric          = false
  override_special = "@"
}`})}).Deploy(t.Context())
		assertNoLeak(t, err, expressions)
		assert.NotContains(t, err.Error(), "@@")
	})
}

func TestSecretThatAProviderCopiesAndTheModuleChanges(t *testing.T) {
	t.Parallel()
	expressions := map[string]string{"whole": `"not-${fake_object.a.id}"`, "changed": `replace(fake_object.a.id, "-", "_")`}
	_, err := newSandbox(t, tfrunner.Config{
		Env: testenv.NewCloud(t).Env(), Vars: []tfvars.Source{tfvars.Values{"name": canary + "-name"}},
		Dir: testenv.Files(t, map[string]string{"main.tf": leakModule(expressions) + `
variable "name" { sensitive = true }
resource "fake_object" "a" { name = var.name }`}),
	}).Deploy(t.Context())
	assertNoLeak(t, err, expressions, "changed")
}

func TestApplyErrorIsShownIfThePlanHoldsItsSecrets(t *testing.T) {
	t.Parallel()
	_, err := newSandbox(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Dir: fakeModule(t, `
data "fake_process" "p" {}
resource "fake_object" "a" {
  name         = "a"
  value        = sensitive(data.fake_process.p.region)
  fail_creates = -1
}`)}).Deploy(t.Context())
	require.ErrorContains(t, err, "Injected failure")
}

func TestWithheldTextIsShownOnRequest(t *testing.T) {
	t.Parallel()
	_, err := newSandbox(t, tfrunner.Config{Env: map[string]string{"TFRUNNER_SHOW_WITHHELD": "1"}, Dir: testenv.Files(t, map[string]string{
		"main.tf": `resource "terraform_data" "a" { input = cidrhost(sensitive(terraform.workspace), 1) }`,
	})}).Plan(t.Context())
	require.ErrorContains(t, err, "invalid CIDR address: default")
}

func TestSecretsStayOutOfASuite(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	files, err := newSandbox(t, tfrunner.Config{Suite: &tfrunner.Suite{}, Dir: testenv.Files(t, map[string]string{
		"secret.txt":   canary,
		"a.tftest.hcl": `run "a" { command = plan }`,
		"main.tf":      "variable \"one\" { default = 1 }\n" + `resource "terraform_data" "a" { input = cidrhost(sensitive(file("secret.txt")), var.one) }`,
	})}).Test(t.Context())
	require.ErrorIs(t, err, tfrunner.ErrTestFailed)
	assert.Contains(t, fmt.Sprint(files), "The text is withheld")
	assert.NotContains(t, fmt.Sprint(files), canary)
}

// A key file is rotated after the apply, so that the teardown is the first to evaluate its content.
func TestSecretsStayOutOfEveryTeardown(t *testing.T) {
	t.Parallel()
	cloud, keys := testenv.NewCloud(t), testenv.Files(t, map[string]string{"key": "10.0.0.0/8"})
	path := []tfvars.Source{tfvars.Values{"path": filepath.Join(keys, "key")}}
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: cloud.Env(), Vars: path, Dir: fakeModule(t, `
variable "path" {}
provider "fake" { region = cidrhost(sensitive(file(var.path)), 1) }
resource "fake_object" "a" { name = "a" }`)})
	require.NoError(t, err)
	mustDeploy(t, r)
	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Dir: fakeModule(t, `variable "path" {}`)}))
	mustPlan(t, r) // a teardown goes back to the module that was applied

	testenv.Write(t, keys, map[string]string{"key": canary})
	heal, sweep := cloud.Fail("delete"), tfrunner.SweepOptions{IDs: []string{r.ID()}, Env: cloud.Env()}
	closed := r.Close()
	_, swept := tfrunner.Sweep(t.Context(), sweep)
	for _, err := range []error{closed, swept} {
		assert.ErrorContains(t, err, "The text is withheld")
		assert.NotContains(t, fmt.Sprint(err), canary)
	}

	heal()
	testenv.Write(t, keys, map[string]string{"key": "10.0.0.0/8"})
	_, err = tfrunner.Sweep(t.Context(), sweep)
	require.NoError(t, err)
}
