package providers

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// Reread returns the state of an object of the journal as its provider sees it now, or nil if it is missing.
// It uses the configuration that made the object, or if that is not known, one with other credentials.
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
		d := p.newDirectClient()
		defer d.close()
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

// AskAgain asks about an object that is in doubt: one that a read has missed, or whose create was cut off.
// If the provider finds it, the journal has it alive again. The error tells that the provider could not say.
func (h *Host) AskAgain(ctx context.Context, o journal.Object) error {
	p := h.proxy(o.Provider)
	if p == nil {
		return errUnseen
	}
	d := p.newDirectClient()
	defer d.close()
	exact, others := p.journal.Settings(o.Config)
	err := errUnseen
	switch {
	case exact == nil:
	case o.Status == journal.Missing:
		err = d.read(ctx, o, exact)
	default:
		if err = d.configure(ctx, exact); err == nil {
			p.lookAfter(ctx, d.conn.newCall("", nil, nil), o, nil)
		}
	}
	for _, settings := range others { // with renewed credentials, it is enough that the object is still missing
		if err != nil && o.Status == journal.Missing && d.read(ctx, o, settings) == nil && p.journal.SamePlace(o.Config)(d.conn.digest()) &&
			(isNull(d.state) || p.journal.Get(o.Seq).Alive()) {
			return nil
		}
	}
	return errors.Join(err, ctx.Err())
}
