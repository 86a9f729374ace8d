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

// A tenancy is a sandbox's life within its test: from New to the test's end, or to an eviction
// because the deadline is near or a signal came.
type tenancy struct {
	test   string
	ctx    context.Context // of its operations; ends with the reason for an eviction
	cancel context.CancelCauseFunc
	runner *tfrunner.Runner
	keep   keepMode
	log    transcript

	opened chan struct{} // closed once runner is set, or never will be
	close  func() error
}

func start(t testing.TB, cfg tfrunner.Config) (*tenancy, error) {
	t.Helper()
	keep, err := readKeepMode()
	if err != nil {
		return nil, err
	}
	if cfg.Keep {
		keep = keepAlways
	}
	n := &tenancy{test: t.Name(), keep: keep, opened: make(chan struct{})}
	n.ctx, n.cancel = context.WithCancelCause(context.Background())
	n.close = sync.OnceValue(n.closeInOrder)
	defer close(n.opened)

	earlier, err := tenants.join(n)
	if err != nil {
		return nil, err
	}
	stopWatching := n.watchDeadline(t)
	t.Cleanup(func() {
		t.Helper()
		stopWatching()
		n.end(t)
	})

	cfg.Name = cmp.Or(cfg.Name, numbered(t, "sandbox"))
	cfg.Keep = keep != keepNever
	cfg.Needs = slices.Concat(cfg.Needs, earlier)
	cfg.OnEvent = n.log.record(cfg.OnEvent)
	n.runner, err = tfrunner.Sandbox(n.ctx, cfg)
	return n, err
}

// watchDeadline evicts the sandbox while there is time to destroy it, since a test that times out runs no cleanups.
func (n *tenancy) watchDeadline(t testing.TB) (stop func() bool) {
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
		n.evict(fmt.Errorf("the test's deadline is %v away, and that time is kept for destroying; raise go test's -timeout", kept.Round(time.Second)))
	}).Stop
}

// reserve returns how much of the time that is left goes to teardown. If that is too little, the watchdog finishes.
func reserve(left time.Duration) time.Duration {
	return min(max(left/4, 5*time.Second), left/2, 15*time.Minute)
}

// evict stops and destroys the sandbox while its test may still be running. It reports to stderr,
// because the test's own log is lost if the process ends before the test does.
func (n *tenancy) evict(reason error) {
	n.cancel(reason)
	fmt.Fprintf(os.Stderr, "tftest: %s: closing its sandbox: %v\n", n.test, reason)
	if err := n.close(); err != nil {
		fmt.Fprintf(os.Stderr, "tftest: %s: %v\n", n.test, err)
	}
}

// closeInOrder closes the sandboxes that may use this one's objects, and then this one.
func (n *tenancy) closeInOrder() error {
	for _, later := range tenants.after(n) {
		if reason := context.Cause(n.ctx); reason != nil {
			later.cancel(reason)
			_ = later.close() // its own test reports that
		}
	}
	<-n.opened
	return n.runner.Close()
}

// end runs when the test is over.
func (n *tenancy) end(t testing.TB) {
	t.Helper()
	defer tenants.leave(n)
	if n.runner == nil {
		return
	}
	start := time.Now()
	evicted := context.Cause(n.ctx)
	if evicted != nil && !t.Failed() {
		t.Errorf("the sandbox was closed early: %v", evicted)
	}

	var err error
	failed := t.Failed() || panicking()
	if n.keep == keepFailed && !failed {
		err = n.runner.Destroy(context.Background())
	}
	if err = cmp.Or(err, n.close()); err != nil {
		t.Error(err)
	} else if _, gone := os.Stat(n.runner.Dir()); !errors.Is(gone, os.ErrNotExist) {
		t.Logf("kept the sandbox for the next run; to destroy it, run: tfrunner sweep %s", n.runner.ID())
	} else if n.log.sawDestroy() {
		t.Logf("destroyed (%v)", since(start))
	}
	if failed || err != nil {
		n.log.print(t)
	}
}

// panicking reports whether a panic is unwinding this goroutine. A test's cleanups run before that marks it failed.
func panicking() bool { return bytes.Contains(debug.Stack(), []byte("\npanic(")) }
