package providers

import (
	"context"
	"fmt"
	"net"
	"runtime/debug"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	logsink "github.com/mitchellh/go-testing-interface"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Served is a provider that runs within this process. Exactly one of V5 and V6 is set.
type Served struct {
	Source string // as in required_providers
	V6     func() tfprotov6.ProviderServer
	V5     func() tfprotov5.ProviderServer
}

func (s Served) protocol() wire.Protocol {
	if s.V5 != nil {
		return 5
	}
	return 6
}

// start makes a new server. A panic in it fails the call and goes to crashed, and this process lives on.
func (s Served) start(address string, crashed func(output string)) (_ *instance, err error) {
	survive := func(err *error) {
		if cause := recover(); cause != nil {
			crashed(fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
			*err = status.Error(codes.Unavailable, "the provider panicked")
		}
	}
	defer survive(&err)

	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(maxMessage),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
			defer survive(&err)
			return handle(ctx, request)
		}),
		grpc.StreamInterceptor(func(service any, call grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
			defer survive(&err)
			return handle(service, call)
		}),
	)
	// Without a sink the SDK traces every call to standard error. With one it is silent unless TF_LOG is set.
	if sink := new(logsink.RuntimeT); s.V5 != nil {
		plugin := tf5server.GRPCProviderPlugin{Name: address, GRPCProvider: s.V5, Opts: []tf5server.ServeOpt{tf5server.WithLoggingSink(sink)}}
		err = plugin.GRPCServer(nil, server)
	} else {
		plugin := tf6server.GRPCProviderPlugin{Name: address, GRPCProvider: s.V6, Opts: []tf6server.ServeOpt{tf6server.WithLoggingSink(sink)}}
		err = plugin.GRPCServer(nil, server)
	}
	if err != nil {
		return nil, err
	}

	pipe := bufconn.Listen(64 << 10)
	conn, err := grpc.NewClient("passthrough:///provider", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }))
	if err != nil {
		return nil, err
	}
	go server.Serve(pipe) //nolint:errcheck // it ends only with Stop
	return &instance{conn: conn, protocol: s.protocol(), stop: func() {
		conn.Close()
		server.Stop()
	}}, nil
}
