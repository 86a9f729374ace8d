package providers

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// A Remote is a provider that a host in another process serves.
type Remote struct {
	Address  string
	Socket   string
	Protocol wire.Protocol
}

// Remotes returns the host's served providers that are not mocked, for another host to stand in front of.
func (h *Host) Remotes() (remotes []Remote) {
	for _, p := range h.proxies {
		if p.mock == nil {
			remotes = append(remotes, Remote{p.address, p.listener.Addr().String(), p.described.Load().protocol()})
		}
	}
	return remotes
}

// start opens a connection, which the other host takes for one provider block, as it does Terraform's.
func (r Remote) start() (*instance, error) {
	conn, err := grpc.NewClient("unix:"+r.Socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	return &instance{conn: conn, protocol: r.Protocol, stop: func() { conn.Close() }}, nil
}
