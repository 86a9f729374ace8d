package tftest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/interrupt"
)

// tenants is global because signals are. It takes them only while there is a sandbox.
var tenants registry

// A registry lists the process's live sandboxes, the oldest first.
type registry struct {
	mu      sync.Mutex
	live    []*tenancy
	signals context.Context
	release func()
}

// join adds n, and returns the runners that it may depend on.
func (r *registry) join(n *tenancy) (earlier []*tfrunner.Runner, err error) {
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
		if other.encloses(n) && other.isOpen() {
			earlier = append(earlier, other.runner)
		}
	}
	r.live = append(r.live, n)
	return earlier, nil
}

// leave removes n. After a signal it never returns, so that no further test starts before the process exits.
func (r *registry) leave(n *tenancy) {
	r.mu.Lock()
	interrupted := r.signals.Err() != nil
	if !interrupted {
		r.live = slices.DeleteFunc(r.live, func(other *tenancy) bool { return other == n })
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

// after returns the sandboxes that may depend on n, the newest first.
func (r *registry) after(n *tenancy) []*tenancy {
	r.mu.Lock()
	defer r.mu.Unlock()
	later := slices.Clone(r.live[slices.Index(r.live, n)+1:])
	slices.Reverse(later)
	return slices.DeleteFunc(later, func(other *tenancy) bool { return !n.encloses(other) })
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

	var evictions sync.WaitGroup
	for _, n := range live {
		evictions.Go(func() { n.evict(signal) })
	}
	evictions.Wait()
	os.Exit(signal.ExitStatus())
}

// encloses reports whether other belongs to n's test or to one of its subtests.
func (n *tenancy) encloses(other *tenancy) bool { return strings.HasPrefix(other.test+"/", n.test+"/") }

func (n *tenancy) isOpen() bool {
	select {
	case <-n.opened:
		return n.runner != nil && n.ctx.Err() == nil
	default:
		return false
	}
}
