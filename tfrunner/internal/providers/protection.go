package providers

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/retention"
)

// Fields of the messages that plan a change.
const (
	planPrior, planProposed, planConfig, planPrivate, planIdentity = 2, 3, 4, 5, 8
	planPlanned, planReplace, planNewPrivate                       = 1, 2, 3
)

// holdsOlder matches the types whose forced delete also takes what they did not make: a key's older versions, or a group's connections.
var holdsOlder = regexp.MustCompile(`^aws_(s3_(bucket_object|object|object_copy)|dx_lag)$`)

// isSurelyOurs reports whether an object is new with all that it holds: a look found its name free, or its create gave it its id.
func (p *proxy) isSurelyOurs(o journal.Object) bool {
	if holdsOlder.MatchString(o.Type) {
		return o.Before == journal.Child
	}
	return o.IsNew() || !p.mayBeOlder(o) && slices.Contains(o.Minted, o.ID)
}

// deleteProtected passes on a teardown's delete of the sandbox's own object. If the API refuses,
// it turns off the object's protection, and tries again with all that the object holds.
func (p *proxy) deleteProtected(ctx context.Context, c call, next handler, o journal.Object, state []byte) (wire.Message, error) {
	c.request = p.withPrior(c.request, retention.SkipSnapshot)
	response, err := next(ctx, c)
	if err != nil || response.Err(applyDiagnostics) == nil {
		return response, err
	}
	unprotected := retention.Unprotect(state)
	if unprotected == nil && retention.Force(state) == nil {
		return response, nil
	}
	if unprotected != nil {
		if err := p.update(ctx, c, next, o, state, unprotected); err != nil {
			return response.With(applyDiagnostics, wire.Failure("Protection not turned off", err.Error())), nil //nolint:nilerr // Terraform gets it as a diagnostic
		}
	}
	c.request = p.withPrior(p.withPrior(c.request, retention.Unprotect), retention.Force)
	return next(ctx, c)
}

// withPrior returns a request to delete, with its state put through change, which returns nil to leave it.
func (p *proxy) withPrior(request wire.Message, change func(state []byte) []byte) wire.Message {
	prior, _ := p.snapshot(request.Text(typeField), request.Get(applyPrior), nil, nil) // the journal has found the object by it
	changed := change(prior.State)
	if changed == nil {
		return request
	}
	object, _ := p.types.Resources.Get(prior.Type)
	return request.Without(applyPrior).With(applyPrior, encodeState(object, changed))
}

func encodeState(object *schema.Object, state []byte) wire.Message {
	v, _ := object.Salvage(state)  // it is a snapshot's
	encoded, _ := object.Encode(v) // which has the type
	return encoded
}

// update changes an object in place, as Terraform would if its configuration were the new state.
func (p *proxy) update(ctx context.Context, c call, next handler, o journal.Object, from, to []byte) error {
	object, _ := p.types.Resources.Get(o.Type) // as its snapshot did
	wanted, _ := object.Salvage(to)
	config, err := object.Encode(object.Rewrite(wanted, func(f *schema.Field, v cty.Value) cty.Value {
		if f.Computed && !f.Optional {
			return f.Absent()
		}
		return v
	}))
	if err != nil {
		return err
	}
	ask := func(method wire.Method, request wire.Message) (wire.Message, error) {
		response, err := next(ctx, c.with(method, request.With(typeField, []byte(o.Type))))
		return response, errors.Join(err, response.Err(method.Diagnostics()))
	}
	prior := encodeState(object, from)
	plan, err := ask(wire.PlanChange, wire.Message{}.With(planPrior, prior).With(planProposed, encodeState(object, to)).With(planConfig, config).
		With(planPrivate, o.Private).WithAny(planIdentity, o.Identity))
	switch {
	case err != nil:
		return fmt.Errorf("plan the update: %w", err)
	case plan.Get(planReplace) != nil:
		return errors.New("its provider would replace the object for that")
	}
	_, err = ask(wire.ApplyChange, wire.Message{}.With(applyPrior, prior).With(applyPlanned, plan.Get(planPlanned)).With(applyConfig, config).
		With(applyPrivate, plan.Get(planNewPrivate)).WithAny(applyIdentity, o.Identity))
	return err
}
