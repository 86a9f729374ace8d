package providers

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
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
		s := &setup{request: c.request, settings: settings, round: p.pool.thisRound()}
		s.digest = p.journal.Configure(p.address, settings, func(name string) bool {
			return !p.types.Config.Fields[name].Sensitive && p.journal.IsPublic(settings[name])
		})
		if c.conn.setup.Store(s); !c.conn.direct {
			p.lastUsed.Store(s.digest, s.round)
		}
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

// find returns the journal's object for a read or a change, which have its state in the same field.
func (p *proxy) find(c call) (journal.Object, bool) {
	name := c.request.Text(typeField)
	if !p.journal.Tracks(name) {
		return journal.Object{}, false
	}
	s, err := p.snapshot(name, c.request.Get(applyPrior), nil, nil)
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
	o, known := p.find(c)
	if !known || c.bound == nil {
		return response, nil
	}
	now, err := p.snapshot(c.request.Text(typeField), response.Get(readNewState), response.Get(readNewPrivate), response.Get(readNewIdentity))
	if err != nil {
		return nil, err
	}
	here := o.Config == c.conn.digest()
	if now.State == nil {
		if here || p.isRenewal(c, o) {
			p.journal.Lost(o.Seq, journal.Missing)
		}
		return response, nil
	}
	if here {
		p.journal.Found(o.Seq, now, o.Config)
		return response, nil
	}
	switch was, is := account.UniqueName(o.State), account.UniqueName(now.State); {
	case was == "" || is == "": // it may be a namesake, but Terraform will come back with this state
		p.journal.Rewritten(o.Snapshot, now)
	case was == is:
		p.journal.Found(o.Seq, now, c.conn.digest())
	case !p.journal.Frozen(): // a namesake, which Terraform must not take for the object
		return wire.Message{}.With(readNewState, null), nil
	}
	return response, nil
}

// isRenewal reports whether Terraform has come for an object with the provider block that made it, under new credentials.
func (p *proxy) isRenewal(c call, o journal.Object) bool {
	return !c.conn.direct && p.sameBlock(c)(o.Config)
}

// sameBlock returns a test of whether a configuration is that of a call, or what the call's was before its credentials were renewed.
// One that Terraform still uses is another provider block's, and may be for another account.
func (p *proxy) sameBlock(c call) func(digest string) bool {
	samePlace, round := p.journal.SamePlace(c.conn.digest()), c.conn.setup.Load().round
	return func(digest string) bool {
		lastUsed, _ := p.lastUsed.Load(digest)
		return digest == c.conn.digest() || samePlace(digest) && lastUsed != round
	}
}

// reaches reports whether a call's configuration is the one that made an object, or finds it under the same unique name.
func (p *proxy) reaches(ctx context.Context, c call, next handler, o journal.Object) bool {
	if o.Config != c.conn.digest() && account.UniqueName(o.State) != "" {
		read := c.with(wire.ReadResource, wire.Message{}.With(typeField, c.request.Get(typeField)).With(readState, c.request.Get(applyPrior)).
			With(readPrivate, o.Private).WithAny(readIdentity, o.Identity))
		_, _ = p.recordRead(ctx, read, next) // if it fails, nothing is shown
	}
	return p.journal.Get(o.Seq).Config == c.conn.digest()
}

func (p *proxy) recordApply(ctx context.Context, c call, next handler) (wire.Message, error) {
	if c.creates() {
		return p.recordCreate(ctx, c, next)
	}
	o, known := p.find(c)
	switch {
	case !known:
		return next(ctx, c)
	case c.deletes():
		return p.recordDelete(ctx, c, next, o)
	case !p.reaches(ctx, c, next, o) && (account.UniqueName(o.State) != "" || !p.isRenewal(c, o)):
		return refuseChange(c, "Update refused", "It was made under other provider settings, and nothing shows that these reach the same object "+
			"and not another of its name. Destroy it before you change the settings."), nil
	}
	response, err := next(ctx, c)
	if err != nil {
		return nil, err
	}
	now, err := p.applied(c, response)
	if err == nil && now.State != nil {
		p.journal.Found(o.Seq, now, p.journal.Get(o.Seq).Config)
	}
	return response, err
}

func (p *proxy) applied(c call, response wire.Message) (journal.Snapshot, error) {
	return p.snapshot(c.request.Text(typeField), response.Get(applyNewState), response.Get(applyNewPrivate), response.Get(applyNewIdentity))
}
