package providers

import (
	"context"
	"errors"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/look"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/retention"
)

// deleted is the answer to a delete that has succeeded.
var deleted = wire.Message{}.With(applyNewState, null)

// recordDelete lets a delete through only to the sandbox's own object, and records it only if the object is gone.
func (p *proxy) recordDelete(ctx context.Context, c call, next handler, o journal.Object) (wire.Message, error) {
	if o.Before == journal.Present { // Terraform may forget it
		p.journal.Lost(o.Seq, journal.Gone)
		return deleted, nil
	}
	c.conn.deleted.Store(o.Seq, true)
	if !p.reaches(ctx, c, next, o) {
		// If the credentials that made it have expired, those that the same provider block has now must do.
		switch err := p.deleteWhereMade(ctx, o); {
		case err == nil:
			return deleted, nil
		case !errors.Is(err, errUnreachable) || !p.isRenewal(c, o):
			return refuseChange(c, "Not deleted", "It was made under other provider settings, and under those: "+err.Error()), nil
		}
	}
	prior, err := p.snapshot(o.Type, c.request.Get(applyPrior), nil, nil)
	if err != nil {
		return nil, err
	}
	tearingDown := p.journal.tearingDown.Load()
	retained := retention.Lift(prior.State) != nil // so the provider will only pretend to delete it
	if tearingDown && !p.mayBeOlder(o) {
		c.request, retained = p.withPrior(c.request, retention.Lift), false
	}
	var response wire.Message
	if tearingDown && p.isSurelyOurs(o) {
		response, err = p.deleteProtected(ctx, c, next, o, prior.State)
	} else {
		response, err = next(ctx, c)
	}
	if err == nil && !retained && response.Err(applyDiagnostics) == nil && isNull(response.Get(applyNewState)) && !p.wasSpared(ctx, c, o) {
		p.journal.Lost(o.Seq, journal.Gone)
	}
	return response, err
}

// mayBeOlder reports whether the look before an object's create failed, and not merely because it guessed the wrong id.
func (p *proxy) mayBeOlder(o journal.Object) bool {
	if o.Before != journal.Unclear {
		return false
	}
	t, err := p.namer().Target(o.Type, o.State)
	return err != nil || t.Guess() == "" || t.Guess() == o.ID
}

// wasSpared looks again after a delete that one of the object's arguments may have turned into nothing.
// What hangs from another of the sandbox's objects goes with that one.
func (p *proxy) wasSpared(ctx context.Context, c call, o journal.Object) bool {
	if look.Skips(o.Type) || o.Before == journal.Child {
		return false
	}
	t, err := p.namer().Target(o.Type, o.State)
	if err != nil {
		return false
	}
	on, off := t.Switches()
	return len(on)+len(off) > 0 && p.looker(c).Remains(ctx, t, o.Private, o.Identity, o.Before == journal.Absent)
}
