package sandbox

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// A backend tells Terraform where a sandbox's state is. The copy has lost its own backend block.
//
// At rest an override file names the state, so that plain Terraform works in the copy. That file must not
// be there while Terraform evaluates the module, since fileset and archives would see it.
type backend struct {
	entry *ledger.Entry
	dir   string // the root module, in the copy
}

// rest puts the copy at rest.
func (b backend) rest() error {
	relative := func(path string) string {
		path, _ = filepath.Rel(b.dir, path) // both lie in the entry
		return filepath.ToSlash(path)
	}
	workspace := b.entry.Record.Workspace
	if workspace == "" {
		return b.use("local", map[string]string{"path": relative(b.entry.StatePath())})
	}
	return errors.Join(
		b.use("local", map[string]string{"workspace_dir": relative(b.entry.WorkspaceDir())}),
		atomicfile.Write(filepath.Join(b.dir, ".terraform", "environment"), []byte(workspace)))
}

// use sets a backend, and writes the record by which Terraform knows it to be initialized.
// The record has no hash of the settings, so Terraform compares them one by one.
func (b backend) use(kind string, settings map[string]string) error {
	record, err := json.Marshal(map[string]any{"version": 3, "backend": map[string]any{"type": kind, "config": settings}})
	if err != nil {
		return err
	}
	return errors.Join(replica.WriteBackend(b.dir, kind, settings), atomicfile.Write(b.recordPath(), record))
}

// drop leaves the copy with no backend, so that a command can name the state with -state.
func (b backend) drop() error {
	return errors.Join(replica.RemoveBackend(b.dir), os.RemoveAll(b.recordPath()))
}

func (b backend) recordPath() string { return filepath.Join(b.dir, ".terraform", "terraform.tfstate") }
