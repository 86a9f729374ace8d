package terratestcompat_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gruntwork-io/terratest/modules/logger"
	"github.com/gruntwork-io/terratest/modules/ssh"
	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/terratestcompat"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestVariablesMeanWhatTheyDoToTerratest(t *testing.T) {
	t.Parallel()
	for name, varsLast := range map[string]bool{"files last": false, "vars last": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := testenv.Files(t, map[string]string{
				"shared.tfvars":     `contested = "first file"`,
				"module/own.tfvars": `contested = "second file"`,
				"module/main.tf": `
					variable "contested" {}
					variable "untyped" {}
					variable "nothing" { type = string }
					variable "written" { type = list(number) }
					variable "nested" { type = any }
					variable "ambient" {}
					variable "extra" { default = "prod" }
					variable "mixed" { default = "prod" }
					variable "mixed_file" { default = "prod" }`,
				"module/mixed.tfvars": "mixed = \"file\"\nmixed_file = \"file\"\nuntyped = 1",
			})
			options := &terraform.Options{
				Logger:          logger.Discard,
				TerraformBinary: testenv.Engine(t).Path,
				TerraformDir:    filepath.Join(root, "module"),
				Vars: map[string]any{"contested": "var", "untyped": 3, "nothing": nil, "written": "[1, 2]",
					"nested": map[string]any{"quote": `say \"hi\"`, "none": nil, "list": []int{1}}},
				VarFiles:             []string{"../shared.tfvars", "own.tfvars"},
				SetVarsAfterVarFiles: varsLast,
				MixedVars:            []terraform.Var{terraform.VarInline("mixed_file", "var"), terraform.VarFile("mixed.tfvars"), terraform.VarInline("mixed", "test")},
				ExtraArgs:            terraform.ExtraArgs{Apply: []string{"-var", "extra=test", "--var=mixed=extra", "-compact-warnings"}},
				EnvVars:              map[string]string{"TF_VAR_ambient": "env", "TF_VAR_contested": "env"},
			}
			testenv.Write(t, options.TerraformDir, map[string]string{"outputs.tf": `output "all" {
				value = jsonencode([var.contested, var.untyped, var.nothing, var.written, var.nested, var.ambient, var.extra, var.mixed, var.mixed_file])
			}`})
			cfg, err := terratestcompat.Config(options)
			require.NoError(t, err)
			tf := tftest.New(t, cfg)
			tf.Apply()

			terraform.ApplyContext(t, t.Context(), options)
			assert.Equal(t, terraform.OutputAllContext(t, t.Context(), options)["all"], tftest.Output[string](tf, "all"))
			assert.Contains(t, tftest.Output[string](tf, "all"), map[bool]string{false: `["second file",`, true: `["var",`}[varsLast])
		})
	}
}

func TestRetriesCarryOver(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	options := terraform.WithDefaultRetryableErrors(t, &terraform.Options{EnvVars: cloud.Env()})
	options.TerraformDir = testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + `
		resource "fake_object" "a" {
		  name         = "a"
		  fail_creates = 1
		}`})
	options.MaxRetries, options.TimeBetweenRetries = 1, 0
	injected := &tfrunner.Error{Diagnostics: []tfrunner.Diagnostic{{Summary: "Injected failure"}}}
	cfg, err := terratestcompat.Config(options)
	require.NoError(t, err)
	assert.False(t, cfg.Retry.Transient(injected))

	options.RetryableTerraformErrors["Error: Injected fail.*"] = "The provider's test hook."
	cfg, err = terratestcompat.Config(options)
	require.NoError(t, err)
	tftest.New(t, cfg).Apply()
	assert.Equal(t, []string{"a"}, cloud.Objects())
}

