package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
)

// freshFor is how long after an apply a teardown first tries to do without a refresh.
const freshFor = time.Minute

// A Leak is what a teardown could not put right. Its objects are not yet masked.
type Leak struct {
	Err                         error // why the sandbox stays; nil if there are only Orphans and Skipped
	Survivors, Orphans, Skipped []Object

	Also error // from letting go of the sandbox afterward
}

func (l *Leak) Error() string { return "the sandbox may have left objects alive" }

// Close destroys the sandbox and removes it, or leaves it on disk if it is kept or its teardown fails.
// If something may be left, the error is a [*Leak].
func (s *Sandbox) Close(ctx context.Context) error {
	found, err := s.takeInventory(ctx)
	if s.options.Keep && len(found.Remaining) > 0 && len(found.Problems) == 0 && err == nil {
		return errors.Join(s.stop(true), s.detachAfter(s.entry.Release))
	}
	leak := s.tearDown(ctx, found, err)
	stopped := s.stop(false)
	switch {
	case leak == nil:
		return s.detachAfter(s.entry.Remove)
	case leak.Err == nil && !s.abandoned:
		leak.Also = s.detachAfter(s.entry.Remove)
	case s.entry.Record.Keep != "": // it is now for any sweep to finish
		s.entry.Record.Keep = ""
		leak.Also = errors.Join(stopped, s.entry.Save(), s.detachAfter(s.entry.Release))
	default:
		leak.Also = errors.Join(stopped, s.detachAfter(s.entry.Release))
	}
	return leak
}

// Discard lets go of a sandbox that has not been used. One that was resumed stays as it was.
func (s *Sandbox) Discard() error {
	if s.entry.Record.Armed() {
		return errors.Join(s.stop(true), s.detachAfter(s.entry.Release))
	}
	_ = s.stop(false) // it may not have got as far as the supervisor
	return s.detachAfter(s.entry.Remove)
}

// stop ends the providers and the executor.
func (s *Sandbox) stop(kept bool) error {
	standIns := s.stopStandIns()
	_, err := opStop.call(context.Background(), s, kept)
	return errors.Join(standIns, err)
}

// detachAfter calls release, which releases or removes the entry, and then takes the entry from the supervisor,
// which finishes that if this process dies.
func (s *Sandbox) detachAfter(release func() error) error {
	detach := func() {
		if s.local == nil {
			_, _ = opDetach.Call(context.Background(), s.supervisor, s.entry.Dir) // a supervisor that has died holds no lock
		}
	}
	if runtime.GOOS == "windows" { // where its open lock file could not be removed
		detach()
	}
	defer detach()
	return release()
}

// Destroy is the teardown of Close, after which the sandbox can be used again, from Init on.
func (s *Sandbox) Destroy(ctx context.Context) error {
	if !s.entry.Record.Armed() {
		return nil
	}
	found, err := s.takeInventory(ctx)
	leak := s.tearDown(ctx, found, err)
	s.needsCopy = true
	if leak != nil && leak.Err != nil {
		return leak
	}
	record := &s.entry.Record
	record.Imported, record.Orphans, record.Unjournaled = nil, nil, len(s.bypassing) > 0
	if err = errors.Join(s.entry.ClearState(), s.entry.Save()); err == nil {
		_, err = opReset.call(ctx, s, false)
	}
	if err != nil || leak == nil {
		return err
	}
	return leak
}

// takeInventory returns what there is to destroy. If the supervisor has died, this process takes its place.
func (s *Sandbox) takeInventory(ctx context.Context) (inventory, error) {
	if s.local == nil && s.supervisor.Gone() {
		x, err := newExecutor(s.entry, s.settings())
		if err != nil {
			return inventory{}, err
		}
		s.local, x.ephemeral = x, s.applied.Ephemeral
		_ = s.stopStandIns() // so that all providers are started anew
	}
	if !s.entry.Record.Armed() {
		return inventory{}, nil
	}
	found, err := opInventory.call(ctx, s, false)
	if err != nil && s.local == nil && s.supervisor.Gone() {
		return s.takeInventory(ctx)
	}
	return found, err
}

// tearDown destroys what the inventory lists, and returns nil if nothing can be left.
func (s *Sandbox) tearDown(ctx context.Context, found inventory, err error) *Leak {
	if state, err := s.entry.State(); err == nil {
		s.options.Observer.Hide(state.Secrets()...)
	}
	if err == nil && (len(found.Remaining) > 0 || found.InDoubt) {
		err = s.options.Observer.Destroying(ctx, func(onMessage func(engine.Message)) error {
			left, err := s.destroyObjects(ctx, onMessage)
			if err != nil && s.local == nil && s.supervisor.Gone() {
				if _, err = s.takeInventory(ctx); err == nil {
					left, err = s.destroyObjects(ctx, onMessage)
				}
			}
			if err != nil {
				return err
			}
			found = left
			return found.failure(ctx)
		})
	} else if err == nil {
		err = found.failure(ctx)
	}
	if err == nil && len(found.Orphans)+len(found.Skipped) == 0 {
		return nil
	}
	return &Leak{Err: err, Survivors: found.Remaining, Orphans: found.Orphans, Skipped: found.Skipped}
}

func (s *Sandbox) destroyObjects(ctx context.Context, onMessage func(engine.Message)) (left inventory, err error) {
	request := teardownRequest{Log: filepath.Join(s.entry.Dir, "teardown.log"), Fresh: time.Since(s.appliedAt) < freshFor}
	request.Stubbed, request.SameAccount = s.mocks.WatchesDeletes(), s.options.SameAccount
	if request.Absent, err = s.restoreApplied(ctx); err != nil {
		return left, err
	}
	if err := s.checkSinceApply(ctx); err != nil {
		return left, err
	}
	tf, err := s.Terraform(engine.Terraform{})
	if err != nil {
		return left, err
	}
	request.Env = tf.Env
	run := func(ctx context.Context) { left, err = opTearDown.call(ctx, s, request) }
	if engine.Follow(ctx, request.Log, run, onMessage) != nil { // there is no room even for an empty file
		run(ctx)
	}
	os.Remove(request.Log)
	s.note(left.Report)
	s.options.Observer.Hide(left.Report.Secrets...)
	if left.Failure != nil {
		applied, _ := s.appliedSetup()
		left.Failure.Diagnostics = s.screened(applied.Module, left.Failure.Diagnostics, true)
	}
	return left, err
}
