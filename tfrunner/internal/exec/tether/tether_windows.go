package tether

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Detach makes cmd start on a hidden console of its own, which this one's Ctrl-C does not reach.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

func (c *Cmd) start() error {
	c.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := c.Cmd.Start(); err != nil {
		return err
	}
	for _, entry := range c.Env {
		if value, ok := strings.CutPrefix(entry, MarkVariable+"="); ok {
			_ = c.Process.WithHandle(func(h uintptr) { Mark(value).adopt(windows.Handle(h)) }) // fails only if it is gone
		}
	}
	return nil
}

func (c *Cmd) askToStop() {
	if windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(c.Process.Pid)) != nil {
		c.Kill() // there is no console to carry the request
	}
}

// Kill ends the process at once.
func (c *Cmd) Kill() {
	_ = c.Process.Kill() // fails only if it is gone
}

// jobs holds a job object for each mark. Closing one ends its processes, as does the death of this process.
var jobs = struct {
	sync.Mutex
	byMark map[Mark]windows.Handle
}{byMark: map[Mark]windows.Handle{}}

// adopt puts a process in the mark's job. If Windows refuses, the process merely stays outside it.
func (m Mark) adopt(process windows.Handle) {
	jobs.Lock()
	defer jobs.Unlock()
	if jobs.byMark[m] == 0 {
		job, err := windows.CreateJobObject(nil, nil)
		if err != nil {
			return
		}
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		jobs.byMark[m] = job
	}
	_ = windows.AssignProcessToJobObject(jobs.byMark[m], process)
}

// Interrupt does nothing on Windows, which cannot find the processes that others started.
func (Mark) Interrupt(context.Context, func(program string) bool) {}

// Kill ends every marked process that this one started, and their descendants.
func (m Mark) Kill() {
	jobs.Lock()
	defer jobs.Unlock()
	if job := jobs.byMark[m]; job != 0 {
		_ = windows.CloseHandle(job)
		delete(jobs.byMark, m)
	}
}
