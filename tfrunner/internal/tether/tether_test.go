//go:build unix

package tether

import (
	"bufio"
	"context"
	"strings"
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
	assert.False(t, polite.Killed())

	assert.True(t, cancelled(t, "trap '' TERM", time.Millisecond).Killed())
}

func TestArgumentsAndEnvironmentStayText(t *testing.T) {
	var out strings.Builder
	const hostile = `$(echo run) "'; x`
	cmd := Command(t.Context(), "env", "ARG="+hostile)
	cmd.Env, cmd.Stdout = []string{"TF_VAR_my-name=" + hostile}, &out
	require.NoError(t, cmd.Run())
	assert.Subset(t, strings.Split(out.String(), "\n"), []string{"ARG=" + hostile, "TF_VAR_my-name=" + hostile})
}
