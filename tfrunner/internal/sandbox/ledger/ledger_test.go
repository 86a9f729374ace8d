package ledger

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

func create(t *testing.T) *Entry {
	t.Setenv("TFRUNNER_HOME", t.TempDir())
	e, err := Create(t.Context(), Record{})
	require.NoError(t, err)
	return e
}

// Users have such records on disk, so the fixture never changes. A new format gets a new one, and a migration.
func TestFormat1OpensWhole(t *testing.T) {
	e := create(t)
	stored, err := os.ReadFile("testdata/record-1.json")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(e.path(recordFile), stored, 0o600))

	require.NoError(t, e.Load())
	read, err := json.Marshal(e.Record)
	require.NoError(t, err)
	upgraded := strings.NewReplacer(`"format": 1`, `"format": 3, "generation": 0, "unjournaled": true`, "TF_VAR_token", "token").Replace(string(stored))
	assert.JSONEq(t, upgraded, string(read))
	assert.Contains(t, e.Record.Account.Selectors, "AWS_PROFILE")

	require.NoError(t, os.WriteFile(e.path(recordFile), []byte(`{"format": 4}`), 0o600))
	require.ErrorContains(t, e.Load(), "has format 4")
}

func TestClaimWaitsForTheOwnerToGo(t *testing.T) {
	owned := create(t)
	entries, err := List()
	require.NoError(t, err)
	require.Len(t, entries, 1)
	found := entries[0]

	require.ErrorIs(t, found.Claim(t.Context()), ErrLive)
	require.NoError(t, owned.Release())
	require.NoError(t, found.Claim(t.Context()))
	require.NoError(t, found.Remove())
	require.ErrorIs(t, found.Claim(t.Context()), fs.ErrNotExist)
}

func TestUnrecorded(t *testing.T) {
	line := func(kind, address, id string) string {
		return `{"type":"apply_` + kind + `","hook":{"action":"create","id_value":"` + id + `","resource":{"addr":"t.` + address + `"}}}` + "\n"
	}
	journal := line("start", "saved", "") + line("complete", "saved", "1") +
		line("start", "unsaved", "") + line("complete", "unsaved", "2") +
		line("start", "tainted", "") + line("errored", "tainted", "") +
		line("start", "replacing", "") + `{"type":"apply_comp`
	state, err := statefile.Parse([]byte(`{"version":4,"resources":[
		{"mode":"managed","type":"t","name":"saved","instances":[{"attributes":{"id":"1"}}]},
		{"mode":"managed","type":"t","name":"tainted","instances":[{"status":"tainted"}]},
		{"mode":"managed","type":"t","name":"replacing","instances":[{"attributes":{"id":"old"}}]}]}`))
	require.NoError(t, err)
	assert.Equal(t, []Begun{{Address: "t.replacing"}, {Address: "t.unsaved", ID: "2", Complete: true}}, Unrecorded([]byte(journal), state))
}

// A kill before the record is saved is the same as a failure to save it.
func TestArmTakesEffectInOneStep(t *testing.T) {
	e := create(t)
	copyModule := func(version string) {
		_, err := e.ClearTree()
		require.NoError(t, err)
		require.NoError(t, atomicfile.Write(filepath.Join(e.Tree(), "main.tf"), []byte(version)))
	}
	found := func() []string {
		swept := At(e.Dir, "")
		require.NoError(t, swept.Load())
		_, err := swept.Restore()
		require.NoError(t, err)
		module, _ := os.ReadFile(filepath.Join(swept.Tree(), "main.tf"))
		vars, _ := os.ReadFile(swept.VarFile())
		return []string{string(module), string(vars)}
	}
	next := Record{Binary: os.Args[0]}
	copyModule("one")
	require.NoError(t, e.Arm(next, []byte("one")))

	copyModule("two")
	unsavable := next
	unsavable.Created = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
	require.Error(t, e.Arm(unsavable, []byte("two")))
	assert.Equal(t, []string{"one", "one"}, found())

	copyModule("three")
	require.NoError(t, e.Arm(next, []byte("three")))
	require.NoError(t, os.Mkdir(e.path("applied-1"), 0o700)) // as a kill before the tidying leaves it
	assert.Equal(t, []string{"three", "three"}, found())
}
