package test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/internal/varcases"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestValidateRecordedCases(t *testing.T) {
	t.Parallel()
	for _, c := range varcases.All(t) {
		if !c.NeedsTerraform() {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			dir := c.Write(t)
			verdicts, err := tfrunner.ValidateVars(t.Context(), tfrunner.Config{Dir: dir, Vars: c.Sources(dir)}, nil)
			if old, ok := c.Differs["terraform-1.5.7"]; ok && !testenv.Engine(t).AtLeast("1.9", "1.9") {
				require.ErrorContains(t, err, old.WantError)
				return
			}
			require.NoError(t, err)
			var got string
			for _, d := range verdicts[0].Errors {
				got += d.Summary
			}
			assert.Equal(t, c.WantError, got)
		})
	}
}

const varsPortModule = `terraform {
  required_providers {
    absent = { source = "example.test/no/absent" }
  }
  backend "s3" {}
}
resource "absent_thing" "this" {}

variable "port" {
  type    = number
  default = 80
  validation {
    condition     = var.port > 0
    error_message = "Port ${var.port} is not positive."
  }
  validation {
    condition     = var.port % 2 == 0
    error_message = "The port must be even."
  }
}
variable "name" {
  default = "web"
  validation {
    condition     = length(regex("^[a-z]+", var.name)) > 1
    error_message = "The name is too short."
  }
}
`

// varsReasons gives each error of each verdict as its variable, its place and the first line of its detail.
func varsReasons(t *testing.T, cfg tfrunner.Config, inputs ...tfvars.Source) [][]string {
	t.Helper()
	verdicts, err := tfrunner.ValidateVars(t.Context(), cfg, inputs...)
	require.NoError(t, err)
	reasons := make([][]string, len(verdicts))
	for i, v := range verdicts {
		assert.NotContains(t, v.String(), "tfrunner-check")
		for _, d := range v.Errors {
			message, _, _ := strings.Cut(d.Detail, "\n")
			reasons[i] = append(reasons[i], fmt.Sprintf("%s %s:%d %.30s", d.Variable, filepath.Base(d.File), d.Line, message))
		}
		slices.Sort(reasons[i])
	}
	return reasons
}

func TestValidateTellsInputsApart(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": varsPortModule, "odd.tfvars": "\nport = 81\n"})
	assert.Equal(t, [][]string{
		nil,
		{"port .:0 Port -2 is not positive."},
		{"port odd.tfvars:2 The port must be even."},
		{"port .:0 The port must be even."},
		{"port .:0 a number is required, and this"},
		{"prot .:0 the module declares no such va"},
		{`name main.tf:24 Call to function "regex" faile`},
		{"name .:0 The name is too short.", "port .:0 Port 0 is not positive."},
		nil,
	}, varsReasons(t, tfrunner.Config{Dir: dir},
		nil,
		tfvars.Values{"port": -2},
		tfvars.File(filepath.Join(dir, "odd.tfvars")),
		tfvars.Flag("port=81"),
		tfvars.Values{"port": "http"},
		tfvars.Values{"prot": 80},
		tfvars.Values{"name": "404"},
		tfvars.Values{"name": "x", "port": 0},
		tfvars.Values{"name": "ok ${x} \"%{\n", "port": 444},
	))
}

