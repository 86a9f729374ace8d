package providers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

var errUnseen = errors.New("it was made under a provider configuration that is no longer known, and no other finds it; " +
	"sweep with the variables and credentials that it had")

// TearDown makes deletes ignore skip_destroy and its kin, until the result is called.
func (h *Host) TearDown() (done func()) {
	h.options.Journal.tearingDown.Store(true)
	return func() {
		h.options.Journal.tearingDown.Store(false)
		h.options.Journal.survivors.forget()
	}
}

// Delete deletes an object of the journal through its provider, without Terraform, unless it is gone already.
// It uses the configuration that made the object, or else one with other credentials that finds it.
func (h *Host) Delete(ctx context.Context, o journal.Object) error {
	p := h.proxy(o.Provider)
	if p == nil {
		return fmt.Errorf("its provider %s is not running", o.Provider)
	}
	exact, others := p.journal.Settings(o.Config)
	err := errUnseen
	if exact != nil {
		d := &directClient{proxy: p}
		defer d.conn.bind(nil)
		if err = d.read(ctx, o, exact); err == nil {
			return d.delete(ctx)
		}
		if d.state != nil && d.delete(ctx) == nil { // a provider may be able to delete what it cannot read
			return nil
		}
	}
	for _, settings := range others {
		d := &directClient{proxy: p}
		defer d.conn.bind(nil)
		if d.read(ctx, o, settings) == nil && !isNull(d.state) {
			return d.delete(ctx)
		}
	}
	return err
}

// Finds reports whether the configuration that the journal has for an object finds it.
func (h *Host) Finds(ctx context.Context, o journal.Object) bool {
	d := &directClient{proxy: h.proxy(o.Provider)}
	defer d.conn.bind(nil)
	exact, _ := h.options.Journal.Settings(o.Config)
	return d.proxy != nil && exact != nil && d.read(ctx, o, exact) == nil && !isNull(d.state)
}

// A directClient makes the calls that Terraform would to read and delete one object.
// They pass through the whole chain, so the journal learns from them.
type directClient struct {
	*proxy
	conn connection

	about                    wire.Message // starts each request
	state, private, identity wire.Message
}

func (d *directClient) ask(ctx context.Context, method wire.Method, request wire.Message, diagnostics protowire.Number) (wire.Message, error) {
	response, err := d.answer(ctx, d.conn.newCall(method, request, nil))
	if err == nil {
		err = response.Err(diagnostics)
	}
	return response, err
}

// read configures the provider, and brings the object's state up to date. That is null if the object is missing.
func (d *directClient) read(ctx context.Context, o journal.Object, settings journal.Settings) error {
	text, _ := json.Marshal(settings) // each value is valid JSON
	config, err := encodeJSON(d.types.Config, text)
	if err == nil {
		request := wire.Message{}.With(configureVersion, []byte(d.journal.EngineVersion)).With(configureConfig, config)
		_, err = d.ask(ctx, wire.Configure, request, wire.Configure.Diagnostics())
	}
	if err != nil {
		return fmt.Errorf("configure its provider: %w", err)
	}

	d.about = wire.Message{}.With(typeField, []byte(o.Type))
	raw := wire.Message{}.With(rawStateJSON, o.State)
	upgraded, err := d.ask(ctx, wire.UpgradeState, d.about.WithInt(upgradeVersion, o.Version).With(upgradeRawState, raw), upgradeDiagnostics)
	if err != nil {
		return err
	}
	d.state, d.private, d.identity = upgraded.Get(upgradeNewState), o.Private, o.Identity

	request := d.about.With(readState, d.state).With(readPrivate, d.private).WithAny(readIdentity, d.identity)
	read, err := d.ask(ctx, wire.ReadResource, request, readDiagnostics)
	if err == nil {
		d.state, d.private, d.identity = read.Get(readNewState), read.Get(readNewPrivate), read.Get(readNewIdentity)
	}
	return err
}

func (d *directClient) delete(ctx context.Context) error {
	if isNull(d.state) {
		return nil
	}
	request := d.about.With(applyPrior, d.state).With(applyPlanned, null).With(applyConfig, null).With(applyPrivate, d.private)
	_, err := d.ask(ctx, wire.ApplyChange, request.WithAny(applyIdentity, d.identity), applyDiagnostics)
	return err
}
