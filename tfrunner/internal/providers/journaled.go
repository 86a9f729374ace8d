package providers

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/retention"
)

// Fields of the messages about one object. Each starts with its type.
const (
	typeField = 1

	configureVersion, configureConfig = 1, 2

	readState, readPrivate, readIdentity                                         = 2, 3, 6
	readNewState, readDiagnostics, readNewPrivate, readDeferred, readNewIdentity = 1, 2, 3, 4, 5

	applyPrior, applyPlanned, applyConfig, applyPrivate, applyIdentity = 2, 3, 4, 5, 7
	applyNewState, applyNewPrivate, applyDiagnostics, applyNewIdentity = 1, 2, 3, 5

	upgradeVersion, upgradeRawState     = 2, 3
	upgradeNewState, upgradeDiagnostics = 1, 2

	moveSourceProvider, moveSourceType, moveRawState, moveTargetType = 1, 2, 4, 5
	moveNewState                                                     = 1

	rawStateJSON = 1
)

// keepJournal records what the provider says of each object, before Terraform hears it.
func (p *proxy) keepJournal(ctx context.Context, c call, next handler) (wire.Message, error) {
	switch c.method {
	case wire.Configure:
		settings, err := p.settings(c.request.Get(configureConfig))
		if err != nil {
			return nil, err
		}
		c.conn.config.Store(new(p.journal.Configure(p.address, settings, func(name string) bool {
			return !p.types.Config.Fields[name].Sensitive && p.journal.IsPublic(settings[name])
		})))
	case wire.ApplyChange:
		return p.recordApply(ctx, c, next)
	case wire.ReadResource:
		return p.recordRead(ctx, c, next)
	case wire.UpgradeState:
		name := c.request.Text(typeField)
		before := journal.Snapshot{Provider: p.address, Type: name, State: json.RawMessage(c.request.Get(upgradeRawState).Get(rawStateJSON))}
		return p.recordRewrite(ctx, c, next, before, name, upgradeNewState)
	case wire.MoveState:
		r := c.request
		before := journal.Snapshot{Provider: r.Text(moveSourceProvider), Type: r.Text(moveSourceType), State: json.RawMessage(r.Get(moveRawState).Get(rawStateJSON))}
		return p.recordRewrite(ctx, c, next, before, r.Text(moveTargetType), moveNewState)
	}
	return next(ctx, c)
}

// settings returns the arguments that a provider block sets. A newer provider's further arguments leave them the same.
func (p *proxy) settings(config wire.Message) (journal.Settings, error) {
	v, err := p.types.Config.Decode(config)
	settings := journal.Settings{}
	if err != nil || v.IsNull() {
		return settings, err
	}
	for name, f := range p.types.Config.Fields {
		if value := cty.UnknownAsNull(v.GetAttr(name)); !value.IsNull() && !value.RawEquals(f.Absent()) {
			if settings[name], err = ctyjson.Marshal(value, f.Type); err != nil {
				return nil, err
			}
		}
	}
	return settings, nil
}

// snapshot decodes a state. Its State is nil for an object that does not exist.
func (p *proxy) snapshot(typeName string, state, private, identity wire.Message) (journal.Snapshot, error) {
	s := journal.Snapshot{Provider: p.address, Type: typeName, Private: private, Identity: identity}
	o, err := p.types.Resources.Get(typeName)
	if err != nil || isNull(state) {
		return s, err
	}
	v, err := o.Decode(state)
	if err == nil {
		s.Version = o.Version
		s.State, err = ctyjson.Marshal(cty.UnknownAsNull(v), o.Type)
	}
	return s, err
}

// null is a value that is null, in MessagePack.
var null = wire.Message{}.With(1, []byte{0xc0})

func isNull(value wire.Message) bool { return len(value) == 0 || bytes.Equal(value, null) }

// find returns the journal's object for the state in a request.
func (p *proxy) find(c call, state protowire.Number) (journal.Object, bool) {
	name := c.request.Text(typeField)
	if !p.journal.Tracks(name) {
		return journal.Object{}, false
	}
	s, err := p.snapshot(name, c.request.Get(state), nil, nil)
	if err != nil { // the provider will refuse it too
		return journal.Object{}, false
	}
	return p.journal.Find(s, c.conn.digest())
}

func (p *proxy) recordRewrite(ctx context.Context, c call, next handler, before journal.Snapshot, newType string, newState protowire.Number) (wire.Message, error) {
	response, err := next(ctx, c)
	if err == nil && p.journal.Tracks(before.Type) {
		if after, err := p.snapshot(newType, response.Get(newState), nil, nil); err == nil && after.State != nil {
			p.journal.Rewritten(before, after)
		}
	}
	return response, err
}

