package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// formatVersion is the version of an entry's layout and record. Raising it takes a migration in Load.
const formatVersion = 1

// A Record describes a sandbox that has begun to apply. It holds no secret.
type Record struct {
	Format  int       `json:"format"` // 0 in a sandbox that has applied nothing
	Created time.Time `json:"created"`
	Name    string    `json:"name,omitempty"` // for people, such as that of a test
	Source  string    `json:"source"`         // where the module was copied from
	Keep    string    `json:"keep,omitempty"` // the name that it is kept under

	Binary  string `json:"binary"`
	Version string `json:"version"`
	Tofu    bool   `json:"tofu,omitempty"`

	Parallelism int `json:"parallelism,omitempty"`

	Workdir string   `json:"workdir"` // the root module, relative to the tree
	Copied  []string `json:"copied"`  // the files in the tree that no provider wrote

	Account   Account    `json:"account"`
	Ephemeral []string   `json:"ephemeral,omitempty"` // the TF_VAR_ names that must be given again
	Providers []Provider `json:"providers,omitempty"`
	Served    []string   `json:"served,omitempty"` // providers that live in the owner's process
	Mocked    []string   `json:"mocked,omitempty"`

	Imported  []string           `json:"imported,omitempty"`  // addresses that teardown spares
	Orphans   []statefile.Object `json:"orphans,omitempty"`   // what may exist without being in the state
	Pretended []string           `json:"pretended,omitempty"` // addresses that a mock changes in the last apply, which are never orphans
}

// A Provider is an installed provider.
type Provider struct {
	Address  string `json:"address"`
	Version  string `json:"version"`
	Binary   string `json:"binary"`
	Hash     string `json:"hash"`
	CacheDir string `json:"cache_dir,omitempty"`
}

// Armed reports whether the sandbox may have created anything.
func (r Record) Armed() bool { return r.Format != 0 }

// Simulated reports whether the state holds objects that no real provider may be told of.
func (r Record) Simulated() bool { return len(r.Served)+len(r.Mocked) > 0 }

// Load reads the entry's record. An entry that never applied has none, and that is no error.
func (e *Entry) Load() error {
	e.Record = Record{}
	data, err := os.ReadFile(e.path(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		if state, err := e.State(); err == nil && len(state.Objects()) > 0 {
			return fmt.Errorf("%s is missing, but the state beside it is not empty", e.path(recordFile))
		}
		return nil
	}
	var record Record
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", e.path(recordFile), err)
	}
	if record.Format != formatVersion {
		return fmt.Errorf("%s has format %d, and this tfrunner reads format %d; upgrade it", e.path(recordFile), record.Format, formatVersion)
	}
	e.Record = record
	return nil
}

// Save writes the record, and then the watchdog's form of it.
func (e *Entry) Save() error {
	e.Record.Format = formatVersion
	data, err := json.MarshalIndent(e.Record, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.WriteDurably(e.path(recordFile), data); err != nil {
		return err
	}
	return e.watchdog.instruct(e)
}
