//go:build unix

package faults

import (
	"fmt"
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
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// runSuite is the victim's side: it runs the module's suite as VICTIM_SUITE says.
func runSuite(t *testing.T, cfg tfrunner.Config) {
	how := os.Getenv("VICTIM_SUITE")
	if how == "tftest" {
		tftest.RunSuite(t, cfg)
		return
	}
	for _, command := range []string{"init", "test"} {
		cmd := exec.Command(testenv.Engine(t).Path, command)
		cmd.Dir, cmd.Stdout, cmd.Stderr = cfg.Dir, os.Stdout, os.Stderr
		if how == "captured" {
			cmd.Stdout, cmd.Stderr = t.Output(), t.Output() // through a pipe, which breaks with this process
		}
		require.NoError(t, cmd.Run())
	}
}

// heldSuite returns a module whose suite makes three objects in two states. Its second run lasts until the cloud has a file .open.
func heldSuite(t *testing.T) string {
	t.Helper()
	testenv.NeedVersion(t, "1.6", "1.6")
	return testenv.Files(t, map[string]string{
		"tests/setup/main.tf": testenv.RequireFake + `resource "fake_object" "a" { name = "a" }`,
		"main.tf": testenv.RequireFake + `
resource "fake_object" "b" { name = "b" }
resource "fake_object" "c" {
  name         = "${fake_object.b.id}c"
  create_delay = "1s"
}
resource "terraform_data" "hold" {
  provisioner "local-exec" {
    command = "cd \"$FAKE_DIR\" && echo \"$TFRUNNER_SANDBOX\" > .held && while [ -e .held ] && [ ! -e .open ]; do sleep 0.1; done"
  }
}`,
		"tests/main.tftest.hcl": `
run "setup" {
  module { source = "./tests/setup" }
}
run "main" {}`,
	})
}

// heldUntil returns the moment at which a suite is in its second run, with its last object begun.
// It lets that run go on once the fault has struck, since the engine finishes a run before it heeds an interrupt.
func heldUntil(struck func(*child) bool) func(*child) bool {
	var watched *child
	return func(c *child) bool {
		if c != watched { // from the start, since a timeout may come early
			watched = c
			opened := make(chan struct{})
			c.t.Cleanup(func() { <-opened }) // before the cloud's directory is removed
			go func() {
				defer close(opened)
				for !struck(c) && c.t.Context().Err() == nil {
					time.Sleep(40 * time.Millisecond)
				}
				assert.NoError(c.t, os.WriteFile(filepath.Join(c.cloud.Dir, ".open"), nil, 0o600))
			}()
		}
		id, _ := os.ReadFile(filepath.Join(c.cloud.Dir, ".held"))
		if len(id) == 0 || !slices.Contains(c.cloud.Objects(), "bc") {
			return false
		}
		fmt.Fprintf(c, "victim: sandbox %s", id)
		return true
	}
}

func TestFaultDuringSuite(t *testing.T) {
	t.Parallel()
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			c := f.inflict(t, childOptions{modules: []string{heldSuite(t)}, env: []string{"VICTIM_SUITE=tftest"}}, heldUntil(func(c *child) bool {
				return c.hasEnded() || strings.Contains(c.String(), "closing its sandbox")
			}))
			assert.Contains(t, c.String(), f.says)
			c.leftNothing()
			assert.ElementsMatch(t, []string{"a", "b", "bc"}, c.cloud.Names("create"))
		})
	}
}

// With the engine killed too, its state is gone, and only the journal knows the objects.
func TestSweepAfterSuiteLosesEveryProcess(t *testing.T) {
	t.Parallel()
	dir := heldSuite(t)
	testenv.Write(t, dir, map[string]string{"late_override.tf": `resource "terraform_data" "hold" { input = fake_object.c.id }`})
	c := spawn(t, testenv.NewCloud(t), childOptions{modules: []string{dir}, env: []string{"VICTIM_SUITE=tftest"}})
	held := heldUntil(func(*child) bool { return false })
	require.True(t, c.reaches(func() bool { return held(c) }))
	c.powerCut()
	require.Len(t, c.cloud.Objects(), 3)

	_, err := c.sweep(tfrunner.SweepOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bc", "b", "a"}, c.cloud.Names("delete"))
	c.leftNothing()
}

func TestSweepOfASuiteThatConfiguresItsProvider(t *testing.T) {
	t.Parallel()
	dir, root, other := heldSuite(t), t.TempDir(), testenv.NewCloud(t)
	declaration := ""
	if testenv.Engine(t).AtLeast("1.13", "99") {
		declaration = `variable "root" {}`
	}
	testenv.Write(t, root, map[string]string{"test/.keep": ""})
	testenv.Write(t, dir, map[string]string{
		"tests/main.tftest.hcl": declaration + "\n" + `provider "fake" { dir = "${var.root}/test" }` + "\n" + `run "main" {}`,
		"late_override.tf":      `resource "terraform_data" "hold" { input = fake_object.c.id }`,
		"variables.tf":          `variable "root" {}`,
		"script.tf":             "resource \"terraform_data\" \"script\" {\nprovisioner \"local-exec\" {\nwhen = destroy\ncommand = \"true\"\n}\n}",
	})
	other.Put("b", "theirs")
	other.Put("bc", "theirs")
	c := spawn(t, other, childOptions{modules: []string{dir}, env: []string{"VICTIM_SUITE=tftest", "TF_VAR_root=" + root}})
	held := heldUntil(func(*child) bool { return false })
	require.True(t, c.reaches(func() bool { return held(c) }))
	c.powerCut()
	require.FileExists(t, filepath.Join(root, "test", "bc"))

	_, err := c.sweep(tfrunner.SweepOptions{})
	var leak *tfrunner.LeakError
	require.ErrorAs(t, err, &leak)
	require.NoError(t, leak.Err)
	assert.Equal(t, []tfrunner.Object{{Address: "terraform_data.script"}}, leak.SkippedProvisioners)
	assert.Equal(t, []string{"b", "bc"}, other.Objects())
	assert.NoFileExists(t, filepath.Join(root, "test", "b"))
	assert.NoFileExists(t, filepath.Join(root, "test", "bc"))
}

// TestTerraformTestUnderFaults measures what the engine's test command leaves by itself, when a Go test starts it. The engine
// either inherits the test's output, or writes to a pipe that the test reads, as under most wrappers.
func TestTerraformTestUnderFaults(t *testing.T) {
	testenv.Long(t)
	for _, how := range []string{"inherited", "captured"} {
		for _, f := range faults {
			t.Run(how+"/"+f.name, func(t *testing.T) {
				t.Parallel()
				c := f.inflict(t, childOptions{modules: []string{heldSuite(t)}, env: []string{"VICTIM_SUITE=" + how}}, heldUntil(func(c *child) bool {
					return c.cmd.Process.Signal(syscall.Signal(0)) != nil
				}))
				c.settle()
				t.Logf("%s leaves %d of 3 objects", t.Name(), len(c.cloud.Objects()))
				if f.name == "SIGKILL" {
					assert.Len(t, c.cloud.Objects(), 3)
				}
			})
		}
	}
}
