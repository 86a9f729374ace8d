//go:build unix

package tether

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"syscall"
)

// guard runs its arguments, and sends them SIGTERM when descriptor 3 reaches its end.
// Descriptors 4 and 5 are those of Cmd.Hold. The guard ignores signals that are sent to
// every process at once, so that it lasts as long as its child.
const guard = `"$@" 3<&- 4>&- 5>&- &
child=$!
trap '' HUP TERM
{ read -r _ <&3; kill -TERM $child; } >/dev/null 2>&1 4>&- 5>&- &
wait $child
status=$?
{ kill -KILL $!; wait $!; } 2>/dev/null
exit $status`

func (c *Cmd) start() (askToStop func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var prefix string
	c.Env, prefix = ThroughShell(c.Environ())
	c.Args = slices.Concat([]string{"sh", "-c", prefix + guard, "tfrunner-guard", c.Path}, c.Args[1:])
	c.Path = "/bin/sh"
	c.ExtraFiles = slices.Concat([]*os.File{r}, c.Hold)
	c.SysProcAttr = cmp.Or(c.SysProcAttr, &syscall.SysProcAttr{})
	c.SysProcAttr.Setsid = true
	if err := c.Cmd.Start(); err != nil {
		w.Close()
		return nil, err
	}
	return func() { w.Close() }, nil
}

// Kill ends the process and its descendants at once.
func (c *Cmd) Kill() {
	_ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL) // fails only if they are all gone
}

// Killed reports whether the process, having been waited for, was ended by a signal.
func (c *Cmd) Killed() bool {
	status := c.ProcessState.ExitCode()
	return status < 0 || status > 128
}

var shellName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)

// ThroughShell carries env through a shell, which drops names such as TF_VAR_my-name. It returns
// the environment to start the shell with, and words to put before a command that needs the original.
func ThroughShell(env []string) (shellEnv []string, prefix string) {
	shellEnv = slices.Clone(env)
	for i, entry := range env {
		if !shellName.MatchString(entry) {
			shellEnv[i] = fmt.Sprintf("TFRUNNER_ENV_%d=%s", i, entry)
			prefix += fmt.Sprintf(`"$TFRUNNER_ENV_%d" `, i)
		}
	}
	if prefix != "" {
		prefix = "/usr/bin/env -- " + prefix
	}
	return shellEnv, prefix
}
