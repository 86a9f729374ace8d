package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Status is what a sweep did about a sandbox. The values are those of tfrunner.SweepStatus.
type Status string

const (
	statusLive      Status = "live"
	statusKept      Status = "kept"
	statusDead      Status = "dead"
	statusDestroyed Status = "destroyed"
	statusForgotten Status = "forgotten"
	statusFailed    Status = "failed"
)

// A Sweep says how to deal with sandboxes that this process does not own.
type Sweep struct {
	Options // for their teardown

	DryRun bool
	Picked bool // they were named, so kept ones are destroyed too
	Forget bool
	Vars   []tfvars.Source // for ephemeral variables
}

// A Visit is a sweep's report on one sandbox.
type Visit struct {
	Status  Status
	Objects []Object // not yet masked
	Err     error    // why it failed; or, for one destroyed, what a person must look into
}

func (v *Visit) fail(entry *ledger.Entry, err error) {
	v.Status, v.Err = statusFailed, fmt.Errorf("sandbox %s: %w", entry.ID, err)
}

// Pick returns the entries with the given IDs or names, or all if none is given, the newest first.
func Pick(names []string) ([]*ledger.Entry, error) {
	entries, err := ledger.List()
	for _, entry := range entries {
		_ = entry.Load() // a failure is met again, and reported, in the visit
	}
	slices.SortStableFunc(entries, func(a, b *ledger.Entry) int { return b.Record.Created.Compare(a.Record.Created) })
	if len(names) == 0 {
		return entries, err
	}
	isNamed := func(e *ledger.Entry, name string) bool { return e.ID == name || name != "" && e.Record.Name == name }
	for _, name := range names {
		if !slices.ContainsFunc(entries, func(e *ledger.Entry) bool { return isNamed(e, name) }) {
			err = errors.Join(err, fmt.Errorf("no sandbox is called %q; a dry run lists them", name))
		}
	}
	return slices.DeleteFunc(entries, func(e *ledger.Entry) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return isNamed(e, name) })
	}), err
}

// Visit deals with one sandbox, and reports whether there is anything to say of it.
func (w Sweep) Visit(ctx context.Context, entry *ledger.Entry) (Visit, bool) {
	live, err := entry.Live(ctx)
	if !live && err == nil && !w.DryRun {
		err = entry.Claim(ctx)
	}
	if errors.Is(err, fs.ErrNotExist) { // its supervisor or another sweep has finished it
		return Visit{}, false
	}
	live = live || errors.Is(err, ledger.ErrLive)
	claimed := !live && err == nil && !w.DryRun

	var visit Visit
	var ephemeral []byte
	var unreadable error
	if !claimed {
		unreadable = entry.Load()
	} else if unreadable = entry.LoadClaimed(); unreadable == nil {
		_, unreadable = entry.Restore()
	}
	if unreadable == nil && entry.Record.Armed() {
		ephemeral = w.readVariables(entry)
		visit.Objects, unreadable = w.list(entry)
	}
	kept := entry.Record.Keep != "" && len(visit.Objects) > 0

	switch {
	case live && (!w.Picked || w.DryRun):
		visit.Status = statusLive
	case live:
		visit.fail(entry, ledger.ErrLive)
	case err != nil:
		visit.fail(entry, err)
	case w.DryRun && unreadable != nil:
		visit.fail(entry, unreadable)
	case w.DryRun && !kept:
		visit.Status = statusDead
	case w.DryRun:
		visit.Status = statusKept
	case w.Forget:
		visit.Status, err = statusForgotten, entry.Remove()
	case unreadable != nil:
		err = errors.Join(fmt.Errorf("%w; mend it, or forget the sandbox", unreadable), entry.Release())
	case kept && !w.Picked:
		visit.Status, err = statusKept, entry.Release()
	default:
		err = w.destroy(ctx, entry, ephemeral, &visit)
	}
	if claimed && err != nil {
		visit.fail(entry, err)
	}
	return visit, entry.Record.Armed() || live || w.Picked || visit.Err != nil
}

// list returns an entry's objects, having learned which of its values are secret.
func (w Sweep) list(entry *ledger.Entry) ([]Object, error) {
	j, err := journal.Open(entry.JournalPath())
	if err != nil {
		return nil, err
	}
	state, torn := entry.State()
	if !entry.Record.Unjournaled { // teardown goes back to the last good state
		torn = nil
	}
	w.Observer.Hide(state.Secrets()...)
	return remaining(entry.Record, state, j, nil), torn
}

// readVariables finds the secrets among the stored variables, and returns the ephemeral ones among those given.
// Mistakes pass, because one sweep's sources serve many modules.
func (w Sweep) readVariables(entry *ledger.Entry) (ephemeral []byte) {
	module, err := source.Load(entry.Workdir(), entry.Record.Tofu)
	if err != nil {
		return nil
	}
	stored, _ := vars.Resolve(module, "", tfvars.File(entry.VarFile()))
	given, _ := vars.Resolve(module, "", w.Vars...)
	w.Observer.Hide(slices.Concat(stored.Secrets(), given.Secrets())...)
	_, ephemeral = given.SplitEphemeral()
	return ephemeral
}

// destroy closes a claimed entry, with an executor in this process.
func (w Sweep) destroy(ctx context.Context, entry *ledger.Entry, ephemeral []byte, visit *Visit) error {
	s := newSandbox(w.Options, entry)
	x, err := newExecutor(entry, s.settings())
	if err == nil && len(visit.Objects) > 0 {
		err = needEphemeral(entry.Record, ephemeral)
	}
	if err != nil {
		return errors.Join(err, entry.Release())
	}
	s.local, x.ephemeral, s.applied.Ephemeral = x, ephemeral, ephemeral
	if err := s.checkSwept(ctx); err != nil {
		return errors.Join(err, s.Discard())
	}
	visit.Status, visit.Err = statusDestroyed, s.Close(ctx)
	if leak, ok := errors.AsType[*Leak](visit.Err); visit.Err != nil && (!ok || leak.Err != nil) {
		visit.Status = statusFailed
	}
	return nil
}

func needEphemeral(record ledger.Record, ephemeral []byte) error {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(ephemeral, &given) // nil if there are none
	for _, name := range record.Ephemeral {
		if given[name] == nil {
			return fmt.Errorf("it needs the ephemeral variable %[1]s again: set TF_VAR_%[1]s, or pass it with -var", name)
		}
	}
	return nil
}