func TestSettingsCarryOver(t *testing.T) {
	t.Parallel()
	agent := &ssh.SSHAgent{}
	options := &terraform.Options{
		TerraformDir: "infra", TerraformBinary: "../bin/tofu", Parallelism: 4, LockTimeout: "90s", SshAgent: agent,
		Vars: map[string]any{"b": true, "a": "x=y"}, EnvVars: map[string]string{"A": "b"},
		BackendConfig: map[string]any{"key": "ci", "encrypt": true}, WarningsAsErrors: map[string]string{".*": "No warnings."},
		Lock: true, NoColor: true, NoStderr: true, OutputMaxLineSize: 1, PlanFilePath: "plan", Logger: logger.Discard,
	}
	cfg, err := terratestcompat.Config(options)
	require.NoError(t, err)
	assert.Equal(t, tfrunner.Config{
		Dir: "infra", Binary: filepath.FromSlash("bin/tofu"), Parallelism: 4, LockTimeout: 90 * time.Second,
		Vars: []tfvars.Source{tfvars.Flag("a=x=y"), tfvars.Flag("b=true")}, Env: map[string]string{"A": "b", "SSH_AUTH_SOCK": agent.SocketFile()},
		Backend: map[string]string{"key": "ci", "encrypt": "true"}, WarningsAsErrors: true,
	}, cfg)
	assert.Len(t, options.EnvVars, 1)
}

func TestExtraArgsCarryOver(t *testing.T) {
	t.Parallel()
	cfg, err := terratestcompat.Config(&terraform.Options{
		TerraformDir:  "infra",
		BackendConfig: map[string]any{"shared.hcl": nil, "key": "first"},
		ExtraArgs: terraform.ExtraArgs{
			Init:    []string{"-backend-config", "key=last", "-input=false"},
			Plan:    []string{"-var-file=ci.tfvars", "-parallelism=5", "-refresh=true"},
			Destroy: []string{"-var-file", "ci.tfvars", "-parallelism=2", "-lock-timeout=1m"},
		},
	})
	require.NoError(t, err)
	assert.Equal(t, tfrunner.Config{
		Dir: "infra", Parallelism: 2, LockTimeout: time.Minute, Vars: []tfvars.Source{tfvars.File(filepath.Join("infra", "ci.tfvars"))},
		Backend: map[string]string{"key": "last"}, BackendFiles: []string{filepath.Join("infra", "shared.hcl")},
	}, cfg)

	_, err = terratestcompat.Config(&terraform.Options{ExtraArgs: terraform.ExtraArgs{Plan: []string{"-replace=a.b"}}})
	require.EqualError(t, err, "cannot carry over Options.ExtraArgs.Plan: Config has no setting for -replace; pass tfrunner.Replace to Runner.Plan")
}

func TestWhatCannotCarryOverIsNamed(t *testing.T) {
	t.Parallel()
	for field, options := range map[string]terraform.Options{
		"ExtraArgs.Apply":          {ExtraArgs: terraform.ExtraArgs{Apply: []string{"-target=a.b"}}},
		"ExtraArgs.Destroy":        {ExtraArgs: terraform.ExtraArgs{Destroy: []string{"-var", "force=true"}}},
		"ExtraArgs.Init":           {ExtraArgs: terraform.ExtraArgs{Init: []string{"-backend-config=key=a", "-backend-config=later.hcl"}}},
		"ExtraArgs.Output":         {ExtraArgs: terraform.ExtraArgs{Output: []string{"name"}}},
		"ExtraArgs.Plan":           {ExtraArgs: terraform.ExtraArgs{Apply: []string{"-var=a=1"}, Plan: []string{"-var=a=2"}}},
		"MixedVars":                {MixedVars: []terraform.Var{nil}},
		"Stdin":                    {Stdin: os.Stdin},
		"LockTimeout":              {LockTimeout: "soon"},
		"Logger":                   {Logger: logger.New(nil)},
		"MigrateState":             {MigrateState: true},
		"PluginDir":                {PluginDir: "plugins"},
		"Reconfigure":              {Reconfigure: true},
		"RetryableTerraformErrors": {RetryableTerraformErrors: map[string]string{"(": ""}},
		"Targets":                  {Targets: []string{"a.b"}},
		"TerraformBinary":          {TerraformBinary: "terragrunt"},
		"Upgrade":                  {Upgrade: true},
		"WarningsAsErrors":         {WarningsAsErrors: map[string]string{"Deprecated": ""}},
	} {
		cfg, err := terratestcompat.Config(&options)
		require.ErrorContains(t, err, "cannot carry over Options."+field+": ")
		assert.Equal(t, ".", cfg.Dir)
	}
	_, err := terratestcompat.Config(nil)
	require.EqualError(t, err, "the Options are nil")
}
