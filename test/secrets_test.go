package test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// canary starts and ends each secret, so that it shows if either end of one does, however the middle is escaped.
const canary = "c4n4ry"

func canaryFor(source string) string { return fmt.Sprintf(`%s %s "<\é>" %[1]s`, canary, source) }

// A canaryTrap collects all that a runner lets out: logs, events, command lines and whatever the test shows it.
type canaryTrap struct {
	t    *testing.T
	mu   sync.Mutex
	seen bytes.Buffer
}

func (c *canaryTrap) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen.Write(p)
}

func (c *canaryTrap) show(values ...any) {
	for _, v := range values {
		inJSON, _ := json.Marshal(v) // what does not marshal shows nothing
		fmt.Fprintf(c, "%v\n%+[1]v\n%#[1]v\n%s\n", v, inJSON)
		if err, ok := v.(error); ok && errors.Unwrap(err) != nil {
			c.show(errors.Unwrap(err))
		}
	}
}

// failed shows an error, which must be the one that the test set out to cause.
func (c *canaryTrap) failed(err error, want string) {
	c.t.Helper()
	assert.ErrorContains(c.t, err, want)
	c.show(err)
}

// newCanaryTrap returns a module that gets a secret from every source, and has them all in local.secrets,
// no longer marked as sensitive. The test fails if, by its end, the canary has come out.
func newCanaryTrap(t *testing.T, body string) (*canaryTrap, tfrunner.Config) {
	c := &canaryTrap{t: t}
	quoted := func(source string) string { return varsJSON(canaryFor(source)) }
	module := testenv.RequireFake + "locals {\n  secrets = nonsensitive(join(\" \", [var.dflt, var.env, var.tfvars, var.auto, var.file, var.values, var.flag]))\n}\n"
	for _, name := range []string{"env", "tfvars", "auto", "file", "values", "flag"} {
		module += fmt.Sprintf("variable %q {\n  type = string\n  sensitive = true\n}\n", name)
	}
	dir := testenv.Files(t, map[string]string{
		"main.tf":            module + "variable \"dflt\" {\n  sensitive = true\n  default = " + quoted("default") + "\n}\n" + body,
		"terraform.tfvars":   "tfvars = " + quoted("tfvars") + "\nflag = " + quoted("shadowed") + "\n",
		"a.auto.tfvars.json": `{"auto": ` + quoted("auto") + `, "undeclared": 1}`,
		"given.tfvars":       "file = " + quoted("file"),
	})
	cfg := tfrunner.Config{
		Dir: dir, Env: map[string]string{"TF_VAR_env": canaryFor("env"), "FAKE_DIR": t.TempDir()},
		Vars: []tfvars.Source{
			tfvars.File(filepath.Join(dir, "given.tfvars")), tfvars.Values{"values": canaryFor("values")}, tfvars.Flag("flag=" + canaryFor("flag")),
		},
		Binary:  c.spyOnArguments(),
		Logger:  slog.New(slog.NewJSONHandler(c, &slog.HandlerOptions{Level: slog.LevelDebug})),
		OnEvent: func(e tfrunner.Event) { c.show(e) },
		Retry:   tfrunner.Retry{Attempts: 1},
	}
	t.Cleanup(func() {
		require.NotEmpty(t, c.seen.String())
		for line := range strings.Lines(c.seen.String()) {
			if at := strings.Index(line, canary); at >= 0 {
				t.Fatalf("the canary got out: %.400s", line[max(0, at-200):])
			}
		}
	})
	return c, cfg
}

// spyOnArguments returns a binary that is the engine, but records its command lines for the trap.
func (c *canaryTrap) spyOnArguments() string {
	engine := testenv.Engine(c.t).Path
	if runtime.GOOS == "windows" {
		return engine
	}
	spy := filepath.Join(c.t.TempDir(), "spy")
	script := fmt.Sprintf("#!/bin/sh\necho \"$@ $TF_CLI_ARGS_init\" >> '%s.log'\nexec '%s' \"$@\"\n", spy, engine)
	syscall.ForkLock.RLock() // a child forked while the script is open would keep it from running
	err := os.WriteFile(spy, []byte(script), 0o700)
	syscall.ForkLock.RUnlock()
	require.NoError(c.t, err)
	c.t.Cleanup(func() {
		arguments, err := os.ReadFile(spy + ".log")
		require.NoError(c.t, err)
		assert.NotContains(c.t, string(arguments), canary)
	})
	return spy
}

