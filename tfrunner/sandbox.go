package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/home"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Sandbox returns a runner for a private copy of the module, with private local state whatever its
// backend says. The caller's files are never written. Close destroys what the sandbox created,
// and a watchdog does if this process dies first.
//
// Mistakes in the module's syntax or its variables are reported here, as an [*Error].
func Sandbox(ctx context.Context, cfg Config) (*Runner, error) {
	cfg, err := cfg.settled()
	if err := errors.Join(err, refuse(cfg.openOnly(), "a sandbox has private state; use Open")); err != nil {
		return nil, err
	}
	env, err := sandboxEnv(cfg.Env)
	if err != nil {
		return nil, err
	}
	if _, set := env["GOGC"]; !set && !cfg.PlainProviders {
		env["GOGC"] = "400" // Terraform otherwise spends a fifth of its time collecting a small heap
	}
	m := Module{Dir: cfg.Dir, FS: cfg.FS, Vars: cfg.Vars}
	entry, err := enter(ctx, cfg, m.origin(), env)
	if err != nil {
		return nil, err
	}

	s := newSandbox(cfg, entry, env)
	if err := s.start(ctx, m); err != nil {
		if entry.Record.Armed() { // a kept one
			return nil, errors.Join(err, entry.Release())
		}
		return nil, errors.Join(err, entry.Remove())
	}
	return s.r, nil
}

// ID returns the name that sweeps know a sandbox by. It is empty after [Open].
func (r *Runner) ID() string {
	if s, ok := r.place.(*sandbox); ok {
		return s.entry.ID
	}
	return ""
}

// A sandbox is the place of a runner from [Sandbox].
type sandbox struct {
	r     *Runner
	entry *ledger.Entry
	env   map[string]string
	copy  replica.Replica

	// These describe the present copy. They enter the record when it is applied.
	copied    []string
	installed []initcache.Provider
	simulated simulation
	spent     bool // a teardown has changed it

	host      *providers.Host
	socketDir string

	ephemeral     tfvars.Env   // as last applied, for teardown
	appliedModule *source.Tree // nil until this process applies
	appliedAt     time.Time    // of the last apply, if nothing can have changed the state since
}

func newSandbox(cfg Config, entry *ledger.Entry, env map[string]string) *sandbox {
	s := &sandbox{r: newRunner(cfg, entry.Scratch()), entry: entry, env: env}
	s.r.place = s
	return s
}

func (s *sandbox) start(ctx context.Context, m Module) error {
	if err := os.MkdirAll(s.r.scratch, 0o700); err != nil {
		return err
	}
	for _, other := range s.r.cfg.Needs {
		if err := s.precede(other); err != nil {
			return fmt.Errorf("use Config.Needs: %w", err)
		}
	}
	if err := s.entry.Watch(s.watchdogEnv()); err != nil {
		return err
	}
	if err := s.r.load(ctx, m); err != nil {
		return err
	}
	s.ephemeral = s.r.inputs.Load().ephemeral
	return nil
}

func (s *sandbox) precede(other *Runner) error {
	if other == nil || other.ID() == "" {
		return errors.New("one of them is not a sandbox")
	}
	other.closing.RLock()
	defer other.closing.RUnlock()
	if other.life.Err() != nil {
		return ErrClosed
	}
	return s.entry.Precede(other.place.(*sandbox).entry)
}

func (s *sandbox) watchdogEnv() []string {
	return engine.Terraform{Env: s.env}.WithEnv(s.ephemeral).Environ()
}

func (s *sandbox) dir() string { return s.copy.Dir }

func (s *sandbox) variables(in *inputs) []byte { return in.storable.Render(tfvars.JSON) }

func (s *sandbox) state(context.Context) (statefile.State, error) { return s.entry.State() }