func (p *proxy) recordRead(ctx context.Context, c call, next handler) (wire.Message, error) {
	response, err := next(ctx, c)
	if err != nil || response.Err(readDiagnostics) != nil || response.Get(readDeferred) != nil {
		return response, err
	}
	o, ours := p.find(c, readState)
	if !ours {
		return response, nil
	}
	now, err := p.snapshot(c.request.Text(typeField), response.Get(readNewState), response.Get(readNewPrivate), response.Get(readNewIdentity))
	switch {
	case err != nil:
	case now.State == nil:
		p.journal.Lost(o.Seq, journal.Missing, c.conn.digest())
	default:
		p.journal.Found(o.Seq, now, c.conn.digest())
	}
	return response, err
}

func (p *proxy) recordApply(ctx context.Context, c call, next handler) (wire.Message, error) {
	if isNull(c.request.Get(applyPrior)) {
		return p.recordCreate(ctx, c, next)
	}
	o, ours := p.find(c, applyPrior)
	switch {
	case !ours:
		return next(ctx, c)
	case isNull(c.request.Get(applyPlanned)):
		return p.recordDelete(ctx, c, next, o)
	}
	response, err := next(ctx, c)
	if err != nil {
		return nil, err
	}
	now, err := p.applied(c, response)
	// A failed update gives back the old state, which does not show that this configuration can see the object.
	if err == nil && now.State != nil && (o.Config == c.conn.digest() || response.Err(applyDiagnostics) == nil) {
		p.journal.Found(o.Seq, now, c.conn.digest())
	}
	return response, err
}

func (p *proxy) applied(c call, response wire.Message) (journal.Snapshot, error) {
	return p.snapshot(c.request.Text(typeField), response.Get(applyNewState), response.Get(applyNewPrivate), response.Get(applyNewIdentity))
}

func (p *proxy) recordCreate(ctx context.Context, c call, next handler) (wire.Message, error) {
	planned, err := p.snapshot(c.request.Text(typeField), c.request.Get(applyPlanned), nil, nil)
	if err != nil {
		return nil, err
	}
	seq, err := p.journal.Begin(planned, c.conn.digest())
	if err != nil {
		return refuseChange(c, "Create refused", err.Error()), nil
	}
	p.journal.Sync()
	response, err := next(ctx, c)
	if err != nil {
		return nil, err
	}
	now, err := p.applied(c, response)
	switch {
	case err != nil:
	case now.State != nil:
		p.journal.Found(seq, now, c.conn.digest())
		p.journal.Sync()
	case !c.bound.stopped.Load(): // one that was told to stop may have given up on an object that exists
		p.journal.Lost(seq, journal.Gone, c.conn.digest())
	}
	return response, err
}

func (p *proxy) recordDelete(ctx context.Context, c call, next handler, o journal.Object) (wire.Message, error) {
	if o.Config != c.conn.digest() { // a delete succeeds where the object never was, so look first
		read := c.with(wire.ReadResource, wire.Message{}.With(typeField, c.request.Get(typeField)).With(readState, c.request.Get(applyPrior)).
			With(readPrivate, o.Private).WithAny(readIdentity, o.Identity))
		_, _ = p.recordRead(ctx, read, next) // if it fails, the delete proves nothing
	}
	var retained bool
	c.request, retained = p.liftRetention(c.request)
	response, err := next(ctx, c)
	if err == nil && !retained && response.Err(applyDiagnostics) == nil && isNull(response.Get(applyNewState)) {
		p.journal.Lost(o.Seq, journal.Gone, c.conn.digest())
	}
	return response, err
}

// liftRetention returns a request to delete an object, and reports whether the provider will only pretend to.
// During teardown it switches off the arguments that cause that.
func (p *proxy) liftRetention(request wire.Message) (_ wire.Message, retained bool) {
	prior, err := p.snapshot(request.Text(typeField), request.Get(applyPrior), nil, nil)
	lifted := retention.Lift(prior.State)
	if err != nil || lifted == nil || !p.journal.tearingDown.Load() {
		return request, lifted != nil
	}
	o, _ := p.types.Resources.Get(prior.Type) // as snapshot did
	state, err := encodeJSON(o, lifted)
	if err != nil {
		return request, true
	}
	return request.Edit(applyPrior, func(wire.Message) wire.Message { return state }), false
}

func encodeJSON(o *schema.Object, text []byte) (wire.Message, error) {
	v, err := o.Salvage(text)
	if err != nil {
		return nil, err
	}
	return o.Encode(v)
}
