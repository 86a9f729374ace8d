package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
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
	}
	x.damaged = false
	return false, errors.Join(torn, os.Remove(x.entry.ApplyLog()))
}

// journaled returns the journal's entry for an object in the state. Of several that are alike,
// it prefers the one with that address, then a live one with none yet, then any live one.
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
		func(m journal.Object) bool { return m.Alive() && m.Address == "" },
		func(m journal.Object) bool { return m.Alive() && m.Address == o.Address },
		func(m journal.Object) bool { return m.Address == o.Address },
		journal.Object.Alive,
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
	nameless := x.journal.Objects(func(o journal.Object) bool { return o.Address == "" && (o.Alive() || o.Status == journal.Creating) })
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
				x.journal.Note(journal.Note{Kind: journal.Orphan, Address: c.Address})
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

// An Object is something that a sandbox created, or began to.
type Object = ledger.Object

// describe names an object of the journal. Without an address it goes by its type, and by its name if it has no id.
func describe(o journal.Object) Object {
	var planned struct{ Name string }
	if o.Address == "" && o.ID == "" && json.Unmarshal(o.State, &planned) == nil && planned.Name != "" {
		return Object{Address: o.Type + " named " + planned.Name}
	}
	return Object{Address: cmp.Or(o.Address, o.Type), ID: o.ID}
}

// remaining returns what a sandbox has yet to destroy: the live objects of its journal, and the
// objects in its state that the journal does not know, unless they are imported or ignore accepts them.
func remaining(record ledger.Record, state statefile.State, j *journal.Journal, ignore func(statefile.Object) bool) (objects []Object) {
	for _, o := range j.Objects(journal.Object.Alive) {
		objects = append(objects, describe(o))
	}
	for _, o := range state.Objects() {
		if _, known := journaled(j, o); !known && !record.IsImported(o.Address) && (ignore == nil || !ignore(o)) {
			objects = append(objects, Object{Address: o.Address, ID: o.ID})
		}
	}
	slices.SortStableFunc(objects, func(a, b Object) int { return cmp.Compare(a.Address, b.Address) })
	return objects
}
