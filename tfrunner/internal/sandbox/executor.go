package sandbox

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/tether"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
)

// An executor is the part of a sandbox that outlives its owner: Terraform's processes, the real providers,
// the journal and the teardown. It lives in the supervisor, or in the process of a sweep.
type executor struct {
	settings
	entry   *ledger.Entry
	journal *journal.Journal
	public  publicText

	ownerDied atomic.Bool

	// These change only while no command runs.
	host      *providers.Host
	backend   backend
	server    *stateServer // nil while Terraform writes the state file itself
	mocked    []string     // the providers whose credentials Terraform does not get,
	unproxied []string     // but for what these need, which it starts itself
	ephemeral []byte       // the variables of the last apply that are never stored

	mu      sync.Mutex
	running int  // the commands that evaluate the module
	damaged bool // the state may lack objects, because it was torn or the disk was full
}

// settings are what an executor is told once.
type settings struct {
	Dir          string // the entry's
	Workspace    string
	Env          map[string]string
	CloseTimeout time.Duration
	AllowImports bool
	Needs        []string // the directories of the sandboxes that are torn down after this one
}

func newExecutor(entry *ledger.Entry, s settings) (*executor, error) {
	j, err := journal.Open(entry.JournalPath())
	return &executor{settings: s, entry: entry, journal: j}, err
}

// graceVariable overrides the time that changes in flight get after an interruption, as in "2m".
const graceVariable = "TFRUNNER_STOP_GRACE"

// patience returns how long changes in flight may go on after an interruption, before their provider is told to stop.
// An owner that is waiting may have little time left to destroy the rest. Nobody waits for one that is dead.
func (x *executor) patience() time.Duration {
	if d, err := time.ParseDuration(x.Env[graceVariable]); err == nil {
		return d
	}
	if x.ownerDied.Load() {
		return x.killAfter() / 2
	}
	return min(30*time.Second, x.killAfter()/2)
}

// stopLimit returns how long a provider that was told to stop may go on. Unless the user
// has set a grace there is no limit but killAfter, since a kill may lose the id of a new object.
func (x *executor) stopLimit() time.Duration {
	if d, err := time.ParseDuration(x.Env[graceVariable]); err == nil {
		return max(d, 5*time.Second)
	}
	return 0
}

// killAfter returns the time between an interruption and the killing of Terraform and its providers.
func (x *executor) killAfter() time.Duration { return min(20*time.Minute, x.CloseTimeout/2) }

func (x *executor) mark() tether.Mark { return tether.Mark(x.entry.ID) }

// A setup describes the real providers of one copy of the module.
type setup struct {
	Dir               string // the root module, in the copy
	Tofu              bool
	Version           string // the engine's
	Installed         []initcache.Provider
	Remotes           []providers.Remote
	Usage             *providers.Usage
	Limits            providers.Limits
	Mocked, Unproxied []string
	Sleepless         bool
	InMemory          bool // the state is served, rather than written by Terraform
}

// connect starts the providers, in place of any that are running.
func (x *executor) connect(ctx context.Context, s setup) (none, error) {
	x.disconnect()
	x.backend = backend{entry: x.entry, dir: s.Dir}
	x.mocked, x.unproxied = s.Mocked, s.Unproxied
	sockets, err := x.entry.Sockets("x")
	if err == nil && s.InMemory {
		x.server, err = serveState(x.entry.StatePath(), func() { _ = replica.RemoveBackend(s.Dir) }) // at worst the module sees it
	}
	if err != nil {
		return false, err
	}
	x.host, err = providers.Start(ctx, providers.Options{
		Dir: s.Dir, CopyDir: x.entry.Tree(), Env: x.Env, SocketDir: sockets, Tofu: s.Tofu, Warm: true,
		Installed: s.Installed, Remotes: s.Remotes, Usage: s.Usage, StatePath: x.entry.StatePath(), Limits: s.Limits, Withheld: s.Mocked, Sleepless: s.Sleepless,
		Journal: &providers.Journaling{
			Journal: x.journal, EngineVersion: s.Version, IsPublic: x.public.holds, Patience: x.patience, StopLimit: x.stopLimit(),
			AllowImports: x.AllowImports, Neighbours: &neighbours{own: x.entry, env: x.Env},
		},
	})
	return false, err
}

func (x *executor) disconnect() {
	if x.host != nil {
		_ = x.host.Close() // it never fails
	}
	if x.server != nil {
		x.server.server.Close()
	}
	x.host, x.server = nil, nil
}

// arm follows the owner's [ledger.Entry.Arm].
func (x *executor) arm(_ context.Context, ephemeral []byte) (none, error) {
	x.ephemeral = ephemeral
	if err := x.entry.Load(); err != nil {
		return false, err
	}
	x.public.read(x.entry)
	return false, nil
}

var errNotConnected = errors.New("the sandbox's providers are not running")

// environment returns env as Terraform is to have it, attached to the providers through session, if that is not nil.
func (x *executor) environment(env map[string]string, session *providers.Session) (map[string]string, error) {
	if x.host == nil {
		return nil, errNotConnected
	}
	attach, err := x.host.EnvOver(env, session)
	env = account.Withhold(env, x.mocked, x.unproxied)
	maps.Copy(env, attach)
	env["PLUGIN_UNIX_SOCKET_DIR"] = x.host.SocketDir() // where a killed provider's socket is removed
	return env, err
}

// reset starts the journal afresh, after a teardown that left nothing.
func (x *executor) reset(context.Context, none) (none, error) { return false, x.journal.Reset() }

// stop ends the executor. Unless the sandbox is kept, no process that it started is left.
func (x *executor) stop(_ context.Context, kept bool) (none, error) {
	x.disconnect()
	if !kept {
		x.mark().Kill()
	}
	return false, x.journal.Close()
}
