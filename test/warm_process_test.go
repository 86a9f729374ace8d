//go:build unix

package test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// warmPIDs returns the provider processes that were configured for each region.
func warmPIDs(cloud *testenv.Cloud) map[string][]int {
	pids := map[string][]int{}
	for _, call := range cloud.Calls() {
		if call.Op == "configure" && !slices.Contains(pids[call.Name], call.PID) {
			pids[call.Name] = append(pids[call.Name], call.PID)
		}
	}
	return pids
}

// reusing returns the environment in which one process of the test provider serves several commands.
func reusing(cloud *testenv.Cloud) map[string]string {
	return map[string]string{"FAKE_DIR": cloud.Dir, "TFRUNNER_REUSE_PROVIDERS": testenv.Fake6}
}

func warmAlive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestWarmLifecycleTakesAtMostFiveProcesses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	binary, log := filepath.Join(dir, "counted"), filepath.Join(dir, "log")
	// A child writes the script, since a file that this process has open for writing cannot be run.
	script := fmt.Sprintf("#!/bin/sh\necho \"$1\" >>'%s'\nexec '%s' \"$@\"\n", log, testenv.Engine(t).Path)
	require.NoError(t, exec.Command("sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`, "sh", script, binary).Run())
	commands := func() []string {
		data, _ := os.ReadFile(log)
		os.Remove(log)
		return strings.Fields(string(data))
	}
	cfg := tfrunner.Config{Binary: binary, Env: testenv.NewCloud(t).Env(), Dir: testenv.Files(t, warmModule(`
		resource "fake_object" "a" { name = "a" }
		output "id" { value = fake_object.a.id }`))}
	tftest.New(t, cfg).Plan() // fills the cache
	commands()

	tf := tftest.New(t, cfg)
	plan := tf.Plan()
	_, err := tf.Runner().Apply(t.Context(), plan)
	require.NoError(t, err)
	started := commands()

	assert.Equal(t, "a", tftest.Output[string](tf, "id"))
	require.NoError(t, plan.Check(expect.Action("fake_object.a", tfplan.Create), expect.Graph(map[string][]string{"fake_object.a": nil})))
	assert.Empty(t, commands(), "outputs and checks")

	tf.Destroy()
	started = append(started, commands()...)
	assert.Subset(t, started, []string{"plan", "apply"})
	assert.LessOrEqual(t, len(started), 5, started)
}

func TestWarmKeepsOneProcessForEachConfiguration(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: reusing(cloud), Dir: testenv.Files(t, warmModule(`
		variable "region" { default = "west" }
		provider "fake" { region = "east" }
		provider "fake" {
		  alias  = "twin"
		  region = "east"
		}
		provider "fake" {
		  alias  = "other"
		  region = var.region
		}
		resource "fake_object" "a" { name = "a" }
		data "fake_process" "twin" { provider = fake.twin }
		data "fake_process" "other" { provider = fake.other }`))})
	require.NoError(t, err)
	defer r.Close()
	_, err = r.Deploy(t.Context())
	require.NoError(t, err)
	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"region": "north"}))
	_, err = r.Deploy(t.Context())
	require.NoError(t, err)

	pids := warmPIDs(cloud)
	require.Len(t, pids, 3)
	assert.True(t, warmAlive(pids["east"][0]))
	assert.Eventually(t, func() bool { return !warmAlive(pids["west"][0]) }, time.Minute, 10*time.Millisecond,
		"the process of a configuration that is out of use")

	require.NoError(t, r.Close())
	all := map[int]bool{}
	for region, list := range warmPIDs(cloud) {
		assert.Len(t, list, map[string]int{"east": 2, "west": 1, "north": 1}[region], "a look under a guessed id has a process of its own")
		assert.False(t, slices.ContainsFunc(list, warmAlive), region)
		all[list[0]] = true
	}
	assert.Len(t, all, 3)
}

func TestWarmCrashShowsItsOutputAndTeardownRuns(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	tf := tftest.New(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, warmModule(`
		variable "crash" { default = null }
		resource "fake_object" "a" {
		  name  = "a"
		  crash = var.crash
		}`))})
	tf.Apply()
	tf.SetVars(tfvars.Values{"crash": "plan"})

	_, err := tf.Runner().Plan(t.Context())
	require.ErrorContains(t, err, "provider "+testenv.Fake6+" crashed")
	assert.ErrorContains(t, err, "panic: ")
	assert.ErrorContains(t, err, "goroutine ")

	tf.Destroy()
	assert.Empty(t, cloud.Objects())
}

func TestWarmCancellationReachesTheProvider(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	tf := tftest.New(t, tfrunner.Config{Env: reusing(cloud), Dir: testenv.Files(t, warmModule(`
		resource "fake_object" "slow" {
		  name         = "slow"
		  create_delay = "1h"
		}`))})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for len(cloud.Objects()) == 0 && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	_, err := tf.Runner().Deploy(ctx)
	require.ErrorIs(t, err, context.Canceled)

	tf.State(expect.Exists("fake_object.slow"))
	tf.Destroy()
	assert.Empty(t, cloud.Objects())
	assert.Len(t, warmPIDs(cloud)["nowhere"], 3, "one looks, and one that was told to stop is not used again")
}

func TestWarmCachesHoldNoSecrets(t *testing.T) {
	t.Parallel()
	const secret = "warm-cache-must-not-hold-this"
	tftest.New(t, tfrunner.Config{Env: map[string]string{"FAKE_TOKEN": secret}, Dir: testenv.Files(t, map[string]string{"main.tf": `
		terraform {
		  required_providers {
		    fake = { source = "` + testenv.Fake5 + `" }
		  }
		}
		provider "fake" { token = "` + secret + `" }
		data "fake_process" "p" {}`})}).Plan()

	seen := map[string]bool{}
	_ = filepath.WalkDir(os.Getenv("TFRUNNER_HOME"), func(path string, _ fs.DirEntry, _ error) error { // other tests' files come and go
		if cache := filepath.Base(filepath.Dir(path)); cache == "schemas" || cache == "valid" {
			data, _ := os.ReadFile(path)
			assert.NotContains(t, path+string(data), secret)
			seen[cache] = true
		}
		return nil
	})
	assert.Len(t, seen, 2)
}
