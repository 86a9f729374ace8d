package providers

import (
	"context"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// answerMocked lets nothing but validation and functions reach the real provider.
func (p *proxy) answerMocked(ctx context.Context, c call, next handler) (wire.Message, error) {
	switch {
	case c.method == wire.Stop, c.method.IgnoresConfiguration():
		return next(ctx, c)
	case c.method == wire.Configure:
		c.conn.settings.Store(p.mock.Configure(c.request))
		return nil, nil
	}
	if delegated, ok := p.mock.Delegate(c.method, c.request); ok {
		c.request = delegated
		return next(ctx, c)
	}
	settings, _ := c.conn.settings.Load().(mock.Settings)
	return p.mock.Answer(c.method, c.request, settings)
}
