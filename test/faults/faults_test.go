//go:build unix

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
)

// chain makes three objects, one after another. The last takes the time given.
func chain(t *testing.T, last string) string {
	t.Helper()
	return module(t, fmt.Sprintf(`
resource "fake_object" "a" { name = "a" }
resource "fake_object" "b" { name = "${fake_object.a.id}b" }
resource "fake_object" "c" {
  name         = "${fake_object.b.id}c"
  create_delay = %q
}`, last))
}

type fault struct {
	name   string
	strike func(*child) // nil for the timeout, which strikes by itself
	hard   bool         // no code of the test's runs afterward
	says   string
}

var faults = []fault{
	{name: "timeout", says: "raise go test's -timeout"},
	{name: "Ctrl-C", strike: func(c *child) { c.signal(syscall.SIGINT) }, says: "interrupted by Ctrl-C"},
	{name: "SIGTERM", strike: func(c *child) { c.signal(syscall.SIGTERM) }, says: "interrupted by SIGTERM"},
	{name: "SIGKILL", strike: func(c *child) { c.signal(syscall.SIGKILL) }, hard: true},
	{name: "os.Exit", strike: func(c *child) { c.order(victim.Exit) }, hard: true},
	{name: "panic", strike: func(c *child) { c.order(victim.Panic) }, hard: true},
}

// inflict starts a child and strikes it when the moment comes. A timeout that comes too early is doubled.
func (f fault) inflict(t *testing.T, how childOptions, moment func(*child) bool) *child {
	t.Helper()
	if f.strike == nil {
		how.timeout = 12 * time.Second
	}
	for {
		c := spawn(t, testenv.NewCloud(t), how)
		came := c.reaches(func() bool { return moment(c) })
		if !came && f.strike == nil && how.timeout < patience {
			c.settle()
			how.timeout *= 2
			continue
		}
		require.True(t, came, "the child ended too early")
		if f.strike != nil {
			f.strike(c)
		}
		assert.NotZero(t, c.wait())
		return c
	}
}

func creatingLast(c *child) bool { return slices.Contains(c.cloud.Objects(), "abc") }

func TestFaultAfterApply(t *testing.T) {
	t.Parallel()
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			c := f.inflict(t, childOptions{modules: []string{chain(t, "0s")}}, (*child).hasApplied)
			assert.Contains(t, c.String(), f.says)
			c.leftNothing()
		})
	}
}

func TestFaultDuringApply(t *testing.T) {
	t.Parallel()
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			c := f.inflict(t, childOptions{modules: []string{chain(t, "1h")}}, creatingLast)
			assert.Contains(t, c.String(), f.says)
			c.leftNothing()
		})
	}
}

func TestKillDuringApplyWithPlainProviders(t *testing.T) {
	t.Parallel()
	c := faults[3].inflict(t, childOptions{modules: []string{chain(t, "1h")}, env: []string{"VICTIM_PLAIN=1"}}, creatingLast)
	c.settle()
	assert.Empty(t, c.cloud.Objects())
}

func TestCleanEndLeavesNoSupervisor(t *testing.T) {
	t.Parallel()
	c := applied(t, testenv.NewCloud(t), chain(t, "0s"))
	c.order(victim.Return)
	assert.Zero(t, c.wait())
	c.leftNothing()
}

// gated returns a module whose teardown begins, and then waits until open is called.
func gated(t *testing.T) (dir string, begun func() bool, open func()) {
	t.Helper()
	gate := t.TempDir()
	dir = module(t, fmt.Sprintf(`
resource "fake_object" "a" {
  name = "a"
  provisioner "local-exec" {
    when    = destroy
    command = "cd '%s' && touch begun && while [ -e begun ] && [ ! -e open ]; do sleep 0.1; done"
  }
}`, gate))
	begun = func() bool {
		_, err := os.Stat(filepath.Join(gate, "begun"))
		return err == nil
	}
	return dir, begun, func() { testenv.Write(t, gate, map[string]string{"open": ""}) }
}

func TestSupervisorDoesNotHoldUpGoTest(t *testing.T) {
	t.Parallel()
	dir, begun, open := gated(t)
	c := applied(t, testenv.NewCloud(t), dir)
	c.kill() // returns once the child's output is closed
	eventually(t, "the supervisor did not begin", begun)
	assert.Equal(t, []string{"a"}, c.cloud.Objects())
	open()
	c.leftNothing()
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	t.Parallel()
	dir, begun, open := gated(t)
	c := applied(t, testenv.NewCloud(t), dir)
	c.signal(syscall.SIGINT)
	require.True(t, c.reaches(begun))
	c.signal(syscall.SIGINT)
	assert.Equal(t, 130, c.wait())
	assert.Contains(t, c.String(), "run: tfrunner sweep")
	open()
	c.leftNothing()
}

func TestTerratestLeavesEverything(t *testing.T) {
	testenv.Long(t)
	binary := filepath.Join(t.TempDir(), "peer.test")
	out, err := exec.Command("go", "test", "-c", "-o", binary, "./peer").CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			how := childOptions{modules: []string{chain(t, "0s")}, binary: binary, env: []string{"TFRUNNER_BINARY=" + testenv.Engine(t).Path}}
			c := f.inflict(t, how, (*child).hasApplied)
			c.settle()
			assert.Len(t, c.cloud.Objects(), 3)
		})
	}
}