func TestValidateLongTable(t *testing.T) {
	t.Parallel()
	cases := make([]tftest.VarCase, 260) // more than one process takes
	for i := range cases {
		cases[i] = tftest.VarCase{Vars: tfvars.Values{"port": i + 1}, Rejected: []string{"must be even", ""}[i%2]}
	}
	tftest.ValidateVars(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": varsPortModule})}, cases)
}

func TestValidateReadsJSONAndOverrides(t *testing.T) {
	t.Parallel()
	cfg := tfrunner.Config{Dir: "模块 a", FS: fstest.MapFS{
		"模块 a/main.tf.json": {Data: []byte(`{"variable": {"other": {"default": 1}, "size": {"default": "9",
			"validation": [{"condition": "${var.size == 1}", "error_message": "The size must be one."}]}}}`)},
		"模块 a/override.tf": {Data: []byte("\ufeffvariable \"size\" {\r\n  type = number\r\n}")},
	}}
	assert.Equal(t, [][]string{nil, {"size main.tf.json:1 The size must be one."}}, varsReasons(t, cfg, tfvars.Flag("size=1"), nil))
}

func TestValidateFollowsReferences(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.9", "1.9")
	cfg := tfrunner.Config{Dir: testenv.Files(t, map[string]string{"limits.json": `{"most": 10}`, "main.tf": `
locals {
  limits = jsondecode(file("${path.module}/limits.json"))
  most   = local.limits.most
  zones  = data.absent_zones.all.names
}
data "absent_zones" "all" {}
variable "least" {
  default = 1
  validation {
    condition     = var.least >= 0
    error_message = "Negative."
  }
}
variable "size" {
  default = 5
  validation {
    condition     = var.size >= var.least && var.size <= local.most
    error_message = "Out of range."
  }
}
variable "zone" {
  default = "a"
  validation {
    condition     = contains(local.zones, var.zone)
    error_message = "No such zone."
  }
}
`})}
	assert.Equal(t, [][]string{nil, {"size .:0 Out of range."}, {"size main.tf:16 Out of range."}, {"least .:0 Negative."}},
		varsReasons(t, cfg, tfvars.Values{"size": 10}, tfvars.Values{"size": 11}, tfvars.Values{"least": 6}, tfvars.Values{"least": -1}))

	_, err := tfrunner.ValidateVars(t.Context(), cfg, nil, tfvars.Values{"zone": "b"})
	assert.EqualError(t, err, "validate input 2: it sets zone, but the validation of zone uses data.absent_zones.all, which takes a real plan")
}

func TestValidateChangesOnlyRealReferences(t *testing.T) {
	t.Parallel()
	cfg := tfrunner.Config{Dir: testenv.Files(t, map[string]string{
		"main.tf": `variable "path" {
			default = { module = "a" }
			validation {
			  condition     = alltrue([for path in [var.path] : path.module == "a"]) && var.path.module != "provider::a::b"
			  error_message = "Wrong path.module."
			}
		}`,
		"more.tf.json": `{"variable": {"text": {"default": "path.module", "validation": [{
			"condition": "${\"\u0061\" == \"a\" && var.text == \"path.module\"}", "error_message": "Not path.module."}]}}}`,
	})}
	assert.Equal(t, [][]string{nil, {"path .:0 Wrong path.module."}, {"text .:0 Not path.module."}},
		varsReasons(t, cfg, nil, tfvars.Values{"path": map[string]string{"module": "b"}}, tfvars.Values{"text": "path.root"}))
}

func TestValidateReadsFilesFromJSON(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.9", "1.9")
	cfg := tfrunner.Config{Dir: testenv.Files(t, map[string]string{"a.txt": "", "main.tf.json": `{"variable": {"name": {"validation": [{
		"condition": "${fileexists (\"${path.module}/${var.name}\")}", "error_message": "No such file."}]}}}`})}
	assert.Equal(t, [][]string{nil, {"name .:0 No such file."}}, varsReasons(t, cfg, tfvars.Flag("name=a.txt"), tfvars.Flag("name=b.txt")))
}

func TestValidateAcceptsNothingUnjudged(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": "variable \"a\" {\n  validation {\n    condition = var.a > 0\n  }\n}\n"})
	verdicts, err := tfrunner.ValidateVars(t.Context(), tfrunner.Config{Dir: dir}, tfvars.Values{"a": 1}, tfvars.Values{"a": 2})
	assert.Nil(t, verdicts)
	assert.EqualError(t, err, "plan failed\n  main.tf:2: Missing required argument\n    The argument \"error_message\" is required, but no definition was found.")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = tfrunner.ValidateVars(cancelled, tfrunner.Config{Dir: dir}, tfvars.Values{"a": 1})
	assert.ErrorIs(t, err, context.Canceled)
}

// varsRecorder collects the failures of a test that goes on after them.
type varsRecorder struct {
	testing.TB
	failures []string
}

func (r *varsRecorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestValidateFailsEachWrongCase(t *testing.T) {
	t.Parallel()
	recorder := &varsRecorder{TB: t}
	tftest.ValidateVars(recorder, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": varsPortModule})}, []tftest.VarCase{
		{Name: "right", Vars: tfvars.Values{"port": 81}, Rejected: "must be\n even"},
		{Name: "lenient", Vars: tfvars.Values{"port": 82}, Rejected: "must be even"},
		{Name: "other reason", Vars: tfvars.Values{"port": 81}, Rejected: "not positive"},
		{Vars: tfvars.Values{"port": 81}},
	})
	const rejected = "rejected\n  var.port: Invalid value for variable\n    The port must be even.\n" +
		"    This was checked by the validation rule at main.tf:16,3-13.\n    Set by Values (source 1)."
	assert.Equal(t, []string{
		`case lenient: want it rejected with "must be even", but it was accepted`,
		`case other reason: want it rejected with "not positive", but it was ` + rejected,
		"case 4: want it accepted, but it was " + rejected,
	}, recorder.failures)
}