// receive copies the module. Every version goes to the same directory, since the state may hold its path.
func (s *sandbox) receive(in *inputs) error {
	s.spent = true // until the copy is whole
	if s.copy.Dir == "" {
		s.copy = s.placeFor(in)
	}
	own, err := home.Dir("")
	if err := errors.Join(err, s.disconnect()); err != nil {
		return err
	}
	applied, err := s.entry.ClearTree()
	if err == nil {
		s.copied, err = s.copy.Fill(in.tree, s.r.cfg.Include, own)
	}
	if err == nil && applied != "" {
		err = s.copy.Inherit(applied, s.entry.Record.Copied)
	}
	if err == nil {
		err = s.copy.Isolate(in.tree.Module, s.entry.StatePath())
	}
	if err != nil {
		return fmt.Errorf("copy the module: %w", err)
	}
	s.spent = false
	return nil
}

func (s *sandbox) placeFor(in *inputs) replica.Replica {
	switch {
	case s.entry.Record.Armed():
		return replica.At(s.entry.Tree(), s.entry.Record.Workdir)
	case in.FS != nil:
		return replica.At(s.entry.Tree(), path.Join("/fs", in.Dir))
	}
	return replica.At(s.entry.Tree(), in.tree.Dir)
}

func (s *sandbox) init(ctx context.Context, in *inputs) (_ *source.Tree, err error) {
	options := source.Options{Tofu: s.r.binary.OpenTofu, Reuse: in.tree}
	if s.spent {
		options.Reuse = nil // the caller's files may have changed since they were read
		if err := s.receive(in); err != nil {
			return nil, err
		}
	}
	tree, err := source.LoadTree(s.dir(), options)
	if err != nil {
		return nil, err
	}
	if s.simulated, err = simulate(s.r.cfg, tree, options.Tofu); err != nil {
		return nil, err
	}
	if err := s.simulated.fits(s.entry.Record); err != nil {
		return nil, err
	}

	tf := s.r.engine(s.env).WithEnv(in.ephemeral)
	tf.Hold = s.entry.Hold()
	result, err := initcache.Init(ctx, initcache.Request{
		Terraform: tf, Tree: tree, Served: s.simulated.served, Unlinked: s.simulated.mocked,
		Pin: s.entry.Dir, StatePath: s.entry.StatePath(), Plain: s.r.cfg.PlainProviders,
	})
	if err != nil {
		return nil, err
	}
	s.installed = result.Providers
	err = s.connect(ctx, providers.Options{
		Dir: s.dir(), Tofu: options.Tofu, Warm: !s.r.cfg.PlainProviders, Tree: result.Tree,
		Installed: s.installed, Served: served(s.r.cfg.Providers), Mocks: s.simulated.mocks,
	})
	if err != nil {
		return nil, err
	}
	return result.Tree, nil
}

// connect starts the host of the providers, in place of any that is running.
func (s *sandbox) connect(ctx context.Context, o providers.Options) (err error) {
	if err := s.disconnect(); err != nil {
		return err
	}
	if s.socketDir, err = s.entry.Sockets(); err != nil {
		return err
	}
	o.Env, o.SocketDir, o.StatePath = s.env, s.socketDir, s.entry.StatePath()
	s.host, err = providers.Start(ctx, o)
	return err
}

func (s *sandbox) disconnect() error {
	host := s.host
	if s.host = nil; host == nil {
		return nil
	}
	return host.Close()
}

func (s *sandbox) terraform(in *inputs) (engine.Terraform, error) {
	if missing := s.overlooked(in); missing != "" {
		return engine.Terraform{}, errors.New(s.r.obs.mask(missing) + notCopied)
	}
	env, err := s.commandEnv(in.ephemeral)
	tf := s.r.engine(env)
	tf.Hold = s.entry.Hold()
	return tf, err
}

func (s *sandbox) commandEnv(ephemeral tfvars.Env) (map[string]string, error) {
	attach, err := s.host.Env()
	env := maps.Clone(s.env)
	maps.Copy(env, ephemeral)
	maps.Copy(env, attach)
	env["PLUGIN_UNIX_SOCKET_DIR"] = s.socketDir // where a killed provider's socket is removed
	return env, err
}

func (s *sandbox) explain(in *inputs, failure *Error) {
	s.r.addCrashes(s.host, failure)
	for i, d := range failure.Diagnostics {
		if missing := s.uncopied(in, d.Summary+" "+d.Detail); missing != "" {
			failure.Diagnostics[i].Detail += "\n" + missing + notCopied
		}
	}
}
