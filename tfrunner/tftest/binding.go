package tftest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// A binding ties a sandbox to its test: from New to the test's end, or to an abort
// because the deadline is near or a signal came.
type binding struct {
	test   string
	within []string        // the names of that test and of those that it is a subtest of
	ctx    context.Context // of its operations; ends with the reason for an abort
	cancel context.CancelCauseFunc
	runner *tfrunner.Runner
	keep   keepMode
	log    transcript

	opened chan struct{} // closed once runner is set, or never will be
	close  func() error
}

// start makes a sandbox that needs the earlier ones of its test, but for the unrelated.
func start(t testing.TB, cfg tfrunner.Config, unrelated ...*tfrunner.Runner) (*binding, error) {
	t.Helper()
	keep, err := readKeepMode()
	if err != nil {
		return nil, err
	}
	if cfg.Keep {
		keep = keepAlways
	}
	b := &binding{test: t.Name(), within: lineage(t), keep: keep, opened: make(chan struct{})}
	b.ctx, b.cancel = context.WithCancelCause(context.Background())
	b.close = sync.OnceValue(b.closeInOrder)
	defer close(b.opened)

	earlier, err := bindings.join(b)
	if err != nil {
		return nil, err
	}
	stopWatching := b.watchDeadline(t)
	t.Cleanup(func() {
		t.Helper()
		stopWatching()
		b.end(t)
	})

	cfg.Name = cmp.Or(cfg.Name, numbered(t, "sandbox"))
	cfg.Keep = keep != keepNever
	cfg.Needs = slices.Concat(cfg.Needs, slices.DeleteFunc(earlier, func(r *tfrunner.Runner) bool { return slices.Contains(unrelated, r) }))
	cfg.OnEvent = b.log.record(cfg.OnEvent)
	b.runner, err = tfrunner.Sandbox(b.ctx, cfg)
	return b, err
}

// watchDeadline aborts the sandbox while there is time to destroy it, since a test that times out runs no cleanups.
func (b *binding) watchDeadline(t testing.TB) (stop func() bool) {
	var deadline time.Time
	if test, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		deadline, _ = test.Deadline()
	}
	if deadline.IsZero() {
		return func() bool { return false }
	}
	left := time.Until(deadline)
	kept := reserve(left)
	return time.AfterFunc(left-kept, func() {
		b.abort(fmt.Errorf("the test's deadline is %v away, and that time is kept for destroying; raise go test's -timeout", kept.Round(time.Second)))
	}).Stop
}

// reserve returns how much of the time that is left goes to teardown. If that is too little, the supervisor finishes.
func reserve(left time.Duration) time.Duration {
	return min(max(left/4, 5*time.Second), left/2, 15*time.Minute)
}

// abort stops and destroys the sandbox while its test may still be running. It reports to stderr,
// because the test's own log is lost if the process ends before the test does.
func (b *binding) abort(reason error) {
	b.cancel(reason)
	fmt.Fprintf(os.Stderr, "tftest: %s: closing its sandbox: %v\n", b.test, reason)
	if err := b.close(); err != nil {
		fmt.Fprintf(os.Stderr, "tftest: %s: %v\n", b.test, err)
	}
}

// closeInOrder closes the sandboxes that may use this one's objects, and then this one.
func (b *binding) closeInOrder() error {
	for _, later := range bindings.after(b) {
		if reason := context.Cause(b.ctx); reason != nil {
			later.cancel(reason)
			_ = later.close() // its own test reports that
		}
	}
	<-b.opened
	return b.runner.Close()
}

// end runs when the test is over.
func (b *binding) end(t testing.TB) {
	t.Helper()
	defer bindings.leave(b)
	if b.runner == nil {
		return
	}
	start := time.Now()
	aborted := context.Cause(b.ctx)
	if aborted != nil && !t.Failed() {
		t.Errorf("the sandbox was closed early: %v", aborted)
	}

	var err error
	failed := t.Failed() || panicking()
	if b.keep == keepFailed && !failed {
		err = b.runner.Destroy(context.Background())
	}
	if err = cmp.Or(err, b.close()); err != nil {
		t.Error(err)
	} else if _, gone := os.Stat(b.runner.Dir()); !errors.Is(gone, os.ErrNotExist) {
		t.Logf("kept the sandbox for the next run; to destroy it, run: tfrunner sweep %s", b.runner.ID())
	} else if b.log.sawDestroy() {
		t.Logf("destroyed (%v)", since(start))
	}
	if failed || err != nil {
		b.log.print(t)
	}
}

// panicking reports whether a panic is unwinding this goroutine. A test's cleanups run before that marks it failed.
func panicking() bool { return bytes.Contains(debug.Stack(), []byte("\npanic(")) }
