package providers

import (
	"context"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
)

// Limits say what the sender of a call may not ask of a real provider. They are plain data.
type Limits struct {
	// Types gives, for each type of resource that may not be created and of action that may not be invoked, the reason.
	Types map[string]string
	// Imports is why nothing may be imported, or "".
	Imports string
	// Closed lists the providers that may not even be configured.
	Closed []string
}

// A Refusal is a call that [Limits] kept from a provider.
type Refusal struct {
	Text   string
	Closed bool // it was for one of [Limits.Closed]
}

// heedLimits refuses what the connection's limits forbid. A mock never gets this far.
func (p *proxy) heedLimits(ctx context.Context, c call, next handler) (wire.Message, error) {
	limits, name := p.limits, c.request.Text(typeField)
	if c.conn.session != nil {
		limits = c.conn.session.terms.Limits
	}
	refuse := func(what, why string) wire.Message {
		text := strings.TrimSuffix(what+": "+why, ": ")
		if c.inSuite() { // whose caller gives the reason, once
			c.conn.session.noteRefusal(Refusal{Text: text, Closed: c.method == wire.Configure})
			text = what
		}
		return wire.Failure("Refused", text)
	}
	switch {
	case c.method == wire.Configure && slices.Contains(limits.Closed, p.address):
		return wire.Message{}.With(c.method.Diagnostics(), refuse("cannot use the real provider "+p.address, "")), nil
	case guard.IsStateOnly(p.address):
	case c.method == wire.ImportState && limits.Imports != "":
		return wire.Message{}.With(c.method.Diagnostics(), refuse("cannot import a real "+name, limits.Imports)), nil
	case limits.Types[name] == "":
	case c.creates():
		return wire.Message{}.With(applyNewState, null).With(applyDiagnostics, refuse("cannot create a real "+name, limits.Types[name])), nil
	case c.method == wire.InvokeAction:
		const completed, diagnostics = 2, 1
		return wire.Message{}.With(completed, wire.Message{}.With(diagnostics, refuse("cannot invoke the action "+name, limits.Types[name]))), nil
	}
	return next(ctx, c)
}
