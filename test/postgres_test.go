//go:build unix

package test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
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

const postgresPassword = "canary-of-the-backend"

// startPostgres runs a server on loopback until the test ends, and returns its connection string.
func startPostgres(t *testing.T) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		require.Empty(t, os.Getenv("TFRUNNER_TEST_REQUIRE"), "PostgreSQL is not installed")
		t.Skip("PostgreSQL is not installed")
	}
	dir, err := os.MkdirTemp("/tmp", "pg") // t.TempDir may be closed to the server's user
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	testenv.Write(t, dir, map[string]string{"password": postgresPassword})

	var as syscall.SysProcAttr
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		as.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		require.NoError(t, os.Chown(dir, uid, gid))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(found[0]), name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &as
		return cmd
	}
	out, err := command("initdb", "-D", "data", "-U", "tf", "-A", "password", "--pwfile=password", "--no-sync", "--no-locale").CombinedOutput()
	require.NoError(t, err, "%s", out)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, listener.Close())
	server := command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT)
		_ = server.Wait()
	})
	require.Eventually(t, func() bool { return command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "tf").Run() == nil }, time.Minute, 100*time.Millisecond)
	return fmt.Sprintf("postgres://tf:%s@127.0.0.1:%s/postgres?sslmode=disable", postgresPassword, port)
}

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
	connection := startPostgres(t)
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
		assert.NotContains(t, string(args), postgresPassword)
	}
	_, err = loser.Apply(t.Context(), losersPlan)
	require.ErrorIs(t, err, tfrunner.ErrLocked)
	require.NotErrorIs(t, err, tfrunner.ErrStalePlan)
	assert.NotContains(t, err.Error(), postgresPassword)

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
