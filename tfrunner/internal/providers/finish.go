package providers

import (
	"context"
	"errors"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

const finishPoll = 5 * time.Millisecond

// finishChanges lets the changes in flight finish when Terraform is interrupted or dies, so that their
// answers reach the journal. A provider that is stopped in the middle of a create may never tell the object's id.
func (p *proxy) finishChanges(ctx context.Context, c call, next handler) (wire.Message, error) {
	m := c.bound
	switch {
	case m == nil && c.method == wire.ApplyChange: // Terraform died as it asked
		return nil, errors.New("the provider is not configured")
	case m == nil:
	case c.method == wire.Stop:
		go p.stopWhenIdle(m)
		return nil, nil
	case c.method == wire.ApplyChange:
		m.applying.Add(1)
		p.changes.Add(1)
		defer p.changes.Add(-1)
		defer m.applying.Add(-1)
		if err := ctx.Err(); err != nil { // Drain may have returned already
			return nil, err
		}
		defer context.AfterFunc(ctx, func() { p.stopWhenIdle(m) })()
		return next(context.WithoutCancel(ctx), c)
	}
	return next(ctx, c)
}

// stopWhenIdle tells a provider to stop once it has no change in flight, or has had its time.
func (p *proxy) stopWhenIdle(m *member) {
	m.spent.Store(true)
	for start := time.Now(); m.applying.Load() > 0 && time.Since(start) < p.journal.Patience(); {
		time.Sleep(finishPoll)
	}
	p.tellToStop(m)
}

func (p *proxy) tellToStop(m *member) {
	if m.stopped.Swap(true) {
		return
	}
	if limit := p.journal.StopLimit; limit > 0 { // Helm, for one, goes on waiting for a release
		time.AfterFunc(limit, func() {
			p.pool.mu.Lock()
			defer p.pool.mu.Unlock()
			p.pool.dropLocked(func(other *member) bool { return other == m && m.applying.Load() > 0 })
		})
	}
	_, _ = m.call(p.pool.ctx, wire.Stop, nil) // one that does not answer is killed in the end
}

// Drain waits until every change in flight is in the journal. When ctx ends, it kills the providers that are still at work.
func (h *Host) Drain(ctx context.Context) {
	for _, p := range h.proxies {
		for p.changes.Load() > 0 {
			if ctx.Err() != nil {
				p.pool.dropBusy()
			}
			time.Sleep(finishPoll)
		}
	}
}
