//go:build unix

package faults

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
)

// patience is how long a condition gets on a machine that may be overloaded.
const patience = 3 * time.Minute

// A child is a test in another process.
type child struct {
	t      *testing.T
	cloud  *testenv.Cloud
	cmd    *exec.Cmd
	orders io.Writer
	exited chan struct{} // closed when the process has ended and nothing holds its output open

	mu     sync.Mutex
	output bytes.Buffer
}

// A childOptions says how a child is started.
type childOptions struct {
	modules []string
	env     []string
	timeout time.Duration
	binary  string   // the default is this one
	wrapper []string // a command that runs it
}

func spawn(t *testing.T, cloud *testenv.Cloud, how childOptions) *child {
	t.Helper()
	if how.binary == "" {
		how.binary = os.Args[0]
	}
	c := &child{t: t, cloud: cloud, exited: make(chan struct{})}
	args := slices.Concat(how.wrapper, []string{how.binary, "-test.run=^TestVictim$", "-test.v", "-test.timeout=" + how.timeout.String()})
	c.cmd = exec.Command(args[0], args[1:]...)
	c.cmd.Env = slices.Concat(os.Environ(), []string{
		victim.ModuleVar + "=" + strings.Join(how.modules, ":"), "VICTIM_NAME=" + t.Name(), "FAKE_DIR=" + cloud.Dir,
	}, how.env)
	c.cmd.Stdout, c.cmd.Stderr = c, c
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	c.orders, err = c.cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, c.cmd.Start())
	go func() {
		_ = c.cmd.Wait()
		close(c.exited)
	}()
	t.Cleanup(func() {
		_ = c.cmd.Process.Kill()
		if t.Failed() {
			t.Logf("the child printed:\n%s", c)
		}
	})
	return c
}

// applied starts a child on one module, and returns once it has applied it.
func applied(t *testing.T, cloud *testenv.Cloud, module string, env ...string) *child {
	t.Helper()
	c := spawn(t, cloud, childOptions{modules: []string{module}, env: env})
	require.True(t, c.reaches(c.hasApplied), "the child ended before it had applied")
	return c
}

func (c *child) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}

func (c *child) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

func (c *child) hasApplied() bool { return strings.Contains(c.String(), "victim: applied") }

// reaches waits until the condition holds or the child has ended, and reports whether it held.
func (c *child) reaches(condition func() bool) bool {
	c.t.Helper()
	held := false
	eventually(c.t, "the child is stuck", func() bool {
		ended := c.hasEnded()
		held = condition()
		return held || ended
	})
	return held
}

func (c *child) hasEnded() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// wait returns the child's exit status.
func (c *child) wait() int {
	c.t.Helper()
	eventually(c.t, "the child has not ended, or something holds its output open", c.hasEnded)
	return c.cmd.ProcessState.ExitCode()
}

func (c *child) order(what string) {
	_, _ = io.WriteString(c.orders, what+"\n") // it may be dead already
}

// signal reaches the child's whole process group, as a terminal's or a CI runner's does.
func (c *child) signal(s syscall.Signal) {
	if !c.hasEnded() {
		_ = syscall.Kill(-c.cmd.Process.Pid, s)
	}
}

func (c *child) kill() {
	c.t.Helper()
	c.signal(syscall.SIGKILL)
	c.wait()
}

var sandboxID = regexp.MustCompile(`victim: sandbox (\S+)`)

// id returns that of the child's first sandbox.
func (c *child) id() string {
	c.t.Helper()
	match := sandboxID.FindStringSubmatch(c.String())
	require.NotNil(c.t, match, "the child made no sandbox")
	return match[1]
}

func (c *child) entry() string { return entryOf(c.id()) }

// settle waits for the supervisor, and then until no process that the child started is left.
func (c *child) settle() {
	c.t.Helper()
	c.wait()
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		c.t.Skip("needs /proc")
	}
	// A process that is in the middle of exec shows no environment, so one look is not enough.
	quiet := 0
	eventually(c.t, "a process is left", func() bool {
		if quiet++; len(c.processes()) > 0 {
			quiet = 0
		}
		return quiet >= 3
	})
}

// processes returns the directories in /proc of the child's descendants, known by their environment.
func (c *child) processes() []string {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	var found []string
	for _, file := range files {
		if env, _ := os.ReadFile(file); bytes.Contains(env, []byte("FAKE_DIR="+c.cloud.Dir+"\x00")) {
			found = append(found, filepath.Dir(file))
		}
	}
	return found
}

// leftNothing checks that no object, process, socket or directory is left, with no sweep.
func (c *child) leftNothing() {
	c.t.Helper()
	c.settle()
	assert.Empty(c.t, c.cloud.Objects())
	assert.NoDirExists(c.t, c.entry())
	assert.NoDirExists(c.t, "/tmp/tfrunner-"+c.id())
}

func eventually(t *testing.T, complaint string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(complaint)
		}
	}
}

func module(t *testing.T, text string) string {
	t.Helper()
	return testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + text})
}
