package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/helm"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// readTimeout limits a read under settings that may lead to a server which is gone.
const readTimeout = 5 * time.Minute

var (
	errUnreachable = errors.New("it cannot be read")
	errUnseen      = fmt.Errorf("%w: the provider settings that made it are no longer known, and no others show that they reach it; "+
		"sweep with the variables and credentials that it had", errUnreachable)
)

// TearDown makes deletes ignore skip_destroy and its kin, until the result is called.
func (h *Host) TearDown() (done func()) {
	h.options.Journal.tearingDown.Store(true)
	return func() {
		h.options.Journal.tearingDown.Store(false)
		h.options.Journal.survivors.forget()
	}
}

// Delete deletes an object of the journal through its provider, without Terraform, unless it is missing.
// It uses the configuration that made the object. Another will do if it finds the object under the same unique name,
// or, with sameAccount, if it differs only in its credentials.
func (h *Host) Delete(ctx context.Context, o journal.Object, sameAccount bool) error {
	p := h.proxy(o.Provider)
	if p == nil {
		return fmt.Errorf("its provider %s is not running", o.Provider)
	}
	if o.Type == helm.LeftoversType {
		return p.inClusterOf(ctx, o, func(c helm.Cluster, l *helm.Leftovers) error { return c.Remove(ctx, l) })
	}
	err := p.deleteWhereMade(ctx, o)
	if !errors.Is(err, errUnreachable) {
		return err
	}
	_, others := p.journal.Settings(o.Config)
	for _, settings := range others {
		d := p.newDirectClient()
		defer d.close()
		if d.read(ctx, o, settings) != nil || isNull(d.state) {
			continue
		}
		if sameAccount && p.journal.SamePlace(o.Config)(d.conn.digest()) {
			p.journal.Found(o.Seq, o.Snapshot, d.conn.digest())
		}
		if o = p.journal.Get(o.Seq); o.Config == d.conn.digest() {
			return d.deleteWholly(ctx, o)
		}
	}
	return err
}

// deleteWhereMade deletes an object under the configuration that the journal has for it.
func (p *proxy) deleteWhereMade(ctx context.Context, o journal.Object) error {
	exact, _ := p.journal.Settings(o.Config)
	if exact == nil {
		return errUnseen
	}
	d := p.newDirectClient()
	defer d.close()
	err := d.read(ctx, o, exact)
	if err == nil {
		return d.deleteWholly(ctx, o)
	}
	if d.state != nil && d.delete(ctx, d.state) == nil { // a provider may be able to delete what it cannot read
		return d.insist(ctx, o)
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}

// A directClient makes the calls that Terraform would to read and delete one object.
// They pass through the whole chain, so the journal learns from them.
type directClient struct {
	*proxy
	conn connection

	about                    wire.Message // starts each request
	state, private, identity wire.Message
}

func (p *proxy) newDirectClient() *directClient {
	return &directClient{proxy: p, conn: connection{direct: true}}
}

func (d *directClient) close() { d.conn.bind(nil) }

func (d *directClient) ask(ctx context.Context, method wire.Method, request wire.Message) (wire.Message, error) {
	response, err := d.answer(ctx, d.conn.newCall(method, request, nil))
	return response, cmp.Or(err, response.Err(method.Diagnostics()))
}

func (d *directClient) configure(ctx context.Context, settings journal.Settings) error {
	text, _ := json.Marshal(settings) // each value is valid JSON
	config, err := d.types.Config.Salvage(text)
	if err == nil {
		err = d.configureWith(ctx, d.journal.EngineVersion, config)
	}
	if err != nil {
		return fmt.Errorf("configure its provider: %w", err)
	}
	return nil
}

func (d *directClient) configureWith(ctx context.Context, engineVersion string, config cty.Value) error {
	encoded, err := d.types.Config.Encode(config)
	if err == nil {
		_, err = d.ask(ctx, wire.Configure, wire.Message{}.With(configureVersion, []byte(engineVersion)).With(configureConfig, encoded))
	}
	return err
}

// read configures the provider, and brings the object's state up to date. That is null if the object is missing.
func (d *directClient) read(ctx context.Context, o journal.Object, settings journal.Settings) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if err := d.configure(ctx, settings); err != nil {
		return err
	}
	d.about = wire.Message{}.With(typeField, []byte(o.Type))
	raw := wire.Message{}.With(rawStateJSON, o.State)
	upgraded, err := d.ask(ctx, wire.UpgradeState, d.about.WithInt(upgradeVersion, o.Version).With(upgradeRawState, raw))
	if err != nil {
		return err
	}
	d.state, d.private, d.identity = upgraded.Get(upgradeNewState), o.Private, o.Identity

	request := d.about.With(readState, d.state).With(readPrivate, d.private).WithAny(readIdentity, d.identity)
	read, err := d.ask(ctx, wire.ReadResource, request)
	if err == nil {
		d.state, d.private, d.identity = read.Get(readNewState), read.Get(readNewPrivate), read.Get(readNewIdentity)
	}
	return err
}

func (d *directClient) delete(ctx context.Context, state wire.Message) error {
	request := d.about.With(applyPrior, state).With(applyPlanned, null).With(applyConfig, null).With(applyPrivate, d.private)
	_, err := d.ask(ctx, wire.ApplyChange, request.WithAny(applyIdentity, d.identity))
	return err
}

// deleteWholly deletes the object that was read, unless that is missing.
func (d *directClient) deleteWholly(ctx context.Context, o journal.Object) error {
	if isNull(d.state) {
		return nil
	}
	if err := d.delete(ctx, d.state); err != nil {
		return err
	}
	return d.insist(ctx, o)
}

// insist follows a delete that has succeeded. If a teardown finds the object still there, it tries again with each switch off in turn.
func (d *directClient) insist(ctx context.Context, o journal.Object) error {
	spared := func() bool { return d.journal.Get(o.Seq).Alive() }
	if !spared() || !d.journal.tearingDown.Load() {
		return nil
	}
	if d.mayBeOlder(o) {
		return errors.New("one of its arguments keeps it alive, and it may be older than the sandbox, since the look before its create failed; " +
			"delete it by hand if it is the sandbox's own, and else forget the sandbox")
	}
	object, _ := d.types.Resources.Get(o.Type) // as the read did
	state, err := object.Decode(d.state)
	t, unnamed := d.namer().Target(o.Type, d.journal.Get(o.Seq).State)
	if err := errors.Join(err, unnamed); err != nil {
		return err
	}
	on, off := t.Switches()
	for _, name := range on {
		values := state.AsValueMap()
		values[name] = cty.False
		if lifted, err := object.Encode(cty.ObjectVal(values)); err == nil && d.delete(ctx, lifted) == nil && !spared() {
			return nil
		}
	}
	return fmt.Errorf("its provider reported a delete, but still finds it; see whether one of these keeps it alive: %s", strings.Join(slices.Concat(off, on), ", "))
}
