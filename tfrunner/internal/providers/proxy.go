package providers

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
)

// A proxy is what Terraform takes for one provider.
type proxy struct {
	address   string
	note      func(Report) // adds to the host's next report
	pool      *pool
	scouts    *scouts // nil unless the provider is a real one with processes of its own
	validator validator
	mock      *mock.Provider // nil for a real provider
	offline   *offline       // the real provider behind a mock
	spared    bool           // offline and pool outlive the proxy, in an [Idle]
	journal   *Journaling    // nil if its objects are not journaled
	sleepless bool
	changes   atomic.Int64 // in flight
	files     *guard.Files // nil outside a sandbox
	limits    Limits       // on the connections that belong to no session
	sessions  sync.Map     // by the path of their socket
	lastUsed  sync.Map     // the round in which Terraform last used each configuration, by its digest
	secrets   sync.Map     // those that are in a report already
	leftovers sync.Mutex   // held while those of a Helm release change

	types     *schema.Provider // whole
	schemas   diskCache
	schemaKey string
	described atomic.Pointer[description] // as Terraform is to see it

	answer      handler
	listener    net.Listener
	server      *grpc.Server
	connections atomic.Int64
}

// A connection is Terraform's line to one provider block, for one walk of its graph.
type connection struct {
	session *Session                           // nil for one of the host's own commands
	direct  bool                               // it is a directClient's, and not Terraform's
	bound   atomic.Pointer[member]             // nil until it is configured
	setup   atomic.Pointer[setup]              // nil until it is configured under a journal
	deleted sync.Map                           // the journal's numbers of the objects that it has deleted
	mocked  atomic.Pointer[mock.Configuration] // of a mock, which is never bound
}

// digest returns the journal's name for the connection's configuration, or "" if it has none.
func (c *connection) digest() string { return cmp.Or(c.setup.Load(), &setup{}).digest }

// bind ties the connection to a member, or with nil to none.
func (c *connection) bind(m *member) {
	if old := c.bound.Swap(m); old != nil {
		old.users.Add(-1)
	}
}

func (c *connection) newCall(method wire.Method, request wire.Message, send func(wire.Message) error) call {
	return call{conn: c, bound: c.bound.Load(), method: method, request: request, send: send}
}

type connectionKey struct{}

// newProxy returns a proxy for the instances that start makes. With a cacheDir, it keeps answers there.
func newProxy(address, cacheDir string, env map[string]string, start func(context.Context) (*instance, error)) *proxy {
	p := &proxy{address: address, schemas: newDiskCache(cacheDir, "schemas", maxSchemas), schemaKey: schemaKey(env)}
	p.pool = newPool(p.readied(start))
	p.validator = validator{pool: p.pool, environment: validationKey(env), verdicts: newDiskCache(cacheDir, "valid", maxVerdicts)}
	return p
}

// readied returns a start that also asks each instance for its schema, if the provider needs that.
func (p *proxy) readied(start func(context.Context) (*instance, error)) func(context.Context) (*instance, error) {
	return func(ctx context.Context) (*instance, error) {
		in, err := start(ctx)
		if d := p.described.Load(); err == nil && d != nil && d.needsSchemaCall() {
			// If this fails, so does the call that is waiting for the instance.
			_ = in.stream(ctx, wire.GetSchema, nil, func(wire.Message) error { return nil })
		}
		return in, err
	}
}

// description returns the provider's whole description, from the disk if it is there.
func (p *proxy) description(ctx context.Context) (description, error) {
	return p.schemas.fill(ctx, p.schemaKey, func() ([]byte, error) { return describe(ctx, p.pool.spare()) })
}

// present sets what Terraform is told of the provider.
func (p *proxy) present(whole description, u *Usage) {
	if p.schemas.dir == "" && p.mock == nil { // a served provider is small, and another host may stand in front of it
		u = nil
	}
	d := whole.trim(u, p.address)
	if p.mock != nil {
		d = newDescription(d.protocol(), mock.Present(d.schema()), d.identities())
	}
	p.described.Store(&d)
}

const (
	window  = 4 << 20 // of a connection's flow control. With a fixed one, gRPC does not follow each message with a ping to size it.
	workers = 10      // goroutines that keep their grown stacks from call to call; as many as Terraform makes calls at once
)

func (p *proxy) listen(socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	p.listener, p.answer = listener, p.chain()
	p.server = grpc.NewServer(grpc.UnknownServiceHandler(p.handle), grpc.StatsHandler(p),
		grpc.ForceServerCodec(wire.Codec{}), grpc.MaxRecvMsgSize(maxMessage),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window), grpc.NumStreamWorkers(workers))
	go p.server.Serve(listener) //nolint:errcheck // it ends only with Stop
	return nil
}

func (p *proxy) close() {
	if p.server != nil {
		p.server.Stop()
		p.listener.Close() // now, even if serving has not begun, so that the socket's name is free
	}
	if p.spared {
		return
	}
	if p.offline != nil {
		p.offline.close()
	}
	if p.scouts != nil {
		p.scouts.close()
	}
	p.pool.close()
}

func (p *proxy) handle(_ any, stream grpc.ServerStream) error {
	path, _ := grpc.MethodFromServerStream(stream)
	method, ok := p.described.Load().protocol().Method(path)
	if !ok { // the plugin system's own services, which Terraform does without
		return status.Error(codes.Unimplemented, path)
	}
	var request wire.Message
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	ctx := stream.Context()
	send := func(response wire.Message) error { return stream.SendMsg(&response) }
	response, err := p.answer(ctx, ctx.Value(connectionKey{}).(*connection).newCall(method, request, send))
	switch {
	case errors.Is(err, errNoResponse):
		return nil
	case err != nil:
		return err
	}
	return send(response)
}

// TagConn gives each connection its state. With the three methods below, it makes a [stats.Handler].
func (p *proxy) TagConn(ctx context.Context, info *stats.ConnTagInfo) context.Context {
	conn := new(connection)
	if session, found := p.sessions.Load(info.LocalAddr.String()); found {
		conn.session = session.(*Session)
	}
	return context.WithValue(ctx, connectionKey{}, conn)
}

// HandleConn notices the end of a command, also of one that someone else runs with the host's environment.
func (p *proxy) HandleConn(ctx context.Context, event stats.ConnStats) {
	if _, begins := event.(*stats.ConnBegin); begins {
		p.connections.Add(1)
		return
	}
	ctx.Value(connectionKey{}).(*connection).bind(nil)
	if p.connections.Add(-1) == 0 {
		p.pool.nextRound()
	}
}

func (*proxy) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }

func (*proxy) HandleRPC(context.Context, stats.RPCStats) {}
