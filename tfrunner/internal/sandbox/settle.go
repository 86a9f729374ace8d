package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// settle accounts for the last apply, if that has not been done. It mends a torn state, gives the journal's objects
// their addresses, and notes the creates that no journal saw and the state lacks. If the apply ran undisturbed,
// a provider's word that such a create failed is believed.
func (x *executor) settle(_ context.Context, undisturbed bool) (none, error) {
	state, torn := x.entry.State()
	if torn != nil && !x.entry.Record.Unjournaled && x.entry.RestoreGoodState() == nil {
		x.damaged = true
		state, torn = x.entry.State()
	}
	for _, o := range state.Objects() {
		if own, ok := x.journaled(o); ok {
			x.journal.Name(own.Seq, o.Address)
		}
	}

	log, err := os.ReadFile(x.entry.ApplyLog())
	if errors.Is(err, fs.ErrNotExist) {
		return false, torn
	} else if err != nil {
		return false, err
	}
	if !undisturbed || x.damaged || torn != nil {
		creates := ledger.Unrecorded(log, state)
		x.nameUnrecorded(creates)
		x.noteUnwatched(creates, state)
		_, _ = x.entry.EditState(x.dropGone) // teardown tries again
	}
	x.damaged = false
	return false, errors.Join(torn, os.Remove(x.entry.ApplyLog()))
}

// dropGone takes out of the state what the journal saw deleted, since its name may be another object's by now.
func (x *executor) dropGone(o statefile.Object) statefile.Change {
	if own, known := x.journaled(o); known && own.Status == journal.Gone && !x.entry.Record.IsImported(o.Address) {
		return statefile.Remove
	}
	return statefile.Keep
}

// isCutOff reports whether a create of the sandbox's own has had no answer.
func isCutOff(o journal.Object) bool {
	return o.Status == journal.Creating && o.Before != journal.Present
}

// journaled returns the journal's entry for an object in the state. Of several that are alike,
// it prefers a live one with no address yet, then one with that address, then any live one.
func (x *executor) journaled(o statefile.Object) (journal.Object, bool) {
	return journaled(x.journal, o)
}

func journaled(j *journal.Journal, o statefile.Object) (journal.Object, bool) {
	if !j.Tracks(o.Type) {
		return journal.Object{}, false
	}
	matches := j.Match(journal.Snapshot{Provider: o.Provider, Type: o.Type, State: o.Attributes()})
	slices.Reverse(matches) // the newest first
	for _, fits := range []func(journal.Object) bool{
		func(m journal.Object) bool { return m.Status == journal.Live && m.Address == "" },
		func(m journal.Object) bool { return m.Status == journal.Live && m.Address == o.Address },
		func(m journal.Object) bool { return m.Address == o.Address },
		func(m journal.Object) bool { return m.Status == journal.Live },
		func(journal.Object) bool { return true },
	} {
		if i := slices.IndexFunc(matches, fits); i >= 0 {
			return matches[i], true
		}
	}
	return journal.Object{}, false
}

// nameUnrecorded gives addresses to the journal's objects that the state lacks, from Terraform's events.
// A finished create is known by its id. One that was cut off can be any open create of its type, so all of those are noted.
func (x *executor) nameUnrecorded(creates []ledger.Begun) {
	nameless := x.journal.Objects(func(o journal.Object) bool { return o.Address == "" && (o.Alive() || isCutOff(o)) })
	for _, o := range nameless {
		if i := slices.IndexFunc(creates, func(c ledger.Begun) bool { return c.Complete && c.Type == o.Type && c.ID == o.ID }); o.Alive() && i >= 0 {
			x.journal.Name(o.Seq, creates[i].Address)
			creates = slices.Delete(slices.Clone(creates), i, i+1)
		}
	}
	for _, o := range nameless {
		if o.Status != journal.Creating {
			continue
		}
		for _, c := range creates {
			if !c.Complete && c.Type == o.Type {
				x.journal.Note(journal.Note{Kind: journal.Orphan, Address: c.Address, Type: c.Type})
				x.journal.Name(o.Seq, c.Address)
			}
		}
	}
}

// noteUnwatched notes the creates that the journal does not see, and that may have happened without reaching the state.
func (x *executor) noteUnwatched(creates []ledger.Begun, state statefile.State) {
	suspects := map[string]string{} // ids by address
	if x.damaged {                  // so may Terraform's output be
		for _, address := range x.entry.Record.Unwatched {
			suspects[address] = ""
		}
		for _, o := range state.Objects() {
			delete(suspects, o.Address)
		}
	}
	for _, c := range creates {
		suspects[c.Address] = c.ID
	}
	for _, address := range x.entry.Record.Unwatched {
		if id, suspect := suspects[address]; suspect {
			x.journal.Note(journal.Note{Kind: journal.Orphan, Address: address, ID: id})
		}
	}
}
