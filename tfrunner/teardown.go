package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// An Object is something that a sandbox created, or began to.
type Object struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"` // the provider's, if it has given one
}

// String gives the address and any id.
func (o Object) String() string {
	if o.ID == "" {
		return o.Address
	}
	return fmt.Sprintf("%s (id %s)", o.Address, o.ID)
}

// A LeakError reports a teardown that may have left objects alive.
type LeakError struct {
	Sandbox string // its ID
	// Err is why the teardown failed; the sandbox and its state are then kept for a sweep. It is nil if there are only Orphans.
	Err error
	// Survivors are still in the state.
	Survivors []Object
	// Orphans were being created when Terraform or a provider was cut off, and are in no state.
	// They may or may not exist, and only a person can find them.
	Orphans []Object
}

// Error names the objects, and the command that finishes the teardown.
func (e *LeakError) Error() string {
	text := "sandbox " + e.Sandbox + " was destroyed, but not all that it began is accounted for"
	if e.Err != nil {
		text = fmt.Sprintf("sandbox %s was not destroyed: %v", e.Sandbox, e.Err)
	}
	if len(e.Survivors) > 0 {
		text += "\nstill alive:" + list(e.Survivors)
	}
	if len(e.Orphans) > 0 {
		text += "\npossibly orphaned, because their creation was cut off; look for them by hand:"
		for _, o := range e.Orphans { // every one, since no state lists them
			text += indent(o.String())
		}
	}
	if e.Err != nil {
		text += "\nits state is kept; to finish, run: tfrunner sweep " + e.Sandbox
	}
	return text
}

// Unwrap returns Err.
func (e *LeakError) Unwrap() error { return e.Err }

// freshFor is how long after an apply a teardown first tries to do without a refresh.
const freshFor = time.Minute

func (s *sandbox) close(ctx context.Context) error {
	if survivors, err := s.entry.Survivors(); s.r.cfg.Keep && len(survivors) > 0 && err == nil {
		return errors.Join(s.disconnect(), s.entry.Release())
	}
	leak := s.teardown(ctx)
	if leak == nil {
		return errors.Join(s.disconnect(), s.entry.Remove())
	}
	if leak.Err == nil {
		return errors.Join(leak, s.disconnect(), s.entry.Remove())
	}
	s.entry.Record.Keep = "" // if it was kept, it is now for any sweep to finish
	return errors.Join(leak, s.disconnect(), s.entry.Save(), s.entry.Release())
}

func (s *sandbox) destroy(ctx context.Context) error {
	if !s.entry.Record.Armed() {
		return nil
	}
	leak := s.teardown(ctx)
	s.r.tree, s.spent = nil, true
	if leak != nil && leak.Err != nil {
		return leak
	}
	if err := s.entry.Reset(); err != nil || leak == nil {
		return err
	}
	return leak
}

// teardown destroys what the sandbox created, and returns nil if nothing can be left.
func (s *sandbox) teardown(ctx context.Context) *LeakError {
	if !s.entry.Record.Armed() {
		return nil
	}
	if state, err := s.entry.State(); err == nil {
		s.r.obs.hide(state.Secrets()...)
	}
	unsettled := s.entry.Settle(false) // an apply that its owner did not see to the end
	survivors, err := s.entry.Survivors()
	if len(survivors) > 0 {
		err = s.r.obs.command("destroy", func() error { return s.r.failure(ctx, "destroy", s.destroyObjects(ctx)) })
		survivors, _ = s.entry.Survivors()
	}
	if err = errors.Join(unsettled, err); err == nil && len(s.entry.Record.Orphans) == 0 {
		return nil
	}
	return &LeakError{Sandbox: s.entry.ID, Err: err, Survivors: s.r.obs.objects(survivors), Orphans: s.r.obs.objects(s.entry.Record.Orphans)}
}

func (s *sandbox) destroyObjects(ctx context.Context) error {
	restored, err := s.entry.Restore()
	if err != nil {
		return err
	}
	if restored || s.host == nil {
		if err := s.revive(ctx); err != nil {
			return err
		}
	}
	return s.entry.Teardown(ctx, ledger.Crew{
		Connect:   func() (map[string]string, error) { return s.commandEnv(s.ephemeral) },
		OnMessage: s.r.obs.listen("destroy"),
		Fresh:     time.Since(s.appliedAt) < freshFor,
	})
}

// revive starts the providers of the copy that was last applied.
func (s *sandbox) revive(ctx context.Context) error {
	record := s.entry.Record
	tree, err := source.LoadTree(s.entry.Workdir(), source.Options{Tofu: record.Tofu})
	if err != nil {
		return err
	}
	o, err := revival(s.r.cfg, record, tree)
	if err != nil {
		return err
	}
	return s.connect(ctx, o)
}

func (o *observer) objects(raw []statefile.Object) []Object {
	var objects []Object
	for _, object := range raw {
		objects = append(objects, Object{Address: o.mask(object.Address), ID: o.mask(object.ID)})
	}
	return objects
}
