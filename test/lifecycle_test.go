package test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestSandboxLifecycle(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	var events []string
	var log bytes.Buffer
	r := newSandbox(t, tfrunner.Config{
		Dir: fakeModule(t, `
resource "fake_object" "a" { name = "a" }
output "id" { value = fake_object.a.id }
output "nothing" { value = null }
output "secret" {
  value     = "hunter2-${fake_object.a.id}"
  sensitive = true
}`),
		Env:    cloud.Env(),
		Logger: slog.New(slog.NewTextHandler(&log, nil)),
		OnEvent: func(e tfrunner.Event) {
			events = append(events, e.Command+" "+string(e.Kind)+" "+e.Address+" "+string(e.Action))
		},
	})
	first, second := mustPlan(t, r), mustPlan(t, r)
	assert.Empty(t, cloud.Objects())

	parsed, err := tfplan.Parse(first.JSON())
	require.NoError(t, err)
	_, err = r.Apply(t.Context(), parsed)
	require.ErrorContains(t, err, "not this runner's")

	outputs, err := r.Apply(t.Context(), first)
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, cloud.Objects())
	assert.Equal(t, "a", mustString(t, outputs["id"]))
	assert.Equal(t, "hunter2-a", mustString(t, outputs["secret"]))
	assert.True(t, outputs["secret"].IsSensitive())
	assert.Equal(t, tfplan.Null, outputs["nothing"].Kind())
	assert.Contains(t, events, "apply resource finished fake_object.a create")
	assert.Contains(t, log.String(), "fake_object.a: create finished")

	_, err = r.Apply(t.Context(), second)
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)

	require.NoError(t, r.Destroy(t.Context()))
	assert.Empty(t, cloud.Objects())
	outputs, err = r.Outputs(t.Context())
	require.NoError(t, err)
	assert.Empty(t, outputs)

	mustDeploy(t, r, expect.Action("fake_object.a", tfplan.Create))
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
	assert.NoDirExists(t, r.Dir())
	_, err = r.Plan(t.Context())
	require.ErrorIs(t, err, tfrunner.ErrClosed)
}

func TestErrorsCarryDiagnostics(t *testing.T) {
	t.Parallel()
	r := newSandbox(t, tfrunner.Config{Env: testenv.NewCloud(t).Env(), Dir: fakeModule(t, `
resource "fake_object" "a" {
  name         = "a"
  fail_creates = -1
}`)})
	_, err := r.Deploy(t.Context())
	failed := mustBeRunError(t, err)
	assert.Equal(t, "apply", failed.Command)
	require.Len(t, failed.Diagnostics, 1)
	d := failed.Diagnostics[0]
	assert.NotEmpty(t, d.Detail)
	d.Detail = ""
	assert.Equal(t, tfrunner.Diagnostic{
		Severity: tfrunner.SeverityError, Summary: "Injected failure", Address: "fake_object.a", File: "main.tf", Line: 7,
	}, d)
	assert.ErrorContains(t, err, "apply failed\n  main.tf:7: fake_object.a: Injected failure")
}

func TestMistakesAreCaughtBeforeTerraformStarts(t *testing.T) {
	t.Parallel()
	module := func(text string) fstest.MapFS { return fstest.MapFS{"main.tf": {Data: []byte(text)}} }
	valid := module(`variable "region" {}`)
	for want, cfg := range map[string]tfrunner.Config{
		"no module is named":                {},
		"no such file or directory":         {Dir: "testdata/absent"},
		"is a file":                         {Dir: "testdata/ci.tfvars"},
		"must be in a local directory":      {Dir: "git::https://example.test/m.git"},
		"no Terraform configuration":        {Dir: t.TempDir()},
		"find Dir within FS":                {FS: valid, Dir: "../up"},
		"main.tf:1: Unclosed":               {FS: module(`resource "a" "b" {`)},
		"No value for required variable":    {FS: valid},
		`did you mean "region"`:             {FS: valid, Vars: []tfvars.Source{tfvars.Values{"regoin": "x"}}},
		"cannot be the name of a workspace": {FS: valid, Workspace: "../prod"},
		"cannot set TF_DATA_DIR":            {FS: valid, Env: map[string]string{"TF_DATA_DIR": "prod"}},
		"TF_CLI_ARGS_plan is set":           {FS: valid, Env: map[string]string{"TF_CLI_ARGS_plan": "-target=a.b"}},
		"is negative":                       {FS: valid, Parallelism: -1},
		"find the chosen binary":            {FS: valid, Binary: "no-such-terraform"},
	} {
		r, err := tfrunner.Sandbox(t.Context(), cfg)
		assert.ErrorContains(t, err, want)
		assert.NoError(t, r.Close())
	}
}

func TestCloseInterruptsAnApplyAndDestroysWhatItMade(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `
resource "fake_object" "slow" {
  name         = "slow"
  create_delay = "1h"
}`)})
	result := make(chan error)
	go func() {
		_, err := r.Deploy(t.Context())
		result <- err
	}()
	awaitObjects(t, cloud, 1)
	require.NoError(t, r.Close())
	err := <-result
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, tfrunner.ErrClosed)
	assert.Empty(t, cloud.Objects())
}

func TestChecksMayCallTheRunner(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `resource "fake_object" "a" { name = "a" }`)})
	var deploys sync.WaitGroup
	for range 2 {
		deploys.Go(func() {
			_, err := r.Deploy(t.Context(), func(*tfplan.Plan) error {
				_, err := r.Outputs(t.Context())
				return err
			})
			assert.NoError(t, err)
		})
	}
	deploys.Wait()

	_, err := r.Deploy(t.Context(), func(*tfplan.Plan) error { return r.Close() })
	require.ErrorIs(t, err, tfrunner.ErrClosed)
	assert.Empty(t, cloud.Objects())
}
