package supervisor

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/tether"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// ErrGone is the error of a call to a supervisor that has died.
var ErrGone = errors.New("tfrunner's supervisor process has died")

// startTimeout allows for a busy machine, and for the init functions of other packages.
const startTimeout = 2 * time.Minute

// A Client is the owner's end of the connection to its supervisor.
type Client struct {
	out   sender
	gone  chan struct{} // closed when the connection has ended
	death error         // set by then

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan frame
}

// running holds this process's supervisors: one, unless TFRUNNER_HOME has changed.
var running = struct {
	sync.Mutex
	byHome map[string]*Client
}{byHome: map[string]*Client{}}

// Connect returns this process's supervisor, and starts it if need be.
func Connect() (*Client, error) {
	root, err := home.Root()
	if err != nil {
		return nil, err
	}
	running.Lock()
	defer running.Unlock()
	if c := running.byHome[root]; c != nil && !c.Gone() {
		return c, nil
	}
	conn, exited, err := start(root)
	if err != nil {
		return nil, fmt.Errorf("start tfrunner's supervisor, which is this program run again: %w", err)
	}
	c := &Client{out: sender{encoder: gob.NewEncoder(conn)}, gone: make(chan struct{}), waiting: map[int]chan frame{}}
	go c.receive(conn, exited)
	running.byHome[root] = c
	return c, nil
}

// start runs the supervisor, and waits until it connects. The channel tells how it has ended.
func start(root string) (net.Conn, <-chan string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp(engine.SocketRoot(os.TempDir()), "tfrunner")
	if err != nil {
		return nil, nil, err
	}
	socket := filepath.Join(dir, "s")
	defer removeSocket(socket)
	if err := os.Mkdir(workDir(socket), 0o700); err != nil {
		return nil, nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()

	cmd := exec.Command(program, "tfrunner-supervisor") // the argument is only for those who read ps
	if runtime.GOOS == "linux" {
		cmd.Path = "/proc/self/exe" // which outlasts the file
	}
	cmd.Dir = workDir(socket)
	cmd.Env = append(cmd.Environ(), socketVariable+"="+socket, "TFRUNNER_HOME="+root)
	var output bytes.Buffer // which gets only a panic, or what an init function prints
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	tether.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	exited := make(chan string, 1)
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		exited <- strings.TrimSpace(fmt.Sprint(cmd.ProcessState, "\n", &output))
		listener.Close()
	}()
	timer := time.AfterFunc(startTimeout, func() { _ = cmd.Process.Kill() })
	conn, err := listener.Accept()
	if inTime := timer.Stop(); errors.Is(err, net.ErrClosed) {
		how := "ended"
		if !inTime {
			how = fmt.Sprint("hung for ", startTimeout)
		}
		err = fmt.Errorf("it %s before it answered, most likely in another package's init function. That runs again there, in an "+
			"empty directory; make it return at once if %s is set. The process said: %s", how, socketVariable, <-exited)
	}
	return conn, exited, err
}

// workDir returns the directory that a supervisor starts in. It is empty, since other packages' init
// functions run again, and would otherwise write over the files that they have made for the owner.
func workDir(socket string) string { return filepath.Join(filepath.Dir(socket), "supervisor") }

// removeSocket removes the socket and its directory. Both processes call it, since either may die first.
func removeSocket(path string) {
	os.RemoveAll(workDir(path))
	os.Remove(path)
	os.Remove(filepath.Dir(path))
}

// Gone reports whether the supervisor has died.
func (c *Client) Gone() bool {
	select {
	case <-c.gone:
		return true
	default:
		return false
	}
}

func (c *Client) receive(conn net.Conn, exited <-chan string) {
	defer close(c.gone)
	defer func() { c.death = fmt.Errorf("%w: %s", ErrGone, <-exited) }()
	defer conn.Close()
	for in := gob.NewDecoder(conn); ; {
		var f frame
		if in.Decode(&f) != nil {
			return
		}
		c.mu.Lock()
		c.waiting[f.ID] <- f
		delete(c.waiting, f.ID)
		c.mu.Unlock()
	}
}

func (c *Client) call(ctx context.Context, op string, body []byte) ([]byte, error) {
	result := make(chan frame, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = result
	c.mu.Unlock()

	c.out.send(frame{ID: id, Op: op, Body: body})
	defer context.AfterFunc(ctx, func() { c.out.send(frame{ID: id, Cancel: true}) })()
	select {
	case f := <-result:
		if f.Err != "" {
			return nil, errors.New(f.Err)
		}
		return f.Body, nil
	case <-c.gone:
		return nil, c.death
	}
}
