package providers

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A pool holds the instances of one provider: one for each configuration in use, and at most one
// spare, which answers calls that need no configuration until it is given the next new one.
type pool struct {
	start func(context.Context) (*instance, error)
	reuse bool // a member may be configured again, for another command
	once  bool // there is no other command

	ctx    context.Context // ends on close
	cancel context.CancelFunc
	work   sync.WaitGroup // instances that are starting or stopping

	mu      sync.Mutex
	members []*member
	round   int // counts Terraform's commands
}

// A member is an instance in a pool, from the moment that it is first wanted.
type member struct {
	ready chan struct{} // closed once instance or err is set
	*instance
	err error

	spent    atomic.Bool  // it was interrupted or lost, and is given no new connection
	stopped  atomic.Bool  // it was told to stop
	users    atomic.Int64 // the connections that are bound to it
	applying atomic.Int64 // its changes in flight

	// Guarded by the pool's lock.
	request    wire.Message                 // with which it was last configured
	round      int                          // in which that was
	configured func() (wire.Message, error) // gives the answer; nil for the spare
}

func newPool(start func(context.Context) (*instance, error)) *pool {
	p := &pool{start: start}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// find returns a usable member that passes the test, or nil. The caller holds the lock.
func (p *pool) find(test func(*member) bool) *member {
	for _, m := range p.members {
		if m.usable() && test(m) {
			return m
		}
	}
	return nil
}

// spareLocked returns the member that has never been configured, and starts one if need be.
func (p *pool) spareLocked() *member {
	if m := p.find(func(m *member) bool { return m.configured == nil }); m != nil {
		return m
	}
	m := &member{ready: make(chan struct{})}
	if m.err = p.ctx.Err(); m.err != nil {
		close(m.ready)
		return m
	}
	p.members = append(p.members, m)
	p.work.Go(func() {
		defer close(m.ready)
		m.instance, m.err = p.start(p.ctx)
	})
	return m
}

func (p *pool) spare() *member {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spareLocked()
}

// any returns a member for a call whose answer no configuration can change.
func (p *pool) any() *member {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.find(func(*member) bool { return true }); m != nil {
		return m
	}
	return p.spareLocked()
}

// bind returns the member for a Configure request, and a function that gives its answer. One that is reused is
// configured anew for each command, so that it reads credentials and files as often as a new process would.
func (p *pool) bind(ctx context.Context, request wire.Message) (*member, func() (wire.Message, error)) {
	config := request.Get(configureConfig) // the rest of the request differs between planning and applying
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.find(func(m *member) bool {
		return m.configured != nil && (p.reuse || m.round == p.round) && bytes.Equal(m.request.Get(configureConfig), config)
	})
	if m == nil {
		m = p.spareLocked()
	}
	if !p.reuse && !p.once {
		defer p.spareLocked() // so that the next command does not wait for a process to start
	}
	if m.configured == nil || m.round != p.round && m.users.Load() == 0 || !bytes.Equal(m.request, request) {
		m.request = request
		m.configured = sync.OnceValues(func() (wire.Message, error) {
			response, err := m.call(ctx, wire.Configure, request)
			if err != nil || response.Err(wire.Configure.Diagnostics()) != nil {
				m.spent.Store(true) // some providers try only once
			}
			return response, err
		})
	}
	m.round = p.round
	m.users.Add(1)
	return m, m.configured
}

// nextRound notes that a command has ended.
func (p *pool) nextRound() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.round++
}

func (p *pool) thisRound() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.round
}

// prune stops, between commands, the members that are unusable or whose configuration has gone out of use.
func (p *pool) prune() {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest := p.round
	if p.reuse {
		latest = 0
		for _, m := range p.members {
			latest = max(latest, m.round)
		}
	}
	p.dropLocked(func(m *member) bool {
		inUse := m.users.Load()+m.applying.Load() > 0 // by a command that runs beside the next one
		return !inUse && (!m.usable() || m.configured != nil && m.round < latest)
	})
}

// dropBusy stops the members that have changes in flight.
func (p *pool) dropBusy() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropLocked(func(m *member) bool { return m.applying.Load() > 0 })
}

func (p *pool) dropLocked(test func(*member) bool) {
	p.members = slices.DeleteFunc(p.members, func(m *member) bool {
		if !test(m) {
			return false
		}
		p.work.Go(func() {
			if <-m.ready; m.err == nil {
				m.stop()
			}
		})
		return true
	})
}

// close stops every member, and waits until they are gone.
func (p *pool) close() {
	p.mu.Lock()
	p.cancel()
	p.dropLocked(func(*member) bool { return true })
	p.mu.Unlock()
	p.work.Wait()
}

func (m *member) usable() bool {
	if closed(m.ready) && (m.err != nil || closed(m.ended)) {
		return false
	}
	return !m.spent.Load()
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// wait returns once the member has started.
func (m *member) wait(ctx context.Context) error {
	select {
	case <-m.ready:
		return m.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// crashNotice is the longest wait, after a connection breaks, for the process's last output.
const crashNotice = 5 * time.Second

// forward makes a call once the member has started, and hands each response to send.
func (m *member) forward(ctx context.Context, method wire.Method, request wire.Message, send func(wire.Message) error) error {
	if err := m.wait(ctx); err != nil {
		return err
	}
	err := m.stream(ctx, method, request, send)
	lost := status.Code(err) == codes.Unavailable
	if lost || method == wire.Stop || err != nil && ctx.Err() != nil {
		m.spent.Store(true)
	}
	if lost && m.ended != nil {
		select {
		case <-m.ended:
		case <-ctx.Done():
		case <-time.After(crashNotice):
		}
	}
	return err
}

// call makes a call that has one response.
func (m *member) call(ctx context.Context, method wire.Method, request wire.Message) (response wire.Message, err error) {
	err = m.forward(ctx, method, request, func(r wire.Message) error {
		response = r
		return nil
	})
	return response, err
}
