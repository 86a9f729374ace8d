package providers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/tether"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

var handshake = plugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

const (
	startTimeout = 5 * time.Minute // many large providers may be starting on few cores
	stopGrace    = 2 * time.Second
)

// A program is an installed provider, with the surroundings that Terraform would give it.
type program struct {
	binary    string
	dir       string
	env       []string
	socketDir string
	adjust    func(*exec.Cmd) // may be nil
}

// start runs the program until the instance is stopped. If it ends before that, its output goes to crashed.
func (p program) start(ctx context.Context, crashed func(output string)) (*instance, error) {
	in, err := p.run(ctx, false, crashed)
	if errors.Is(err, errExposed) {
		return p.run(ctx, true, crashed)
	}
	return in, err
}

// errExposed is for a provider that listens on a port. It takes TLS, which is slow to set up, to keep other users out.
var errExposed = errors.New("the provider does not listen on a private socket")

func (p program) run(ctx context.Context, withTLS bool, crashed func(output string)) (*instance, error) {
	life, cancel := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, cancel)()
	proc := &process{cmd: tether.Command(life, p.binary), cancel: cancel, withTLS: withTLS, ended: make(chan struct{})}
	proc.cmd.Dir, proc.cmd.Grace, proc.cmd.WaitDelay = p.dir, stopGrace, stopGrace
	if p.adjust != nil {
		p.adjust(proc.cmd.Cmd)
	}
	var wanted atomic.Bool
	proc.exited = func() {
		if wanted.Load() {
			crashed(proc.exitMessage())
		}
	}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]plugin.PluginSet{5: {}, 6: {}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:         withTLS,
		SkipHostEnv:      true,
		StartTimeout:     startTimeout,
		Logger:           hclog.NewNullLogger(),
		SyncStderr:       &proc.output,
		GRPCDialOptions:  []grpc.DialOption{grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window)},
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: p.socketDir},
		RunnerFunc: func(_ hclog.Logger, settings *exec.Cmd, dir string) (runner.Runner, error) {
			proc.dir = dir
			proc.cmd.Env = slices.Concat(p.env, settings.Env)
			return proc, nil
		},
	})
	stop := func() {
		wanted.Store(false)
		defer time.AfterFunc(stopGrace, cancel).Stop() // one that hangs does not answer
		client.Kill()                                  // which first asks it to shut down, as Terraform does
		cancel()
		os.Remove(proc.socket)
		os.Remove(proc.dir)
	}
	connected, err := client.Client()
	if err != nil {
		stop()
		if proc.cmd.ProcessState != nil {
			err = fmt.Errorf("%w\n%s", err, proc.exitMessage())
		}
		return nil, fmt.Errorf("start %s: %w", p.binary, err)
	}
	wanted.Store(true)
	return &instance{
		conn:     connected.(*plugin.GRPCClient).Conn,
		protocol: wire.Protocol(client.NegotiatedVersion()),
		stop:     stop,
		ended:    proc.ended,
	}, nil
}

// A process lets go-plugin run a provider on a tether, so that it does not outlive its purpose.
type process struct {
	cmd     *tether.Cmd
	cancel  context.CancelFunc
	exited  func()
	withTLS bool

	stdout *io.PipeReader
	dir    string // made for its socket
	socket string
	output stderrTail
	ended  chan struct{}
}

func (p *process) Start(context.Context) error {
	var stdout *io.PipeWriter
	p.stdout, stdout = io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr = stdout, &p.output
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		p.exited()
		stdout.Close()
		close(p.ended)
	}()
	return nil
}

// exitMessage tells how the process ended.
func (p *process) exitMessage() string {
	return strings.TrimSpace(fmt.Sprintf("%s\n\n%s", p.output.String(), p.cmd.ProcessState))
}

func (p *process) Wait(context.Context) error {
	<-p.ended
	return nil
}

func (p *process) Kill(context.Context) error {
	p.cancel()
	return nil
}

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return fmt.Sprint(p.cmd.Process.Pid)
}

func (p *process) Name() string                    { return p.cmd.Path }
func (p *process) Stdout() io.ReadCloser           { return p.stdout }
func (p *process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) PluginToHost(network, address string) (string, string, error) {
	if network == "unix" {
		p.socket = address
		return network, address, os.Chmod(address, 0o600) // older providers put it in the temporary directory
	}
	if !p.withTLS {
		return "", "", errExposed
	}
	return network, address, nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
