//go:build unix

package ledger

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/tether"
)

// watch waits for its standard input to end, and then tears down the entry in $1, whose sockets are in $2.
// It ignores the signals that end a whole CI job, since those are the ones it is there for.
const watch = `trap '' HUP INT TERM
read -r _
dir=$1
remove() { rm -f ` + scriptFile + ` ` + recordFile + ` ` + stateFile + `; cd /; rm -rf "$dir"; }
rm -rf "$2"
cd "$dir" || exit 1
exec >watchdog.log 2>&1
if [ -e ` + scriptFile + ` ]; then . ./` + scriptFile + `; elif [ ! -e ` + recordFile + ` ]; then remove; fi`

// A watchdog is a detached shell at the far end of a pipe. The pipe's
// near end closes when the owner, and each command that it started, has died.
type watchdog struct {
	near, far *os.File
	busy      *os.File
	delays    []*os.File // the near ends of the watchdogs that must wait for this one

	cmd       *exec.Cmd
	env       []string
	envPrefix string
}

// Precede makes other's watchdog wait for this entry's. It comes before the first Watch.
func (e *Entry) Precede(other *Entry) error {
	syscall.ForkLock.RLock() // so that no child started meanwhile inherits the duplicate
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(other.watchdog.near.Fd()))
	if err != nil {
		return fmt.Errorf("order the teardown of sandbox %s: %w", other.ID, err)
	}
	syscall.CloseOnExec(fd)
	e.watchdog.delays = append(e.watchdog.delays, os.NewFile(uintptr(fd), "watchdog"))
	return nil
}

// Hold returns the files that a command must keep open, so that the watchdog and any sweep wait for it.
func (e *Entry) Hold() []*os.File {
	if e.watchdog.cmd == nil {
		return nil
	}
	return []*os.File{e.watchdog.near, e.watchdog.busy}
}

// Watch starts the watchdog with the given environment, replacing one that has another.
func (e *Entry) Watch(env []string) error {
	w := &e.watchdog
	if w.cmd != nil && slices.Equal(env, w.env) {
		return nil
	}
	if w.near == nil {
		if err := w.open(e.path(busyLock)); err != nil {
			return fmt.Errorf("start watchdog: %w", err)
		}
	}
	cmd := exec.Command("/bin/sh", "-c", watch, "tfrunner-watchdog", e.Dir, e.socketDir())
	cmd.Dir, cmd.Stdin = "/", w.far
	cmd.Env, w.envPrefix = tether.ThroughShell(env)
	cmd.ExtraFiles = append([]*os.File{w.busy}, w.delays...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start watchdog: %w", err)
	}
	w.stop()
	w.cmd, w.env = cmd, env
	if e.Record.Armed() {
		return w.instruct(e)
	}
	return nil
}

func (w *watchdog) open(lockPath string) (err error) {
	if w.far, w.near, err = os.Pipe(); err != nil {
		return err
	}
	if w.busy, err = os.OpenFile(lockPath, os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return err
	}
	for {
		if err := syscall.Flock(int(w.busy.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// instruct writes the script that the watchdog will run. It need not outlast the machine.
func (w *watchdog) instruct(e *Entry) error {
	path := e.path(scriptFile)
	if err := os.WriteFile(path+".new", []byte(e.script(w.envPrefix)), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (w *watchdog) stop() {
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait() // reports only that it was killed
	}
}

// dismiss ends the watchdog without waking it.
func (w *watchdog) dismiss() {
	w.stop()
	for _, f := range append(w.delays, w.near, w.far, w.busy) {
		f.Close()
	}
	*w = watchdog{}
}
