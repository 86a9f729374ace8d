package providers

import (
	"context"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/look"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// A setup is how a connection was configured.
type setup struct {
	request  wire.Message
	settings journal.Settings
	digest   string   // the journal's name for them
	round    int      // of the pool
	facts    sync.Map // for its looks
}

// Scouts are processes of a provider for the reads under an id that is only a guess. Some providers
// panic on an id of the wrong form, which in the usual process would cut off every create in flight.
type scouts struct {
	*pool
	alone sync.RWMutex
}

// newScouts starts no process until one is needed.
func (p *proxy) newScouts(run program) *scouts {
	s := &scouts{pool: newPool(p.readied(func(ctx context.Context) (*instance, error) { return run.start(ctx, func(string) {}) }))}
	s.once = true
	return s
}

// call tries again, alone, after a crash that another call may have caused.
func (s *scouts) call(ctx context.Context, as *setup, method wire.Method, request wire.Message) (wire.Message, error) {
	s.mu.Lock()
	isNew := as.round > s.round
	s.round = max(s.round, as.round)
	s.mu.Unlock()
	if isNew {
		s.prune()
	}
	try := func(turn sync.Locker) (wire.Message, error) {
		turn.Lock()
		defer turn.Unlock()
		m, configured := s.bind(ctx, as.request)
		defer m.users.Add(-1)
		response, err := configured()
		if err == nil {
			err = response.Err(wire.Configure.Diagnostics())
		}
		if err != nil {
			return nil, err
		}
		return m.call(ctx, method, request)
	}
	response, err := try(s.alone.RLocker())
	if status.Code(err) == codes.Unavailable {
		return try(&s.alone)
	}
	return response, err
}

// namer returns a provider that can name targets, but not look for them.
func (p *proxy) namer() look.Provider { return look.Provider{Types: p.types} }

// looker returns the provider as a call's connection has configured it. Its calls pass by the chain, so the journal hears none.
func (p *proxy) looker(c call) look.Provider {
	l, setup := p.namer(), c.conn.setup.Load()
	l.Call, l.Try, l.Facts = c.bound.call, c.bound.call, &setup.facts
	if p.scouts != nil { // a served provider survives a panic
		l.Try = func(ctx context.Context, method wire.Method, request wire.Message) (wire.Message, error) {
			return p.scouts.call(ctx, setup, method, request)
		}
	}
	return l
}
