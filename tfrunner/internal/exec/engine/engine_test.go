//go:build unix

package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Terraform 1.15.5 does this for a missing variable file.
func TestAnErrorDiagnosticFailsWhateverTheExitStatus(t *testing.T) {
	script := filepath.Join(t.TempDir(), "plan")
	require.NoError(t, os.WriteFile(script, []byte(`echo '{"type":"diagnostic","diagnostic":{"severity":"error","summary":"No file"}}'`), 0o600))
	_, err := Terraform{Binary: "/bin/sh"}.Run(t.Context(), Command{Args: []string{script}, Log: script + ".log"})
	require.ErrorContains(t, err, "error: No file")
}

func TestParseTextLeavesOutSourceLines(t *testing.T) {
	diags := parseText("\x1b[31m╷\x1b[0m\n│ Warning: Ignored\n╵\n╷\n│ Error: Invalid value\n│ \n│   on a b.tf line 3, in terraform:\n│    3:   password = \"hunter2\"\n│ \n│ Try again.\n╵\n")
	require.Len(t, diags, 1)
	d := diags[0]
	assert.Equal(t, []string{"Invalid value", "Try again.", "a b.tf"}, []string{d.Summary, d.Detail, d.Range.Filename})
	assert.Equal(t, 3, d.Range.Start.Line)
}
