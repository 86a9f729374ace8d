package ledger

import (
	"crypto/rand"
	"fmt"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// seedState writes a valid state with nothing in it. From then on a missing or
// zero-length file, which Terraform would take for an empty state, can only be damage.
func (e *Entry) seedState() error {
	return os.WriteFile(e.StatePath(), statefile.Empty(rand.Text()), 0o600)
}

// Reset forgets the outputs, imported objects and orphans of an entry that has been torn down, so that it can start afresh.
func (e *Entry) Reset() error {
	if !e.Record.Armed() {
		return nil
	}
	if err := atomicfile.WriteDurably(e.StatePath(), statefile.Empty(rand.Text())); err != nil {
		return err
	}
	e.Record.Imported, e.Record.Orphans = nil, nil
	return e.Save()
}

// State reads the sandbox's state. One that is missing, torn or unreadable is an error.
func (e *Entry) State() (statefile.State, error) { return readState(e.StatePath()) }

func readState(path string) (state statefile.State, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		state, err = statefile.Parse(data)
	}
	if err != nil {
		return state, fmt.Errorf("the state in %s is torn or unreadable, so objects may be alive: %w", path, err)
	}
	return state, nil
}
