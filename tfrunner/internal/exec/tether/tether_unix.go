//go:build unix

package tether

import (
	"cmp"
	"os/exec"
	"syscall"
)

// Detach makes cmd start in a session of its own, which signals to this process's group do not reach.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
}

func (c *Cmd) start() error {
	Detach(c.Cmd)
	return startBound(c.Cmd)
}

func (c *Cmd) askToStop() {
	_ = c.Process.Signal(syscall.SIGTERM) // fails only if it is gone
}

// Kill ends the process and its group at once.
func (c *Cmd) Kill() {
	_ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL) // fails only if they are all gone
}
