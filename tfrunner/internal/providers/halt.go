package providers

import (
	"context"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A halt is the order to create nothing more. The zero value is not in force.
type halt struct {
	mu     sync.Mutex
	given  context.Context // ends when the order is given
	cancel context.CancelFunc
}

func (h *halt) current() (context.Context, context.CancelFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.given == nil {
		h.given, h.cancel = context.WithCancel(context.Background())
	}
	return h.given, h.cancel
}

// HaltCreates refuses every create from now on, and stops those in flight once they have had their time.
// An interrupted test command would otherwise finish its run block, however much that makes. This way the run fails,
// and the engine goes on to destroy in its own order.
func (h *Host) HaltCreates() {
	if j := h.options.Journal; j != nil {
		_, give := j.halt.current()
		give()
	}
}

// ResumeCreates ends the effect of HaltCreates. No command may be running.
func (h *Host) ResumeCreates() {
	if j := h.options.Journal; j != nil {
		j.halt.mu.Lock()
		defer j.halt.mu.Unlock()
		j.halt.given = nil
	}
}

// heedHalt carries out [Host.HaltCreates].
func (p *proxy) heedHalt(ctx context.Context, c call, next handler) (wire.Message, error) {
	m := c.bound
	if m == nil || c.method != wire.ApplyChange || !isNull(c.request.Get(applyPrior)) {
		return next(ctx, c)
	}
	halted, _ := p.journal.halt.current()
	if halted.Err() != nil {
		return refuseChange(c, "Create refused", "The test was interrupted."), nil
	}
	finished := make(chan struct{})
	defer close(finished)
	defer context.AfterFunc(halted, func() {
		select {
		case <-finished:
		case <-time.After(p.journal.Patience()):
			p.tellToStop(m)
		}
	})()
	return next(ctx, c)
}
