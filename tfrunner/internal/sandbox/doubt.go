package sandbox

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// This file asks again about the objects that a read has missed, or whose creates were cut off.

// askAgain asks about each object in doubt, and returns those that its provider could not answer for.
func (t *teardown) askAgain(ctx context.Context) (unanswered map[int]bool) {
	objects := t.journal.Objects(journal.Object.InDoubt)
	errs := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(cmp.Or(t.entry.Record.Parallelism, 10))
	for i, o := range objects {
		group.Go(func() error {
			errs[i] = t.host.AskAgain(ctx, o)
			return nil
		})
	}
	_ = group.Wait()
	unanswered = map[int]bool{}
	for i, o := range objects {
		unanswered[o.Seq] = errs[i] != nil
	}
	return unanswered
}

// settleDoubts asks a last time, after a pause for objects that are slow to appear, and reports whether any has turned up.
// One that is still missing is gone. A create that was cut off may yet arrive, so it stays an orphan.
func (t *teardown) settleDoubts(ctx context.Context) (found bool) {
	doubted := t.journal.Objects(func(o journal.Object) bool { return o.InDoubt() && o.Before != journal.Child })
	if len(doubted) > 0 {
		pause(ctx, retryPause)
	}
	unanswered := t.askAgain(ctx)
	if ctx.Err() != nil {
		return false
	}
	for _, o := range t.journal.Objects(func(o journal.Object) bool { return o.Status == journal.Missing }) {
		if unanswered[o.Seq] && o.Before != journal.Child { // else it may be its parent that cannot be read, having gone
			t.journal.Note(journal.Note{Kind: journal.Orphan, Address: describe(o).Address, ID: o.ID})
		}
		t.journal.Lost(o.Seq, journal.Gone)
	}
	return slices.ContainsFunc(t.journal.Objects(journal.Object.Alive), func(o journal.Object) bool { _, asked := unanswered[o.Seq]; return asked })
}
