package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/helm"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// This file deletes the journal's objects through their providers, without Terraform.

// inState returns the state's objects by their number in the journal.
func (t *teardown) inState() map[int]statefile.Object {
	state, _ := t.entry.State() // a torn one is reported in the inventory
	objects := map[int]statefile.Object{}
	for _, o := range state.Objects() {
		if own, ok := t.journaled(o); ok {
			objects[own.Seq] = o
		}
	}
	return objects
}

// deleteNewest deletes the objects that the state lacks and that may depend on those in it, since they would block its destroy.
func (t *teardown) deleteNewest(ctx context.Context) {
	newest := 0
	for seq := range t.inState() {
		newest = max(newest, seq)
	}
	if newest > 0 {
		t.delete(ctx, t.journal.Objects(func(o journal.Object) bool { return o.Alive() && (o.Seq > newest || o.Failed) }))
	}
}

// lacksSettings reports whether an object that may be alive was made under a configuration that this process has not seen.
func (t *teardown) lacksSettings() bool {
	return slices.ContainsFunc(t.journal.Objects(func(o journal.Object) bool { return o.Alive() || o.InDoubt() }), func(o journal.Object) bool {
		exact, _ := t.journal.Settings(o.Config)
		return exact == nil
	})
}

// deleteAlive deletes all that the journal holds, again and again while that helps.
func (t *teardown) deleteAlive(ctx context.Context) (deleted bool, problems []error) {
	for progress := true; progress; deleted = deleted || progress {
		progress, problems = t.delete(ctx, t.journal.Objects(journal.Object.Alive))
	}
	return deleted, problems
}

// delete deletes objects, the newest first. It spares those that a failed one depends on, or may if the state lacks it.
func (t *teardown) delete(ctx context.Context, objects []journal.Object) (progress bool, problems []error) {
	if len(objects) == 0 {
		return false, nil
	}
	inState, needed := t.inState(), map[string]bool{}
	var unstated []journal.Object // those that failed, and whose dependencies are not known
	var mu sync.Mutex
	for _, wave := range journal.Waves(objects) {
		wave = slices.DeleteFunc(wave, func(o journal.Object) bool {
			_, stated := inState[o.Seq]
			awaitsProvisioner := stated && existsOnlyInState(o.Type) && t.hasProvisioner(o.Address)
			return ctx.Err() != nil || awaitsProvisioner || slices.Contains(t.Absent, o.Provider) || stated && needed[statefile.Block(o.Address)] ||
				slices.ContainsFunc(unstated, func(survivor journal.Object) bool { return mayNeed(survivor, o) })
		})
		var group errgroup.Group
		group.SetLimit(cmp.Or(t.entry.Record.Parallelism, 10))
		for _, o := range wave {
			group.Go(func() error {
				err := t.deleteOne(ctx, o, inState[o.Seq].Tainted)
				mu.Lock()
				defer mu.Unlock()
				if progress = progress || err == nil; err != nil {
					problems = append(problems, fmt.Errorf("delete %s: %w", describe(o).Address, err))
					if _, stated := inState[o.Seq]; !stated && o.Type != helm.LeftoversType { // they may go with the rest
						unstated = append(unstated, o)
					}
					for _, block := range inState[o.Seq].Dependencies {
						needed[block] = true
					}
				}
				return nil
			})
		}
		stop := onCancel(ctx, func() { t.host.Drain(ctx) }) // which kills a provider that hangs
		_ = group.Wait()
		stop()
	}
	return progress, problems
}

func (t *teardown) deleteOne(ctx context.Context, o journal.Object, tainted bool) error {
	t.emit(engine.ApplyStart, o)
	err := t.host.Delete(ctx, o, t.SameAccount)
	if err == nil && t.journal.Get(o.Seq).Status == journal.Live {
		err = errors.New("its provider reported a delete, but did not show that the object is gone")
	}
	if err != nil {
		t.emit(engine.ApplyErrored, o)
		return err
	}
	t.emit(engine.ApplyComplete, o)
	if t.hasProvisioner(o.Address) && !tainted && !o.Failed && t.journal.Get(o.Seq).Status == journal.Gone {
		t.journal.Note(journal.Note{Kind: journal.ProvisionerSkipped, Address: o.Address, ID: o.ID})
	}
	return nil
}

// mayNeed reports whether an object may depend on another: that one was finished before it began, and does not refer to it.
func mayNeed(o, other journal.Object) bool {
	return other.Until < o.Seq && (o.ID == "" || o.ID == other.ID || !slices.Contains(journal.Texts(other.State), o.ID))
}

func (t *teardown) emit(event string, o journal.Object) {
	m := engine.Message{Type: event}
	m.Hook.Action, m.Hook.Resource.Addr = "delete", describe(o).Address
	_, _ = t.events.Write(m.Encode()) // only progress is lost
}

// dropDeleted takes out of the state what the journal knows to be gone or another's, and reports whether anything is left.
func (t *teardown) dropDeleted() bool {
	_, err := t.entry.EditState(func(o statefile.Object) statefile.Change {
		if own, ok := t.journaled(o); ok && !own.Alive() {
			return statefile.Remove
		}
		return statefile.Keep
	})
	return err == nil && t.hasWork()
}