func (c *canaryTrap) start(open func(context.Context, tfrunner.Config) (*tfrunner.Runner, error), cfg tfrunner.Config) *tfrunner.Runner {
	r, err := open(c.t.Context(), cfg)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { c.show(r.Close()) })
	c.show(r.Vars(), r.Vars().Variables(), r.Warnings(), r)
	return r
}

func TestSecretsStayOutOfResults(t *testing.T) {
	t.Parallel()
	c, cfg := newCanaryTrap(t, `
resource "terraform_data" "copy" {
  for_each = toset([nonsensitive(var.flag)])
  input    = { text = local.secrets, json = jsonencode([local.secrets]), (nonsensitive(var.env)) = urlencode(local.secrets) }
  provisioner "local-exec" {
    command     = "echo \"$SECRETS\""
    environment = { SECRETS = local.secrets }
  }
}
resource "fake_object" "a" {
  name    = "a"
  value   = local.secrets
  secret  = var.file
  warning = local.secrets
}
check "warns" {
  assert {
    condition     = local.secrets == ""
    error_message = local.secrets
  }
}
output "copy" { value = local.secrets }
output "marked" {
  value     = var.values
  sensitive = true
}
`)
	r := c.start(tfrunner.Sandbox, cfg)
	plan, err := r.Plan(t.Context())
	require.NoError(t, err)
	c.showPlan(plan, report.Mermaid, report.DOT, report.SVG)
	outputs, err := r.Apply(t.Context(), plan)
	require.NoError(t, err)
	c.show(outputs, outputs["copy"], r.Warnings())
	inClear, err := tfplan.As[string](outputs["copy"])
	require.NoError(t, err)
	assert.Equal(t, 14, strings.Count(inClear, canary), "the secrets must have reached the module")

	state, err := r.State(t.Context())
	require.NoError(t, err)
	c.showPlan(state)
	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"flag": canaryFor("rotated")}))
	plan, err = r.Plan(t.Context())
	require.NoError(t, err)
	c.showPlan(plan)
}

// showPlan shows a plan's parts, checks that fail on it, and its reports in every format.
func (c *canaryTrap) showPlan(plan *tfplan.Plan, graphs ...report.Format) {
	c.show(plan, plan.Outputs())
	for _, change := range plan.Changes() {
		c.show(change.Name(), change.Before, change.After, change.Diff())
	}
	r := report.Report{Plan: plan}
	for i, check := range []tfplan.Check{
		expect.Attr("fake_object.a", "value", "other"), expect.Attr("fake_object.a", "secret", canaryFor("file")+"!"),
		expect.Attr("terraform_data.copy", "input.absent", 1), expect.Attr("fake_object.a", "value", expect.Matches("^$")),
		expect.Output("copy", "other"), expect.Output("marked", 1), expect.Count("*", 9), expect.Absent("*"),
		expect.Exists(`terraform_data.copy["other"]`), expect.Action("*", tfplan.Read),
		func(*tfplan.Plan) error { return errors.New(canaryFor("env")) },
	} {
		err := plan.Check(check)
		assert.Error(c.t, err, "check %d", i)
		fmt.Fprintf(c, "%v\n%+[1]v\n", err)
		r.Check("fails", check)
	}
	r.Check("may fail", expect.NoChanges(), expect.NoDestroy(), expect.NoFailedChecks(), expect.NoMissingMoves())
	for _, format := range append([]report.Format{report.Text, report.Markdown, report.JSON, report.JUnit, report.HTML}, graphs...) {
		assert.NoError(c.t, r.Write(c, format))
	}
}

