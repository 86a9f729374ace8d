//go:build unix

package test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestTwoPipelinesRaceForOneBackend(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	const main = `
terraform {
  backend "pg" {}
}
variable "delay" { default = "0s" }
resource "fake_object" "quick" { name = "quick" }
resource "fake_object" "slow" {
  name         = "after-${fake_object.quick.id}"
  create_delay = var.delay
}`
	settings := filepath.Join(testenv.Files(t, map[string]string{"pg.tfbackend": `schema_name = "release"`}), "pg.tfbackend")
	connection := testenv.StartPostgres(t)
	pipeline := func(cfg tfrunner.Config) *tfrunner.Runner {
		cfg.Dir, cfg.Env, cfg.Workspace = fakeModule(t, main), cloud.Env(), "prod"
		cfg.Backend, cfg.BackendFiles = map[string]string{"conn_str": connection}, []string{settings}
		return newOpen(t, cfg)
	}
	winner := pipeline(tfrunner.Config{Vars: []tfvars.Source{tfvars.Values{"delay": "1h"}}})
	loser, patient := pipeline(tfrunner.Config{}), pipeline(tfrunner.Config{LockTimeout: time.Hour})
	losersPlan := mustPlan(t, loser)
	_, err := patient.Outputs(t.Context()) // for its init, which takes no LockTimeout
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	won := make(chan error)
	go func() {
		_, err := winner.Deploy(ctx)
		won <- err
	}()
	awaitObjects(t, cloud, 2)

	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range commandLines {
		args, _ := os.ReadFile(file)
		assert.NotContains(t, string(args), testenv.PostgresPassword)
	}
	_, err = loser.Apply(t.Context(), losersPlan)
	require.ErrorIs(t, err, tfrunner.ErrLocked)
	require.NotErrorIs(t, err, tfrunner.ErrStalePlan)
	assert.NotContains(t, err.Error(), testenv.PostgresPassword)

	waited := make(chan error)
	go func() {
		plan, err := patient.Plan(t.Context())
		if err == nil { // the cancelled run saved both objects, and let go of the lock
			err = plan.Check(expect.NoChanges("fake_object.quick"), expect.Action("fake_object.slow", tfplan.Replace))
		}
		waited <- err
	}()
	cancel()
	err = <-won
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, tfrunner.ErrLocked)
	require.NoError(t, <-waited)

	_, err = loser.Apply(t.Context(), losersPlan)
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)
}
