package providers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/helm"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/look"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// Reread returns the state of an object of the journal as its provider sees it now, or nil if it is missing.
func (h *Host) Reread(ctx context.Context, o journal.Object) (state []byte, err error) {
	p := h.proxy(o.Provider)
	if p == nil {
		return nil, nil // it is not one of the real ones
	}
	if o.Type == helm.LeftoversType {
		err = p.inClusterOf(ctx, o, func(c helm.Cluster, l *helm.Leftovers) error {
			reached, err := c.Reaches(ctx, l)
			if reached {
				state = o.State
			}
			return err
		})
		return state, err
	}
	for _, settings := range p.settingsFor(o) {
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

// settingsFor returns the configuration that made an object, or if that is not known, those with other credentials.
func (p *proxy) settingsFor(o journal.Object) []journal.Settings {
	exact, others := p.journal.Settings(o.Config)
	if exact != nil {
		return []journal.Settings{exact}
	}
	return others
}

// AccountOf returns the number of the AWS account that the configuration of an object now leads to, or "" if it does not tell.
// Other clouds have the account in each object's id, so they cannot be asked in the wrong one.
func (h *Host) AccountOf(ctx context.Context, o journal.Object) string {
	p := h.proxy(o.Provider)
	if p == nil || len(p.settingsFor(o)) != 1 {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, look.Limit)
	defer cancel()
	d := p.newDirectClient()
	defer d.close()
	if d.configure(ctx, p.settingsFor(o)[0]) != nil {
		return ""
	}
	caller, err := d.readData(ctx, "aws_caller_identity")
	if err != nil {
		return ""
	}
	return strings.Join(eval.Strings(caller.GetAttr("account_id")), "")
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
