//go:build unix

package tether

import (
	"bufio"
	"context"
	"crypto/rand"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cancelled runs a script until it prints a line, cancels it, and returns it once it has ended.
func cancelled(t *testing.T, script string, grace time.Duration) *Cmd {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := Command(ctx, "sh", "-c", script+"; echo ready; while :; do sleep 0.05; done")
	cmd.Grace = grace
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	bufio.NewScanner(out).Scan()
	cancel()
	require.Error(t, cmd.Wait())
	return cmd
}

func TestCancellingAsksFirstAndKillsLater(t *testing.T) {
	polite := cancelled(t, "trap 'exit 7' TERM", time.Hour)
	assert.Equal(t, 7, polite.ProcessState.ExitCode())

	assert.Equal(t, -1, cancelled(t, "trap '' TERM", time.Millisecond).ProcessState.ExitCode())
}

func TestMarkReachesDescendantsInOtherSessions(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid")
	}
	start := func(mark string) Mark {
		cmd := Command(t.Context(), "sh", "-c", "setsid sleep 600 &")
		cmd.Env = append(os.Environ(), MarkVariable+"="+mark)
		require.NoError(t, cmd.Run())
		return Mark(mark)
	}
	sleeps := func(m Mark) bool {
		return len(m.processes(func(program string) bool { return program == "sleep" })) > 0
	}
	id := rand.Text()
	ours, other := start(id), start(id+"-longer")
	defer other.Kill()
	require.Eventually(t, func() bool { return sleeps(ours) && sleeps(other) }, time.Minute, time.Millisecond)

	ours.Kill()
	assert.False(t, sleeps(ours))
	assert.True(t, sleeps(other))
}
