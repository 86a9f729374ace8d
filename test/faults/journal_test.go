//go:build unix

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// patient undoes the hurry of the other tests, so that creates get their usual time to finish.
const patient = "TFRUNNER_STOP_GRACE="

// manyThenHeld makes twenty objects, and then the one called "held".
const manyThenHeld = `
resource "fake_object" "many" {
  count = 20
  name  = "many${count.index}"
}
resource "fake_object" "held" {
  name       = "held"
  depends_on = [fake_object.many]
}`

// onDisk is a block that makes Terraform write the state file itself.
const onDisk = `
resource "terraform_data" "on_disk" {
  provisioner "local-exec" {
    when    = destroy
    command = "true"
  }
}`

var stateModes = map[string]string{"state in memory": "", "state on disk": onDisk}

// holding starts a child, and returns once it is in the middle of creating "held".
func holding(t *testing.T, how childOptions) (c *child, release func()) {
	t.Helper()
	cloud := testenv.NewCloud(t)
	release = cloud.Hold("held")
	how.env = append(how.env, patient)
	c = spawn(t, cloud, how)
	require.True(t, c.reaches(func() bool { return slices.Contains(cloud.Objects(), "held") }), "the child ended too early")
	return c, release
}

// named returns the child's processes whose command line holds the word.
func (c *child) named(word string) (pids []int) {
	for _, dir := range c.processes() {
		if args, _ := os.ReadFile(dir + "/cmdline"); slices.Contains(strings.Split(string(args), "\x00"), word) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (c *child) signalNamed(word string, s syscall.Signal) {
	c.t.Helper()
	pids := c.named(word)
	require.Len(c.t, pids, 1, word)
	require.NoError(c.t, syscall.Kill(pids[0], s))
}

// awaitInterruption waits until Terraform has been asked to stop, which it then asks of its providers.
func (c *child) awaitInterruption() {
	c.t.Helper()
	eventually(c.t, "Terraform was not interrupted", func() bool {
		log, _ := os.ReadFile(filepath.Join(c.entry(), "apply.log"))
		return strings.Contains(string(log), "Stopping operation")
	})
}

func TestCreateInFlightIsFinishedAndDestroyed(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"SIGKILL": syscall.SIGKILL, "Ctrl-C": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, release := holding(t, childOptions{modules: []string{module(t, manyThenHeld)}})
			c.signal(signal)
			c.awaitInterruption()
			release()
			c.leftNothing()
		})
	}
}

func TestKillWithAMockKeepsTheOrderOfNeeds(t *testing.T) {
	t.Parallel()
	withMock := func(name string) string {
		return testenv.Files(t, map[string]string{"main.tf": fmt.Sprintf(`
terraform {
  required_providers {
    fake   = { source = %q }
    mocked = { source = %q }
  }
}
resource "fake_object" "mocked" {
  provider = mocked
  name     = "mocked"
}
resource "fake_object" "real" {
  name         = %q
  value        = fake_object.mocked.id
  delete_delay = "100ms"
}`, testenv.Fake6, testenv.Fake5, name)})
	}
	c, release := holding(t, childOptions{modules: []string{withMock("base"), withMock("held")}, env: []string{"VICTIM_MOCK=mocked"}})
	c.kill()
	release()
	c.leftNothing()
	assert.Equal(t, []string{"held", "base"}, c.cloud.Names("delete"))
}

func TestKillOfTheWholeTreeLosesNoCreate(t *testing.T) {
	t.Parallel()
	for name, block := range stateModes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, _ := holding(t, childOptions{modules: []string{module(t, manyThenHeld+block)}})
			c.powerCut()
			require.NoError(t, os.Truncate(filepath.Join(c.entry(), "terraform.tfstate"), 10))

			report, err := c.sweep(tfrunner.SweepOptions{})
			if block != "" {
				var leak *tfrunner.LeakError
				require.ErrorAs(t, err, &leak)
				require.Len(t, leak.Orphans, 1)
				assert.Equal(t, "terraform_data.on_disk", leak.Orphans[0].Address)
				err = leak.Err
			}
			require.NoError(t, err)
			assert.Len(t, report.Objects, 20)
			assert.Empty(t, c.cloud.Objects())
			assert.NoDirExists(t, c.entry())
		})
	}
}