func TestSecretsStayOutOfFailures(t *testing.T) {
	t.Parallel()
	c, cfg := newCanaryTrap(t, `
variable "fail" { default = "" }
variable "id" {
  sensitive = true
  default   = "`+canary+`-id"
}
variable "checked" {
  default = "fine"
  validation {
    condition     = var.checked == "fine"
    error_message = "It is ${var.checked}."
  }
}
locals { in_plan = var.fail == "plan" ? local.secrets : "1" }
output "function" { value = tonumber(local.in_plan) }
output "condition" {
  value = 1
  precondition {
    condition     = var.fail != "plan"
    error_message = "Not ${local.secrets}."
  }
}
data "fake_lookup" "missing" {
  count = var.fail == "plan" ? 1 : 0
  name  = nonsensitive(var.flag)
}
resource "terraform_data" "script" {
  count = var.fail == "apply" ? 1 : 0
  provisioner "local-exec" { command = "echo '${local.secrets}'; exit 1" }
}
resource "fake_object" "stuck" {
  for_each = toset([nonsensitive(var.flag)])
  name     = var.id
  crash    = var.fail == "crash" ? "plan" : null
}
`)
	cloud := testenv.NewCloud(t)
	maps.Copy(cfg.Env, cloud.Env())
	r := c.start(tfrunner.Sandbox, cfg)

	testenv.Write(t, cfg.Dir, map[string]string{"broken.tfvars": "flag = " + canary + "(\"" + canary + "\n"})
	c.failed(r.SetVars(t.Context(), tfvars.File(filepath.Join(cfg.Dir, "broken.tfvars"))), "broken.tfvars:1")
	c.failed(r.SetVars(t.Context(), tfvars.Values{"flag": []string{canary}, "falg": canary}), "a string is required")
	c.failed(r.SetVars(t.Context(), tfvars.Flag(canary)), "Invalid -var option")

	for _, step := range []struct {
		vars tfvars.Values
		want []string
	}{
		{tfvars.Values{"checked": canaryFor("env")}, []string{"It is (sensitive)."}},
		{tfvars.Values{"checked": "fine", "fail": "plan"}, []string{"Invalid function argument", "precondition failed", "fake_lookup.missing"}},
		{tfvars.Values{"fail": "crash"}, []string{"asked for a crash"}},
		{tfvars.Values{"fail": "apply"}, []string{"local-exec provisioner error"}},
	} {
		require.NoError(t, r.SetVars(t.Context(), step.vars))
		_, err := r.Deploy(t.Context())
		for _, want := range step.want {
			c.failed(err, want)
		}
	}

	heal := cloud.Fail("delete")
	c.failed(r.Close(), "fake_object.stuck")
	for _, healed := range []bool{false, true} {
		if healed {
			heal()
		}
		swept, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Env: cfg.Env, OnEvent: cfg.OnEvent})
		c.show(swept, err)
		assert.Equal(t, healed, len(cloud.Objects()) == 0, "%v %v", swept, err)
	}
}

func TestEphemeralSecretsReachASavedPlan(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	c, cfg := newCanaryTrap(t, `
variable "token" {
  type      = object({ key = string })
  ephemeral = true
}
provider "fake" { region = var.token.key }
resource "fake_object" "a" { name = "a" }
`)
	token := canaryFor("ephemeral")
	testenv.Write(t, cfg.Dir, map[string]string{"b.auto.tfvars": `token = { key = "` + canary + ` loses" }`})
	cfg.Vars = append(cfg.Vars, tfvars.Values{"token": map[string]string{"key": token}})
	for _, open := range []func(context.Context, tfrunner.Config) (*tfrunner.Runner, error){tfrunner.Sandbox, tfrunner.Open} {
		cloud := testenv.NewCloud(t)
		maps.Copy(cfg.Env, cloud.Env())
		r := c.start(open, cfg)
		plan, err := r.Plan(t.Context())
		require.NoError(t, err)
		c.failed(plan.Check(expect.Attr("fake_object.a", "region", "other")), "(sensitive)")
		require.NoError(t, (&report.Report{Plan: plan}).Write(c, report.Text))

		_, err = r.Apply(t.Context(), plan)
		require.NoError(t, err)
		state, err := r.State(t.Context())
		require.NoError(t, err)
		assert.NoError(t, state.Check(expect.Attr("fake_object.a", "region", token)))
		require.NoError(t, r.Destroy(t.Context()))
	}
}

func TestSecretsStayOutOfVerdicts(t *testing.T) {
	t.Parallel()
	c, cfg := newCanaryTrap(t, `
variable "password" {
  sensitive = true
  validation {
    condition     = length(var.password) > 8
    error_message = "The password is too short."
  }
}
variable "copy" {
  default = 1
  validation {
    condition     = tonumber(var.copy) > 0
    error_message = "Not positive."
  }
}
`)
	verdicts, err := tfrunner.ValidateVars(t.Context(), cfg,
		tfvars.Values{"password": "password"},
		tfvars.Values{"password": canaryFor("password"), "copy": canaryFor("password")},
	)
	require.NoError(t, err)
	c.show(verdicts)
	assert.Contains(t, verdicts[0].String(), "The password is too short.")
	assert.Contains(t, verdicts[1].String(), `cannot convert "(sensitive)" to number`)
}
