package providers

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// maxMessage is the limit that Terraform itself sets.
const maxMessage = 1<<31 - 1

// An instance is one running copy of a provider.
type instance struct {
	conn     *grpc.ClientConn
	protocol wire.Protocol
	stop     func()

	// ended is closed once the instance has died, and any crash is on record.
	// It is nil for an instance that cannot die.
	ended <-chan struct{}
}

// stream makes a call, and hands each response to send.
func (in *instance) stream(ctx context.Context, m wire.Method, request wire.Message, send func(wire.Message) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := in.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, in.protocol.Path(m),
		grpc.ForceCodec(wire.Codec{}), grpc.MaxCallRecvMsgSize(maxMessage))
	if err != nil {
		return err
	}
	if err := call.SendMsg(&request); err != nil && !errors.Is(err, io.EOF) { // RecvMsg explains an EOF
		return err
	}
	for {
		var response wire.Message
		if err := call.RecvMsg(&response); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := send(response); err != nil {
			return err
		}
	}
}
