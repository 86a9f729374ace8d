package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// formatVersion is the version of an entry's layout and record. Raising it takes a migration in Load.
// Format 3 differs from 2 in its journal, which may hold objects that must not be deleted.
const formatVersion = 3

// A Record describes a sandbox that has begun to apply. It holds no secret.
type Record struct {
	Format  int       `json:"format"` // 0 in a sandbox that has applied nothing
	Created time.Time `json:"created"`
	Name    string    `json:"name,omitempty"` // for people, such as that of a test
	Source  string    `json:"source"`         // where the module was copied from
	Keep    string    `json:"keep,omitempty"` // the name that it is kept under

	// Generation counts the applies. It is part of the names of the files that belong to the last one.
	Generation int    `json:"generation"`
	Workspace  string `json:"workspace,omitempty"` // "" for the default one

	Binary  string `json:"binary"`
	Version string `json:"version"`
	Tofu    bool   `json:"tofu,omitempty"`

	Parallelism int  `json:"parallelism,omitempty"`
	Plain       bool `json:"plain,omitempty"` // Terraform starts the installed providers itself

	Workdir string   `json:"workdir"` // the root module, relative to the tree
	Copied  []string `json:"copied"`  // the files in the tree that no provider wrote

	Account   account.Account `json:"account"`
	Ephemeral []string        `json:"ephemeral,omitempty"` // the variables that must be given again
	Providers []Provider      `json:"providers,omitempty"`
	Served    []string        `json:"served,omitempty"` // providers that live in the owner's process
	Mocked    []string        `json:"mocked,omitempty"`

	Imported []string `json:"imported,omitempty"` // addresses that teardown spares

	Unjournaled bool     `json:"unjournaled,omitempty"` // the state may hold real objects that the journal does not
	Unwatched   []string `json:"unwatched,omitempty"`   // the last apply's creates that the journal does not see
	Orphans     []Object `json:"orphans,omitempty"`     // those of format 1; the journal notes later ones

	upgraded bool // it was read in an older format
}

// An Object is something that a sandbox created, or began to.
type Object struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"`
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

// IsImported reports whether teardown spares the object at an address.
func (r Record) IsImported(address string) bool { return slices.Contains(r.Imported, address) }

// WorkspaceName returns the workspace as Terraform names it.
func (r Record) WorkspaceName() string { return cmp.Or(r.Workspace, "default") }

// varsFile names the variables of the last apply.
func (r Record) varsFile() string { return "teardown" + r.suffix() + ".tfvars.json" }

// appliedDir names the copy as last applied, while the tree holds a newer one.
func (r Record) appliedDir() string { return "applied" + r.suffix() }

func (r Record) suffix() string {
	if r.Generation == 0 {
		return ""
	}
	return fmt.Sprint("-", r.Generation)
}

// Load reads the entry's record. An entry that never applied has none, and that is no error.
func (e *Entry) Load() error {
	e.Record = Record{Workspace: e.Record.Workspace}
	data, err := os.ReadFile(e.path(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		_, unmarked := os.Stat(e.path(removedFile))
		if state, err := e.State(); unmarked != nil && err == nil && len(state.Objects()) > 0 {
			return fmt.Errorf("%s is missing, but the state beside it is not empty", e.path(recordFile))
		}
		return nil
	}
	var record Record
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && record.Format == 1 {
		err = e.upgradeFormat1(&record, data)
	} else if record.Format == 2 {
		record.Format, record.upgraded = formatVersion, true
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

// LoadClaimed is Load for an entry that this process has claimed. It stores an older record in the
// present format, since that can be done only while the state is as the older release left it.
func (e *Entry) LoadClaimed() error {
	if err := e.Load(); err != nil || !e.Record.upgraded {
		return err
	}
	return e.Save()
}

// Save writes the record.
func (e *Entry) Save() error {
	e.Record.Format = formatVersion
	data, err := json.MarshalIndent(e.Record, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteDurably(e.path(recordFile), data)
}
