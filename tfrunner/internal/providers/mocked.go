package providers

import (
	"context"
	"errors"
	"maps"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/netns"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A Mock stands in for an installed or served provider.
type Mock struct {
	Provider string // its address
	Stubs    mock.Stubs
	Notes    *mock.Notes // may be nil
}

func newOffline() *offline { return &offline{failures: map[string][]error{}} }

// mockInstalled returns the proxy for a mock of an installed provider, which is cut off from the
// caller's credentials and from the network.
func (h *Host) mockInstalled(installed initcache.Provider) (_ *proxy, err error) {
	o, profile, behind := h.options, mock.ProfileFor(installed.Address), newOffline()
	stable := profile.Environment(o.Env) // the same in every sandbox, so that the caches serve
	if warm := o.Idle[installed.Binary]; warm != nil {
		delete(o.Idle, installed.Binary)
		p := newProxy(installed.Address, installed.CacheDir, stable, nil)
		p.offline, p.pool, p.validator.pool = warm, warm.base, warm.base
		return p, nil
	}
	if behind.refuser, err = newRefuser(profile); err != nil {
		return nil, err
	}
	env := map[string]string{"HOME": o.SocketDir, "USERPROFILE": o.SocketDir}
	maps.Copy(env, stable)
	maps.Copy(env, behind.refuser.environ())

	run := program{binary: installed.Binary, dir: o.Dir, env: environ(env, installed.Address), socketDir: o.SocketDir}
	p := newProxy(installed.Address, installed.CacheDir, stable, func(ctx context.Context) (*instance, error) { return behind.start(ctx, run) })
	p.offline = behind
	return p, nil
}

// mockServed returns the proxy for a mock of a provider that runs in this process.
func mockServed(address string, s Served) *proxy {
	behind := newOffline()
	p := newProxy(address, "", nil, func(context.Context) (*instance, error) { return s.start(address, behind.crashed) })
	p.offline = behind
	return p
}

// start runs the provider in a network namespace of its own, if the system allows one.
func (o *offline) start(ctx context.Context, run program) (*instance, error) {
	namespace, err := netns.New(o.refuser.address.Port)
	if err != nil {
		return run.start(ctx, o.crashed)
	}
	confined := run
	confined.adjust = namespace.Confine
	in, err := confined.run(ctx, false, o.crashed)
	listener, errNamespace := namespace.Listener()
	if errNamespace == nil && err == nil {
		o.refuser.serve(listener)
		go func() {
			<-in.ended
			listener.Close()
		}()
		return in, nil
	}

	if err == nil {
		in.stop()
	}
	if errNamespace == nil {
		listener.Close()
		if !errors.Is(err, errExposed) { // a provider that listens on a port cannot be reached in there
			return nil, err
		}
	}
	return run.start(ctx, o.crashed)
}

// openMock puts a mock in front of the proxy's provider.
func (p *proxy) openMock(m Mock, env map[string]string) (err error) {
	p.offline.base = p.pool
	o := mock.Options{Address: p.address, Stubs: m.Stubs, Notes: m.Notes, Env: env, Ask: p.offline.ask}
	if p.offline.refuser != nil {
		o.Listener = p.offline.refuser.url()
	}
	p.mock, err = mock.New(*p.types, o)
	p.types.Config = p.types.Config.WithString(mock.AliasArgument) // as the other links get it from Terraform
	return err
}

// answerMocked passes on only validation and functions. The mock asks the real provider for the rest itself.
func (p *proxy) answerMocked(ctx context.Context, c call, next handler) (wire.Message, error) {
	switch {
	case c.method == wire.Stop:
		return nil, nil
	case c.method == wire.Configure:
		config, err := p.mock.Configure(c.request)
		c.conn.mocked.Store(config)
		return nil, err
	case c.method.Validates():
		var wanted bool
		if c.request, wanted = p.mock.ToValidate(c.method, c.request); !wanted {
			return nil, nil
		}
	case !c.method.IgnoresConfiguration():
		return p.mock.Answer(ctx, c.method, c.request, c.conn.mocked.Load())
	}

	response, err := next(ctx, c)
	if status.Code(err) == codes.Unavailable { // an attempt to plan may have crashed the process
		p.offline.alone.Lock()
		defer p.offline.alone.Unlock()
		if response, err = next(ctx, c); status.Code(err) == codes.Unavailable {
			p.note(Report{Crashes: []Crash{{Provider: p.address, Output: p.offline.crashOutput()}}})
		}
	}
	return response, err
}
