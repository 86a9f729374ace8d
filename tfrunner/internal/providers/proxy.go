package providers

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A proxy is what Terraform takes for one provider.
type proxy struct {
	address  string
	protocol wire.Protocol
	pool     *pool

	socket      string
	server      *grpc.Server
	connections atomic.Int64
}

// A connection is Terraform's line to one provider block, for one walk of its graph.
type connection struct {
	bound atomic.Pointer[member] // nil until it is configured
}

type connectionKey struct{}

func (p *proxy) listen(socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	p.socket = socket
	p.server = grpc.NewServer(grpc.UnknownServiceHandler(p.handle), grpc.StatsHandler(p),
		grpc.ForceServerCodec(wire.Codec{}), grpc.MaxRecvMsgSize(maxMessage))
	go p.server.Serve(listener) //nolint:errcheck // it ends only with Stop
	return nil
}

func (p *proxy) close() {
	if p.server != nil {
		p.server.Stop()
	}
	p.pool.close()
}

func (p *proxy) handle(_ any, call grpc.ServerStream) error {
	path, _ := grpc.MethodFromServerStream(call)
	method, ok := p.protocol.Method(path)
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

	if m := conn.bound.Load(); m != nil && method != wire.Configure {
		return m.forward(ctx, method, request, send)
	}
	response, err := p.answer(ctx, conn, method, request)
	if err != nil {
		return err
	}
	return send(response)
}

// answer handles a call on a connection that is not bound to an instance.
func (p *proxy) answer(ctx context.Context, conn *connection, method wire.Method, request wire.Message) (wire.Message, error) {
	switch method {
	case wire.Configure:
		m, configured := p.pool.bind(ctx, request)
		conn.bound.Store(m)
		return configured()
	case wire.Stop:
		return nil, nil
	default:
		return p.pool.spare().call(ctx, method, request)
	}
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