func TestSweepLeavesANewObjectOfAnOldName(t *testing.T) {
	t.Parallel()
	t.Run("whose create was cut off", func(t *testing.T) {
		t.Parallel()
		c, _ := holding(t, childOptions{modules: []string{module(t, `
resource "fake_object" "held" {
  name  = "held"
  value = "mine"
}`)}})
		c.powerCut()
		c.cloud.Put("held", "theirs")
		_, err := c.sweep(tfrunner.SweepOptions{})
		var leak *tfrunner.LeakError
		require.ErrorAs(t, err, &leak)
		assert.Equal(t, []tfrunner.Object{{Address: "fake_object.held"}}, leak.Orphans)
		assert.Equal(t, []string{"held"}, c.cloud.Objects())
	})
	t.Run("that the journal saw deleted", func(t *testing.T) {
		t.Parallel()
		c := applied(t, testenv.NewCloud(t), module(t, `
resource "fake_object" "slow" {
  name         = "slow"
  delete_delay = "3s"
}
resource "fake_object" "a" {
  name       = "a"
  depends_on = [fake_object.slow]
}`))
		c.order(victim.Return)
		require.True(t, c.reaches(func() bool { return slices.Contains(c.cloud.Names("delete"), "slow") }))
		c.powerCut()
		c.cloud.Put("a", "theirs")
		_, err := c.sweep(tfrunner.SweepOptions{})
		require.NoError(t, err)
		assert.Equal(t, []string{"a"}, c.cloud.Objects())
	})
}

func TestEngineCrashLosesNothing(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"exit 2": syscall.SIGQUIT, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, release := holding(t, childOptions{modules: []string{module(t, manyThenHeld)}})
			c.signalNamed("apply", signal)
			eventually(t, "Terraform lives on", func() bool { return len(c.named("apply")) == 0 })
			release()
			assert.NotZero(t, c.wait())
			assert.NotContains(t, c.String(), "orphaned")
			c.leftNothing()
		})
	}
}

func TestSupervisorOutlivesACreateThatFailsAfterAnEngineCrash(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Hold("held")
	c := spawn(t, cloud, childOptions{modules: []string{module(t, manyThenHeld)}, env: []string{"TFRUNNER_STOP_GRACE=200ms"}})
	require.True(t, c.reaches(func() bool { return slices.Contains(cloud.Objects(), "held") }), "the child ended too early")
	c.signalNamed("apply", syscall.SIGKILL)
	assert.NotZero(t, c.wait())
	c.settle()
	assert.NotContains(t, c.String(), "supervisor process has died")
	assert.NotContains(t, c.String(), "orphaned")
	assert.Empty(t, c.cloud.Objects())
}

func TestOwnerOutlivesItsSupervisor(t *testing.T) {
	t.Parallel()
	c, _ := holding(t, childOptions{modules: []string{module(t, manyThenHeld)}})
	c.signalNamed("tfrunner-supervisor", syscall.SIGKILL)
	assert.NotZero(t, c.wait())
	c.settle()
	assert.Contains(t, c.String(), "supervisor process has died")
	assert.NotContains(t, c.String(), "orphaned")
	assert.Empty(t, c.cloud.Objects())
	assert.NoDirExists(t, c.entry())
}

func TestFullDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	smallDisk := []string{"unshare", "-rm", "sh", "-ec", `mkdir "$TFRUNNER_HOME/sandboxes"; mount -t tmpfs -o size=200m tmpfs "$TFRUNNER_HOME/sandboxes"; exec "$@"`, "sh"}
	if exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).Run() != nil {
		t.Skip("needs a mount namespace")
	}
	for name, block := range stateModes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			after := `
resource "fake_object" "after" {
  count = 40
  name  = "${fake_object.held.id}${count.index}"
}`
			c, release := holding(t, childOptions{modules: []string{module(t, manyThenHeld+after+block)}, env: []string{"TFRUNNER_HOME=" + home}, wrapper: smallDisk})
			filler, err := os.Create(fmt.Sprintf("/proc/%d/root%s/sandboxes/filler", c.cmd.Process.Pid, home))
			require.NoError(t, err)
			defer filler.Close()
			for err == nil {
				_, err = filler.Write(make([]byte, 1<<20))
			}
			require.ErrorIs(t, err, syscall.ENOSPC)
			release()

			assert.NotZero(t, c.wait())
			c.settle()
			assert.Contains(t, c.String(), "The disk is full")
			assert.Empty(t, c.cloud.Objects())
		})
	}
}

func TestSweepInstallsAWipedCacheAgain(t *testing.T) {
	t.Setenv("TFRUNNER_HOME", t.TempDir())
	for _, env := range []string{"VICTIM_PLAIN=", "VICTIM_PLAIN=1"} {
		c := applied(t, testenv.NewCloud(t), module(t, oneObject), env)
		c.powerCut()
		require.NoError(t, os.RemoveAll(filepath.Join(os.Getenv("TFRUNNER_HOME"), "init")))
		_, err := c.sweep(tfrunner.SweepOptions{})
		require.NoError(t, err)
		c.leftNothing()
	}
}

func TestHungProviderBlocksNoSweep(t *testing.T) {
	t.Parallel()
	c := applied(t, testenv.NewCloud(t), module(t, oneObject), "VICTIM_CLOSE_TIMEOUT=2s", "TFRUNNER_REUSE_PROVIDERS="+testenv.Fake6)
	require.NoError(t, syscall.Kill(c.cloud.Calls()[0].PID, syscall.SIGSTOP))
	c.kill()

	report, err := c.sweep(tfrunner.SweepOptions{})
	require.NoError(t, err)
	assert.Len(t, report.Objects, 1)
	c.leftNothing()
}
