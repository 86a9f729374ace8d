package providers

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

const (
	// retryPatience is how long a call may go on once the provider has been refused the network. Its answer is of no use by then.
	retryPatience = time.Second
	// callPatience is how long it may go on in any case.
	callPatience = 2 * time.Minute
	// maxFailures is how often one type may crash the provider or exhaust callPatience. It is then not asked again.
	maxFailures = 3
)

// networkError matches the error of a call that was refused, or that found no network.
var networkError = regexp.MustCompile(refusal + `|dial (tcp|udp)[^\n]*(unreachable|connection refused|no such host)`)

// offline is the real provider behind a mock.
type offline struct {
	base    *pool    // its one instance validates too, and is the first to be configured
	refuser *refuser // nil for a served provider

	// alone is held for reading by each call. One that may have been disturbed by another is made again with the whole lock.
	alone     sync.RWMutex
	lastCrash atomic.Pointer[string]

	mu       sync.Mutex
	slots    []*slot
	failures map[string][]error // by type
}

// A slot holds the instance for one configuration. It is configured once, since a mock has no credentials to renew.
type slot struct {
	pool   *pool
	config string // these two are guarded by offline.mu
	round  int    // in which it was last used

	mu         sync.Mutex
	member     *member // the one that was configured, with what, and how that went
	configured string
	err        error
}

func (o *offline) crashed(output string) { o.lastCrash.Store(&output) }

// ask is [mock.Options.Ask].
func (o *offline) ask(ctx context.Context, configure wire.Message, method wire.Method, request wire.Message) (wire.Message, error) {
	o.mu.Lock()
	failures := o.failures[request.Text(typeField)]
	o.mu.Unlock()
	if len(failures) >= maxFailures {
		return nil, failures[0]
	}

	o.alone.RLock()
	response, sure, err := o.try(ctx, configure, method, request)
	o.alone.RUnlock()
	if sure || ctx.Err() != nil {
		return response, err
	}
	o.alone.Lock()
	defer o.alone.Unlock()
	response, _, err = o.try(ctx, configure, method, request)
	if costly, ok := errors.AsType[costlyError](err); ok {
		o.mu.Lock()
		o.failures[request.Text(typeField)] = append(o.failures[request.Text(typeField)], costly)
		o.mu.Unlock()
	}
	return response, err
}

// A costlyError is a crash or a timeout.
type costlyError struct{ error }

// try makes one call. It is not sure of the outcome if that may be due to another call.
func (o *offline) try(ctx context.Context, configure wire.Message, method wire.Method, request wire.Message) (_ wire.Message, sure bool, err error) {
	m, err := o.instance(ctx, configure)
	if err != nil {
		return nil, status.Code(err) != codes.Unavailable, err
	}
	refused := &attempt{}
	if o.refuser != nil {
		refused = o.refuser.nextAttempt()
	}
	limited, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	go func() {
		select {
		case <-refused.made:
			defer time.AfterFunc(retryPatience, cancel).Stop()
			<-limited.Done()
		case <-limited.Done():
		}
	}()

	response, err := m.call(limited, method, request)
	switch {
	case err != nil && limited.Err() != nil && closed(refused.made):
		return nil, false, fmt.Errorf("it calls %s for that", refused.host)
	case err != nil && limited.Err() != nil:
		return nil, false, costlyError{errors.New("it kept waiting for the network")}
	case status.Code(err) == codes.Unavailable:
		first, _, _ := strings.Cut(o.crashOutput(), "\n")
		return nil, false, costlyError{fmt.Errorf("it crashed: %s", first)}
	case err != nil:
		return nil, true, err
	}
	if failure := response.Err(method.Diagnostics()); failure != nil && networkError.MatchString(failure.Error()) {
		return nil, true, errors.New("it calls an API for that")
	} else if closed(refused.made) {
		return nil, false, fmt.Errorf("it calls %s for that", refused.host)
	}
	return response, true, nil
}

func (o *offline) crashOutput() string {
	if output := o.lastCrash.Load(); output != nil {
		return *output
	}
	return ""
}

// instance returns one that has the given configuration, or none if that is nil.
func (o *offline) instance(ctx context.Context, configure wire.Message) (*member, error) {
	if configure == nil {
		m := o.base.spare()
		return m, m.wait(ctx)
	}
	config := configure.Text(configureConfig)
	s := o.slot(config)
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.pool.spare()
	if m == s.member && s.configured == config {
		return m, s.err
	}
	if m == s.member && !o.base.reuse {
		m.spent.Store(true)
		s.pool.prune()
		m = s.pool.spare()
	}
	response, err := m.call(ctx, wire.Configure, configure)
	if err != nil {
		return nil, err
	}
	s.member, s.configured, s.err = m, config, nil
	if failure := response.Err(wire.Configure.Diagnostics()); failure != nil && networkError.MatchString(failure.Error()) {
		s.err = errors.New("it calls an API as it is configured")
	} else if failure != nil {
		s.err = &mock.ConfigError{Cause: failure}
	}
	return m, s.err
}

// slot returns the one for a configuration. A new configuration takes over one that this command has not used.
func (o *offline) slot(config string) *slot {
	round := o.base.thisRound()

	o.mu.Lock()
	defer o.mu.Unlock()
	var found *slot
	for _, s := range o.slots {
		if s.config == config || s.round < round && (found == nil || found.config != config && s.round < found.round) {
			found = s
		}
	}
	if found == nil {
		found = &slot{pool: o.base}
		if len(o.slots) > 0 {
			found.pool = newPool(o.base.start)
		}
		o.slots = append(o.slots, found)
	}
	found.config, found.round = config, round
	return found
}

func (o *offline) close() {
	var wg sync.WaitGroup
	o.mu.Lock()
	for _, s := range o.slots {
		wg.Go(s.pool.close)
	}
	o.mu.Unlock()
	wg.Wait()
	if o.refuser != nil {
		o.refuser.server.Close()
	}
}
