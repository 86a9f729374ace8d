//go:build unix

package ledger

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScriptBelievesTheStateAndNotDestroy(t *testing.T) {
	succeed, err := exec.LookPath("true")
	require.NoError(t, err)
	for state, want := range map[string]string{
		`{"resources":[]}`:                   "removed\n",
		`{"resources":[{"mode":"managed"}]}`: "", // as OpenTofu writes it
		"{\n  \"resources\": [\n    {\n      \"mode\": \"managed\"\n    }\n  ]\n}": "",
	} {
		e := create(t)
		e.Record.Binary = succeed
		require.NoError(t, os.Mkdir(e.Tree(), 0o700))
		require.NoError(t, os.WriteFile(e.StatePath(), []byte(state), 0o600))

		shell := exec.Command("/bin/sh", "-c", "remove() { echo removed; }\n"+e.script(""))
		shell.Dir = e.Dir
		out, _ := shell.CombinedOutput()
		assert.Equal(t, want, string(out), state)
	}
}
