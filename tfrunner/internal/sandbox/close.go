package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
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
	found, err := s.survey(ctx)
	if s.options.Keep && len(found.Remaining) > 0 && len(found.Problems) == 0 && err == nil {
		return errors.Join(s.stop(true), s.letGo(s.entry.Release))
	}
	leak := s.tearDown(ctx, found, err)
	stopped := s.stop(false)
	switch {
	case leak == nil:
		return s.letGo(s.entry.Remove)
	case leak.Err == nil && !s.abandoned:
		leak.Also = s.letGo(s.entry.Remove)
	case s.entry.Record.Keep != "": // it is now for any sweep to finish
		s.entry.Record.Keep = ""
		leak.Also = errors.Join(stopped, s.entry.Save(), s.letGo(s.entry.Release))
	default:
		leak.Also = errors.Join(stopped, s.letGo(s.entry.Release))
	}
	return leak
}

// Discard lets go of a sandbox that has not been used. One that was resumed stays as it was.
func (s *Sandbox) Discard() error {
	if s.entry.Record.Armed() {
		return errors.Join(s.stop(true), s.letGo(s.entry.Release))
	}
	_ = s.stop(false) // it may not have got as far as the supervisor
	return s.letGo(s.entry.Remove)
}

// stop ends the providers and the executor.
func (s *Sandbox) stop(kept bool) error {
	standIns := s.stopStandIns()
	_, err := opStop.call(context.Background(), s, kept)
	return errors.Join(standIns, err)
}

// letGo releases or removes the entry, and then takes it from the supervisor, which finishes that if this process dies.
func (s *Sandbox) letGo(how func() error) error {
	detach := func() {
		if s.local == nil {
			_, _ = opDetach.Call(context.Background(), s.supervisor, s.entry.Dir) // a supervisor that has died holds no lock
		}
	}
	if runtime.GOOS == "windows" { // where its open lock file could not be removed
		detach()
	}
	defer detach()
	return how()
}

// Destroy is the teardown of Close, after which the sandbox can be used again, from Init on.
func (s *Sandbox) Destroy(ctx context.Context) error {
	if !s.entry.Record.Armed() {
		return nil
	}
	found, err := s.survey(ctx)
	leak := s.tearDown(ctx, found, err)
	s.spent = true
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

// survey returns what there is to destroy. If the supervisor has died, this process takes its place.
func (s *Sandbox) survey(ctx context.Context) (account, error) {
	if s.local == nil && s.supervisor.Gone() {
		x, err := newExecutor(s.entry, s.settings())
		if err != nil {
			return account{}, err
		}
		s.local, x.ephemeral = x, s.applied.Ephemeral
		_ = s.stopStandIns() // so that all providers are started anew
	}
	if !s.entry.Record.Armed() {
		return account{}, nil
	}
	found, err := opSurvey.call(ctx, s, false)
	if err != nil && s.local == nil && s.supervisor.Gone() {
		return s.survey(ctx)
	}
	return found, err
}

// tearDown destroys what a survey found, and returns nil if nothing can be left.
func (s *Sandbox) tearDown(ctx context.Context, found account, err error) *Leak {
	if state, err := s.entry.State(); err == nil {
		s.options.Observer.Hide(state.Secrets()...)
	}
	if err == nil && len(found.Remaining) > 0 {
		err = s.options.Observer.Destroying(ctx, func(onMessage func(engine.Message)) error {
			left, err := s.destroyObjects(ctx, onMessage)
			if err != nil && s.local == nil && s.supervisor.Gone() {
				if _, err = s.survey(ctx); err == nil {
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

func (s *Sandbox) destroyObjects(ctx context.Context, onMessage func(engine.Message)) (left account, err error) {
	order := teardownOrder{Log: filepath.Join(s.entry.Dir, "teardown.log"), Fresh: time.Since(s.appliedAt) < freshFor}
	order.Stubbed = s.mocks.WatchesDeletes()
	if order.Absent, err = s.revive(ctx); err != nil {
		return left, err
	}
	tf, err := s.Terraform(engine.Terraform{})
	if err != nil {
		return left, err
	}
	order.Env = tf.Env
	run := func(ctx context.Context) { left, err = opTearDown.call(ctx, s, order) }
	if engine.Follow(ctx, order.Log, run, onMessage) != nil { // there is no room even for an empty file
		run(ctx)
	}
	os.Remove(order.Log)
	s.note(left.Report)
	s.options.Observer.Hide(left.Report.Secrets...)
	return left, err
}

// failure says why objects remain, or may. It is nil if none can.
func (a account) failure(ctx context.Context) error {
	if len(a.Remaining) == 0 && len(a.Problems) == 0 {
		return nil
	}
	failed := a.Failure
	if failed == nil {
		failed = &engine.Error{Command: "destroy"}
	}
	failed.Err = engine.ContextError(ctx)
	failed.Output = strings.TrimSpace(failed.Output + "\n" + strings.Join(a.Problems, "\n"))
	if failed.Err == nil && failed.Output == "" && len(failed.Diagnostics) == 0 {
		failed.Err = errors.New("it reported success, but objects are still alive")
	}
	return failed
}
