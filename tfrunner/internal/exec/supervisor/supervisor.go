// Package supervisor runs work in a detached process that outlives its owner, and carries the owner's calls to it.
//
// The supervisor is the owner's own program, started again with a marker in its environment. [Main],
// called from an init function, notices the marker and never returns. The two talk over one Unix socket,
// and the end of that connection tells the supervisor that its owner has died.
package supervisor

import (
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
)

// socketVariable is the marker. It holds the path of the owner's socket.
const socketVariable = "TFRUNNER_SUPERVISOR_SOCKET"

// A frame is one message in either direction: a call, its cancellation, or its result.
type frame struct {
	ID     int
	Op     string
	Cancel bool
	Body   []byte
	Err    string
}

// A Handler serves one operation. Its context ends when the caller's does, or the owner dies.
type Handler struct {
	op    string
	serve func(ctx context.Context, request []byte) ([]byte, error)
}

// A Service is what a supervisor does.
type Service struct {
	Handlers []Handler

	// OwnerDied is called at once when the owner is gone. Finish is called when the calls that were running have ended too.
	OwnerDied, Finish func()
}

// Main makes this process a supervisor, if it was started as one, and then never returns.
func Main(service func() Service) {
	socket := os.Getenv(socketVariable)
	if socket == "" {
		return
	}
	os.Unsetenv(socketVariable)
	// These come when a CI job or the owner ends, which is when a supervisor is needed. Ignoring them would make its children ignore them too.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	_ = os.Chdir(string(os.PathSeparator)) // so that it keeps no directory in use
	debug.SetGCPercent(300)                // its heap is small, and every call to a provider leaves garbage in it
	conn, err := net.Dial("unix", socket)
	removeSocket(socket)
	if err != nil {
		fmt.Fprintln(os.Stderr, "tfrunner's supervisor cannot reach its owner:", err)
		os.Exit(1)
	}
	service().serve(conn)
	os.Exit(0)
}

func (s Service) serve(conn net.Conn) {
	handlers := map[string]Handler{}
	for _, h := range s.Handlers {
		handlers[h.op] = h
	}
	var (
		calls   sync.WaitGroup
		cancels sync.Map // by the call's ID
		out     = sender{encoder: gob.NewEncoder(conn)}
	)
	life, end := context.WithCancel(context.Background())
	for in := gob.NewDecoder(conn); ; {
		var f frame
		if in.Decode(&f) != nil {
			break
		}
		if f.Cancel {
			if cancel, running := cancels.Load(f.ID); running {
				cancel.(context.CancelFunc)()
			}
			continue
		}
		ctx, cancel := context.WithCancel(life)
		cancels.Store(f.ID, cancel)
		calls.Go(func() {
			defer cancels.Delete(f.ID)
			defer cancel()
			body, err := handlers[f.Op].serve(ctx, f.Body)
			result := frame{ID: f.ID, Body: body}
			if err != nil {
				result.Err = err.Error()
			}
			out.send(result)
		})
	}
	s.OwnerDied()
	end()
	calls.Wait()
	s.Finish()
}

type sender struct {
	mu      sync.Mutex
	encoder *gob.Encoder
}

func (s *sender) send(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.encoder.Encode(f) // a broken connection is noticed by its reader
}
