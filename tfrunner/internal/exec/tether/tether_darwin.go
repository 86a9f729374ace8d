package tether

import (
	"bytes"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// startBound only starts the process, since macOS cannot signal it when this one dies.
func startBound(cmd *exec.Cmd) error { return cmd.Start() }

// find returns the processes whose environment has the entry.
func find(entry []byte) (found []process) {
	const countSize = 4 // the count of arguments comes before the program, the arguments and the environment
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, p := range all {
		pid := int(p.Proc.P_pid)
		if text, _ := unix.SysctlRaw("kern.procargs2", pid); bytes.Contains(text, entry) {
			found = append(found, process{pid, firstString(text[countSize:])})
		}
	}
	return found
}
