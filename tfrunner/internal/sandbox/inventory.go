package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// An inventory says what is left of a sandbox.
type inventory struct {
	Remaining, Orphans, Skipped []Object
	InDoubt                     bool // a teardown must ask again about some objects

	Failure  *engine.Error // of the last destroy, without its Err
	Problems []string      // the other reasons why objects remain
	Report   providers.Report
}

// takeInventory ends what other tools still run in the sandbox, accounts for the last apply, and returns what there is to destroy.
func (x *executor) takeInventory(ctx context.Context, _ none) (inventory, error) {
	if err := x.entry.Load(); err != nil {
		return inventory{}, err
	}
	x.public.read(x.entry)
	wait, cancel := context.WithTimeout(ctx, x.killAfter())
	defer cancel()
	x.mark().Interrupt(wait, func(program string) bool {
		return slices.Contains([]string{filepath.Base(x.entry.Record.Binary), "terraform", "tofu"}, filepath.Base(program))
	})
	if x.host != nil {
		x.host.Drain(wait)
	}
	_, err := x.settle(ctx, false)
	owed := x.noteOwedProvisioners()
	return x.inventory(nil, err, owed), nil
}

// inventory lists what is left now, but for the objects in the state that ignore accepts.
func (x *executor) inventory(ignore func(statefile.Object) bool, problems ...error) inventory {
	state, torn := x.entry.State()
	inv := inventory{Remaining: remaining(x.entry.Record, state, x.journal, ignore), Orphans: slices.Clone(x.entry.Record.Orphans)}
	inv.InDoubt = len(x.journal.Objects(journal.Object.InDoubt)) > 0
	cutOff := x.journal.Objects(isCutOff)
	for _, n := range x.journal.Notes() {
		if o := (Object{Address: n.Address, ID: n.ID}); n.Kind != journal.Orphan {
			inv.Skipped = append(inv.Skipped, o)
		} else if n.Type == "" || slices.ContainsFunc(cutOff, func(o journal.Object) bool { return o.Type == n.Type }) {
			inv.Orphans = append(inv.Orphans, o)
		}
	}
	for _, o := range cutOff {
		if o.Address == "" {
			inv.Orphans = append(inv.Orphans, describe(o))
		}
	}
	for _, err := range append(problems, torn) {
		if err != nil && !slices.Contains(inv.Problems, err.Error()) {
			inv.Problems = append(inv.Problems, err.Error())
		}
	}
	return inv
}

// explain adds the failure of the last destroy.
func (inv *inventory) explain(failure error) {
	if failed, ok := errors.AsType[*engine.Error](failure); ok {
		if inv.Failure = failed; len(failed.Diagnostics) == 0 && failed.Err != nil {
			inv.Problems = append(inv.Problems, failed.Err.Error())
		}
		failed.Err = nil
	} else if failure != nil {
		inv.Problems = append(inv.Problems, failure.Error())
	}
}

// failure says why objects remain, or may. It is nil if none can.
func (inv inventory) failure(ctx context.Context) error {
	if len(inv.Remaining) == 0 && len(inv.Problems) == 0 {
		return nil
	}
	failed := inv.Failure
	if failed == nil {
		failed = &engine.Error{Command: "destroy"}
	}
	failed.Err = engine.ContextError(ctx)
	failed.Output = strings.TrimSpace(failed.Output + "\n" + strings.Join(inv.Problems, "\n"))
	if failed.Err == nil && failed.Output == "" && len(failed.Diagnostics) == 0 {
		failed.Err = errors.New("it reported success, but objects are still alive")
	}
	return failed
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
