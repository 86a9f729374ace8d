package providers

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A proxy is what Terraform takes for one provider.
type proxy struct {
	address   string
	pool      *pool
	validator validator
	mock      *mock.Provider // nil for a real provider

	schemas   shelf
	schemaKey string
	described atomic.Pointer[description] // as Terraform is to see it

	listener    net.Listener
	server      *grpc.Server
	connections atomic.Int64
}

// A connection is Terraform's line to one provider block, for one walk of its graph.
type connection struct {
	bound    atomic.Pointer[member] // nil until it is configured
	settings atomic.Value           // the mock.Settings of a mock, which is never bound
}

type connectionKey struct{}

// newProxy returns a proxy for the instances that start makes. With a cacheDir, it keeps answers there.
func newProxy(address, cacheDir string, env map[string]string, start func(context.Context) (*instance, error)) *proxy {
	p := &proxy{address: address, schemas: newShelf(cacheDir, "schemas", maxSchemas), schemaKey: schemaKey(env)}
	p.pool = newPool(func(ctx context.Context) (*instance, error) {
		in, err := start(ctx)
		if d := p.described.Load(); err == nil && d != nil && d.needsSchemaCall() {
			// If this fails, so does the call that is waiting for the instance.
			_ = in.stream(ctx, wire.GetSchema, nil, func(wire.Message) error { return nil })
		}
		return in, err
	})
	p.validator = validator{pool: p.pool, environment: validationKey(env), verdicts: newShelf(cacheDir, "valid", maxVerdicts)}
	return p
}

// description returns the provider's whole description, from the disk if it is there.
func (p *proxy) description(ctx context.Context) (description, error) {
	return p.schemas.fill(ctx, p.schemaKey, func() ([]byte, error) { return describe(ctx, p.pool.spare()) })
}

// present sets what Terraform is told of the provider.
func (p *proxy) present(whole description, u *usage) {
	d := whole.trim(u, p.address)
	if p.mock != nil {
		d = newDescription(d.protocol(), mock.Present(d.schema()), nil)
	}
	p.described.Store(&d)
}

func (p *proxy) listen(socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	p.listener = listener
	p.server = grpc.NewServer(grpc.UnknownServiceHandler(p.handle), grpc.StatsHandler(p),
		grpc.ForceServerCodec(wire.Codec{}), grpc.MaxRecvMsgSize(maxMessage))
	go p.server.Serve(listener) //nolint:errcheck // it ends only with Stop
	return nil
}

func (p *proxy) close() {
	if p.server != nil {
		p.server.Stop()
		p.listener.Close() // now, even if serving has not begun, so that the socket's name is free
	}
	p.pool.close()
}

func (p *proxy) handle(_ any, call grpc.ServerStream) error {
	path, _ := grpc.MethodFromServerStream(call)
	method, ok := p.described.Load().protocol().Method(path)
	if !ok { // the plugin system's own services, which Terraform does without
		return status.Error(codes.Unimplemented, path)
	}
	var request wire.Message
	if err := call.RecvMsg(&request); err != nil {
		return err
	}
	ctx := call.Context()
	conn := ctx.Value(connectionKey{}).(*connection)
	send := func(response wire.Message) error { return call.SendMsg(&response) }

	if m := conn.bound.Load(); m != nil && !intercepted[method] {
		return m.forward(ctx, method, request, send)
	}
	response, err := p.answer(ctx, conn, method, request)
	if err != nil {
		return err
	}
	return send(response)
}

// intercepted holds the calls that do not go straight to the instance that a connection is bound to.
var intercepted = map[wire.Method]bool{wire.GetSchema: true, wire.GetIdentitySchemas: true, wire.Configure: true}

func (p *proxy) answer(ctx context.Context, conn *connection, method wire.Method, request wire.Message) (wire.Message, error) {
	switch {
	case method == wire.GetSchema:
		return p.described.Load().schema(), nil
	case method == wire.GetIdentitySchemas:
		return p.described.Load().identities(), nil
	case method == wire.Stop:
		return nil, nil
	case method == wire.CallFunction, method == wire.GetFunctions, method == wire.GetMetadata:
		return p.pool.any().call(ctx, method, request)
	case p.mock != nil:
		return p.answerMocked(ctx, conn, method, request)
	case method.Validates():
		return p.validator.validate(ctx, method, request)
	case method == wire.Configure:
		m, configured := p.pool.bind(ctx, request)
		conn.bound.Store(m)
		return configured()
	default:
		return p.pool.spare().call(ctx, method, request)
	}
}

// answerMocked lets nothing but validation reach the real provider.
func (p *proxy) answerMocked(ctx context.Context, conn *connection, method wire.Method, request wire.Message) (wire.Message, error) {
	if method == wire.Configure {
		conn.settings.Store(p.mock.Configure(request))
		return nil, nil
	}
	if delegated, ok := p.mock.Delegate(method, request); ok {
		return p.validator.validate(ctx, method, delegated)
	}
	settings, _ := conn.settings.Load().(mock.Settings)
	return p.mock.Answer(method, request, settings)
}

// TagConn gives each connection its state. With the three methods below, it makes a [stats.Handler].
func (p *proxy) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	return context.WithValue(ctx, connectionKey{}, new(connection))
}

// HandleConn notices the end of a command, also of one that someone else runs with the host's environment.
func (p *proxy) HandleConn(_ context.Context, event stats.ConnStats) {
	if _, begins := event.(*stats.ConnBegin); begins {
		p.connections.Add(1)
	} else if p.connections.Add(-1) == 0 {
		p.pool.nextRound()
	}
}

func (*proxy) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }

func (*proxy) HandleRPC(context.Context, stats.RPCStats) {}
