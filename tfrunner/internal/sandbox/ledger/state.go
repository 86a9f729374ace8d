package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// StatePath returns the path of the state file, which is where a local backend looks for that of the entry's workspace.
func (e *Entry) StatePath() string {
	if e.Record.Workspace == "" {
		return e.path(stateFile)
	}
	return filepath.Join(e.WorkspaceDir(), e.Record.Workspace, stateFile)
}

// WorkspaceDir returns the directory that holds the states of workspaces other than the default one.
func (e *Entry) WorkspaceDir() string { return e.path("workspaces") }

// ClearState writes a valid state with nothing in it. From then on a missing or
// zero-length file, which Terraform would take for an empty state, can only be damage.
func (e *Entry) ClearState() error {
	return errors.Join(atomicfile.Write(e.StatePath(), statefile.Empty(rand.Text())), os.RemoveAll(e.path(goodStateFile)))
}

// State reads the sandbox's state. One that is missing, torn or unreadable is an error.
func (e *Entry) State() (statefile.State, error) {
	state, err := statefile.Read(e.StatePath())
	if err != nil {
		return state, fmt.Errorf("objects may be alive: %w", err)
	}
	return state, nil
}

// EditState changes the objects in the state as decide says, and reports whether any changed.
func (e *Entry) EditState(decide func(statefile.Object) statefile.Change) (bool, error) {
	data, err := os.ReadFile(e.StatePath())
	if err == nil {
		data, err = statefile.Edit(data, decide)
	}
	if err != nil || data == nil {
		return false, err
	}
	return true, atomicfile.WriteDurably(e.StatePath(), data)
}

// KeepGoodState copies the state, which must be whole, for [Entry.RestoreGoodState].
func (e *Entry) KeepGoodState() error {
	if _, err := e.State(); err != nil {
		return err
	}
	data, err := os.ReadFile(e.StatePath())
	if err != nil {
		return err
	}
	return atomicfile.Write(e.path(goodStateFile), data)
}

// RestoreGoodState puts the last whole copy in the place of a torn state. It needs no free space.
func (e *Entry) RestoreGoodState() error {
	if _, err := statefile.Read(e.path(goodStateFile)); err != nil {
		return err
	}
	return os.Rename(e.path(goodStateFile), e.StatePath())
}
