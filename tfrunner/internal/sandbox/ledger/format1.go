package ledger

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// upgradeFormat1 turns a record of format 1, read from data, into a present one. It changes no file.
//
// Such a sandbox has no journal, so it is of generation 0 and its objects are known from its state alone.
// It may hold the output of an apply that was cut off, in the file "journal", and the state that this apply left.
func (e *Entry) upgradeFormat1(r *Record, data []byte) error {
	var old struct {
		Pretended []string // the addresses that a mock changed in that apply
	}
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	r.Format, r.Unjournaled, r.upgraded = formatVersion, true, true
	for i, name := range r.Ephemeral {
		r.Ephemeral[i] = strings.TrimPrefix(name, "TF_VAR_")
	}

	log, err := os.ReadFile(e.path("journal"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	state, unread := statefile.Read(e.path("journal.tfstate"))
	if errors.Is(unread, fs.ErrNotExist) {
		state, _ = statefile.Read(e.path(stateFile)) // with a torn one, every create is named
	}
	for _, c := range Unrecorded(log, state) {
		if !slices.Contains(old.Pretended, c.Address) {
			r.Orphans = append(r.Orphans, Object{Address: c.Address, ID: c.ID})
		}
	}
	return err
}
