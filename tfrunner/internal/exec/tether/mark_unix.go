//go:build unix

package tether

import (
	"bytes"
	"context"
	"os"
	"slices"
	"syscall"
	"time"
)

const pollInterval = 10 * time.Millisecond

type process struct {
	pid     int
	program string
}

func firstString(data []byte) string {
	first, _, _ := bytes.Cut(data, []byte{0})
	return string(first)
}

func (m Mark) processes(match func(program string) bool) []process {
	return slices.DeleteFunc(find([]byte(MarkVariable+"="+m+"\x00")), func(p process) bool {
		return p.pid == os.Getpid() || !match(p.program)
	})
}

// Interrupt asks the marked processes whose program matches to stop, and waits until they have or ctx ends.
func (m Mark) Interrupt(ctx context.Context, match func(program string) bool) {
	running := m.processes(match)
	for _, p := range running {
		_ = syscall.Kill(p.pid, syscall.SIGTERM) // fails only if it is gone
	}
	for len(running) > 0 && ctx.Err() == nil {
		time.Sleep(pollInterval)
		running = m.processes(match)
	}
}

// Kill ends every marked process, and any that one of them starts meanwhile.
func (m Mark) Kill() {
	for range 200 { // one that is stuck in the kernel dies later
		running := m.processes(func(string) bool { return true })
		if len(running) == 0 {
			return
		}
		for _, p := range running {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
		time.Sleep(pollInterval)
	}
}
