package tether

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

// starter returns a queue of work for a thread that never ends. Linux signals
// a child when the thread that started it ends, rather than the process.
var starter = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})

// startBound starts a process that gets SIGTERM when this one dies.
func startBound(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM
	started := make(chan error)
	starter() <- func() { started <- cmd.Start() }
	return <-started
}

// find returns the processes whose environment has the entry.
func find(entry []byte) (found []process) {
	dirs, _ := os.ReadDir("/proc")
	for _, dir := range dirs {
		pid, err := strconv.Atoi(dir.Name())
		if err != nil {
			continue
		}
		if env, _ := os.ReadFile("/proc/" + dir.Name() + "/environ"); bytes.Contains(env, entry) {
			args, _ := os.ReadFile("/proc/" + dir.Name() + "/cmdline")
			found = append(found, process{pid, firstString(args)})
		}
	}
	return found
}
