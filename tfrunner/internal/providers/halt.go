package providers

import (
	"context"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// heedHalt refuses the creates of a test command that was interrupted, and stops those in flight once they have had their time.
// The command would otherwise finish its run block, however much that makes. This way the run fails,
// and the engine goes on to destroy in its own order.
func (p *proxy) heedHalt(ctx context.Context, c call, next handler) (wire.Message, error) {
	if c.bound == nil || !c.inSuite() || !c.creates() {
		return next(ctx, c)
	}
	command := c.conn.session.command
	if command.Err() != nil {
		return refuseChange(c, "Create refused", "The test was interrupted."), nil
	}
	finished := make(chan struct{})
	defer close(finished)
	defer context.AfterFunc(command, func() {
		select {
		case <-finished:
		case <-time.After(p.journal.Patience()):
			p.tellToStop(c.bound)
		}
	})()
	return next(ctx, c)
}
