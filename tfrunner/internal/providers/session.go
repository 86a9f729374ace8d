package providers

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
)

// A Turn says when a session waits until no other has the turn. It then has the turn until it is closed.
type Turn int

// The times to wait.
const (
	Never       Turn = iota
	AtFirstCall      // of a real provider
	AtOnce
)

// Terms are those of a [Session]. They are plain data.
type Terms struct {
	Limits
	Turn  Turn
	Suite bool // the sender is the test command
}

// A Session is a way into a host for a sender whose plans tfrunner does not see: one test command, or another tool.
// It has sockets of its own, by which the proxies know its calls.
type Session struct {
	host      *Host
	terms     Terms
	command   context.Context // ends when the sender is interrupted
	listeners map[*proxy]net.Listener

	awaitTurn func() error
	giveUp    context.CancelFunc

	mu       sync.Mutex
	refusals []Refusal
}

// Open starts a session, which lasts until it or the host is closed. It stops waiting for its turn when ctx ends.
func (h *Host) Open(ctx context.Context, terms Terms) (*Session, error) {
	s := &Session{host: h, terms: terms, command: ctx, listeners: map[*proxy]net.Listener{}}
	ctx, s.giveUp = context.WithCancel(ctx)
	s.awaitTurn = sync.OnceValue(func() error {
		select {
		case h.turn <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	for _, p := range h.proxies {
		socket := filepath.Join(h.options.SocketDir, fmt.Sprint("s", h.sockets.Add(1)))
		listener, err := net.Listen("unix", socket)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.listeners[p] = listener
		p.sessions.Store(socket, s)
		go p.server.Serve(listener) //nolint:errcheck // it ends when either is closed
	}
	if terms.Turn == AtOnce {
		if err := s.awaitTurn(); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close ends the session, and returns what it was refused.
func (s *Session) Close() []Refusal {
	for _, listener := range s.listeners {
		listener.Close() // the proxy still knows the socket, so that a connection made just now has its limits
	}
	if s.giveUp(); s.awaitTurn() == nil {
		<-s.host.turn
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals
}

// socket returns the path at which the session reaches a proxy. A nil session stands for the host's own commands.
func (s *Session) socket(p *proxy) string {
	if s == nil {
		return p.listener.Addr().String()
	}
	return s.listeners[p].Addr().String()
}

func (s *Session) noteRefusal(r Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.refusals, r) {
		s.refusals = append(s.refusals, r)
	}
}

// takeTurn carries out [AtFirstCall]. Terraform configures a provider before any call that could reach an API.
func (p *proxy) takeTurn(ctx context.Context, c call, next handler) (wire.Message, error) {
	if s := c.conn.session; s != nil && s.terms.Turn == AtFirstCall && c.method == wire.Configure && !guard.IsStateOnly(p.address) && s.awaitTurn() != nil {
		return wire.Message{}.With(c.method.Diagnostics(), wire.Failure("Refused", "The test was interrupted.")), nil //nolint:nilerr // Terraform gets it as a diagnostic
	}
	return next(ctx, c)
}
