package tftest

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/interrupt"
)

// bindings is global because signals are. It takes them only while there is a sandbox.
var bindings registry

// A registry lists the process's live sandboxes, the oldest first.
type registry struct {
	mu      sync.Mutex
	live    []*binding
	signals context.Context
	release func()
}

// join adds b, and returns the runners that it may depend on.
func (r *registry) join(b *binding) (earlier []*tfrunner.Runner, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.signals == nil {
		signals, release := interrupt.Context(context.Background())
		r.signals, r.release = signals, release
		context.AfterFunc(signals, func() { r.shutDown(context.Cause(signals)) })
	}
	if err := context.Cause(r.signals); err != nil {
		return nil, err
	}
	for _, other := range r.live {
		if other.encloses(b) && other.isOpen() {
			earlier = append(earlier, other.runner)
		}
	}
	r.live = append(r.live, b)
	return earlier, nil
}

// leave removes b. After a signal it never returns, so that no further test starts before the process exits.
func (r *registry) leave(b *binding) {
	r.mu.Lock()
	interrupted := r.signals.Err() != nil
	if !interrupted {
		r.live = slices.DeleteFunc(r.live, func(other *binding) bool { return other == b })
	}
	if len(r.live) == 0 {
		r.release()
		r.signals = nil
	}
	r.mu.Unlock()
	if interrupted {
		select {}
	}
}

// after returns the sandboxes that may depend on b, the newest first.
func (r *registry) after(b *binding) []*binding {
	r.mu.Lock()
	defer r.mu.Unlock()
	later := slices.Clone(r.live[slices.Index(r.live, b)+1:])
	slices.Reverse(later)
	return slices.DeleteFunc(later, func(other *binding) bool { return !b.encloses(other) })
}

// shutDown destroys every sandbox and ends the process, if the cause is a signal.
func (r *registry) shutDown(cause error) {
	signal, ok := errors.AsType[interrupt.Error](cause)
	if !ok {
		return
	}
	r.mu.Lock()
	live := slices.Clone(r.live)
	r.mu.Unlock()

	var aborts sync.WaitGroup
	for _, b := range live {
		aborts.Go(func() { b.abort(signal) })
	}
	aborts.Wait()
	os.Exit(signal.ExitStatus())
}

// encloses reports whether other belongs to b's test or to one of its subtests.
func (b *binding) encloses(other *binding) bool { return slices.Contains(other.within, b.test) }

func (b *binding) isOpen() bool {
	select {
	case <-b.opened:
		return b.runner != nil && b.ctx.Err() == nil
	default:
		return false
	}
}
