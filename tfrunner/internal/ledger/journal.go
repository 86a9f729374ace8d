package ledger

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// Settle accounts for the apply in the journal, if there is one. Each create that began but is not
// in the state joins the record's orphans. If the apply ran undisturbed, a provider's word that a
// create failed is believed; after a cancellation, a crash or the owner's death it is not.
func (e *Entry) Settle(undisturbed bool) error {
	journal, err := os.ReadFile(e.Journal())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !undisturbed {
		// With a torn state every create is reported; the tear itself is reported by Teardown.
		state, err := readState(e.path(snapshotFile))
		if errors.Is(err, fs.ErrNotExist) {
			state, _ = e.State()
		}
		orphans := slices.DeleteFunc(unrecorded(journal, state), func(o statefile.Object) bool {
			return slices.Contains(e.Record.Pretended, o.Address)
		})
		if len(orphans) > 0 {
			e.Record.Orphans = append(e.Record.Orphans, orphans...)
			if err := e.Save(); err != nil {
				return err
			}
		}
	}
	return errors.Join(os.Remove(e.Journal()), os.RemoveAll(e.path(snapshotFile)))
}

// unrecorded returns the creates in journal that state does not account for.
func unrecorded(journal []byte, state statefile.State) []statefile.Object {
	creates := map[string]engine.Message{} // the last word on each
	for line := range bytes.Lines(journal) {
		m := engine.ParseMessage(line)
		if m.Hook.Action == "create" && (m.Type == engine.ApplyStart || m.Type == engine.ApplyComplete) {
			creates[m.Hook.Resource.Addr] = m
		}
	}
	for _, o := range state.Objects() {
		// The object at a create's address may be the one that it was to replace.
		m := creates[o.Address]
		if o.Tainted || m.Type == engine.ApplyComplete && (m.Hook.ID == o.ID || m.Hook.ID == "" || o.ID == "") {
			delete(creates, o.Address)
		}
	}
	var orphans []statefile.Object
	for _, address := range slices.Sorted(maps.Keys(creates)) {
		orphans = append(orphans, statefile.Object{Address: address, ID: creates[address].Hook.ID})
	}
	return orphans
}
