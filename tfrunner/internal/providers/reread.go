package providers

import (
	"context"
	"fmt"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// Reread returns the state of an object of the journal as its provider sees it now, or nil if it is missing.
// Like [Host.Delete], it uses the configuration that made the object, or else one with other credentials.
func (h *Host) Reread(ctx context.Context, o journal.Object) (state []byte, err error) {
	p := h.proxy(o.Provider)
	if p == nil {
		return nil, nil // it is not one of the real ones
	}
	exact, candidates := p.journal.Settings(o.Config)
	if exact != nil {
		candidates = []journal.Settings{exact}
	}
	for _, settings := range candidates {
		d := &directClient{proxy: p}
		defer d.conn.bind(nil)
		if err = d.read(ctx, o, settings); err == nil && !isNull(d.state) {
			now, err := p.snapshot(o.Type, d.state, nil, nil)
			return now.State, err
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the objects failed: %w", err)
	}
	return nil, nil
}
