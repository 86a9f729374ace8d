package providers

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A call is one request from Terraform.
type call struct {
	conn    *connection
	bound   *member // the connection's when the call came, since a change goes on after its connection has ended
	method  wire.Method
	request wire.Message
	send    func(wire.Message) error // for each response of a stream but the last
}

// with returns another call on the same connection.
func (c call) with(method wire.Method, request wire.Message) call {
	c.method, c.request = method, request
	return c
}

func (c call) creates() bool {
	return c.method == wire.ApplyChange && isNull(c.request.Get(applyPrior))
}

func (c call) deletes() bool {
	return c.method == wire.ApplyChange && isNull(c.request.Get(applyPlanned))
}

// inSuite reports whether the sender is a test command.
func (c call) inSuite() bool { return c.conn.session != nil && c.conn.session.terms.Suite }

// refuseChange returns the answer to an ApplyChange call that fails, and leaves the object as it was.
func refuseChange(c call, summary, detail string) wire.Message {
	return wire.Message{}.With(applyNewState, c.request.Get(applyPrior)).With(applyDiagnostics, wire.Failure(summary, detail))
}

// A handler answers a call.
type handler func(ctx context.Context, c call) (wire.Message, error)

// A link is one step in a chain of handlers. It answers a call itself, or asks next.
type link func(ctx context.Context, c call, next handler) (wire.Message, error)

// chain returns the handler of Terraform's calls. Each passes through the links in order, until one answers.
func (p *proxy) chain() handler {
	links := []link{p.answerSchemas, p.learnSecrets}
	if p.mock != nil {
		links = append(links, p.answerMocked)
	}
	links = append(links, p.heedLimits, p.takeTurn, p.guardFiles, p.guardDataFiles, p.answerValidation)
	if p.journal != nil {
		links = append(links, p.heedHalt, p.finishChanges, p.heedSurvivors, p.keepJournal, p.followHelm, p.doubtHelm)
	}
	if p.sleepless && strings.HasSuffix(p.address, "/hashicorp/time") {
		links = append(links, p.skipSleep)
	}

	h := p.forward
	for _, step := range slices.Backward(links) {
		next := h
		h = func(ctx context.Context, c call) (wire.Message, error) { return step(ctx, c, next) }
	}
	return h
}

// answerSchemas answers from the cached description.
func (p *proxy) answerSchemas(ctx context.Context, c call, next handler) (wire.Message, error) {
	switch c.method {
	case wire.GetSchema:
		return p.described.Load().schema(), nil
	case wire.GetIdentitySchemas:
		return p.described.Load().identities(), nil
	}
	return next(ctx, c)
}

// answerValidation answers what Terraform validates before it configures the provider.
func (p *proxy) answerValidation(ctx context.Context, c call, next handler) (wire.Message, error) {
	if c.method.Validates() && c.bound == nil {
		return p.validator.validate(ctx, c.method, c.request)
	}
	return next(ctx, c)
}

// errNoResponse is the answer to a call whose stream of responses is empty.
var errNoResponse = errors.New("the provider gave no response")

// forward ends the chain: it passes the call to an instance of the provider.
func (p *proxy) forward(ctx context.Context, c call) (wire.Message, error) {
	m := c.bound
	switch {
	case c.method == wire.Configure:
		m, configured := p.pool.bind(ctx, c.request)
		c.conn.bind(m)
		return configured()
	case m != nil:
	case c.method == wire.Stop:
		return nil, nil
	case c.method.IgnoresConfiguration():
		m = p.pool.any()
	default:
		m = p.pool.spare()
	}

	var last *wire.Message
	err := m.forward(ctx, c.method, c.request, func(response wire.Message) (err error) {
		if last != nil {
			err = c.send(*last)
		}
		last = &response
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case last == nil:
		return nil, errNoResponse
	}
	return *last, nil
}
