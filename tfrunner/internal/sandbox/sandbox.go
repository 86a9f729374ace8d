// Package sandbox is the life of a sandbox: its copy, what may be applied in it, its teardown, resuming and sweeps.
//
// A sandbox has two halves. [Sandbox] lives in the owner's process, and prepares all that is on disk. Mocks and
// in-process providers stay there too. The executor lives in the owner's supervisor, and holds what must
// outlive the owner: Terraform's processes, the real providers, the journal and the teardown.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/supervisor"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/tether"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// Options describe a sandbox. Most are those of tfrunner.Config.
type Options struct {
	Name      string
	Source    string // where the module comes from
	Workspace string // "" for the default one
	TestDir   string // "" unless the module's test files are wanted
	Keep      bool
	Needs     []*Sandbox

	Env     map[string]string // the whole environment
	Include []string
	Plain   bool
	Served  []providers.Served
	Mocks   []mockset.Spec

	AllowImports, AllowDeployed, SameAccount bool
	SkipProvisioners                         bool
	Deployed                                 []string

	Parallelism  int
	CloseTimeout time.Duration
	Observer     Observer
}

// An Observer masks and reports what happens in a teardown.
type Observer interface {
	// Hide adds to the secrets that are masked.
	Hide(secrets ...string)
	// Mask returns text without the secrets.
	Mask(text string) string
	// Destroying calls destroy with a receiver for its events, and returns its error in the form that callers are to see.
	Destroying(ctx context.Context, destroy func(onMessage func(engine.Message)) error) error
}

type unobserved struct{}

func (unobserved) Hide(...string) {}

func (unobserved) Mask(text string) string { return text }

func (unobserved) Destroying(_ context.Context, destroy func(func(engine.Message)) error) error {
	return destroy(nil)
}

// A Module is a root module with its variables, as the caller has it.
type Module struct {
	Tree  *source.Tree // the local modules alone
	Place string       // an absolute path, which the copy's own ends with

	// Stored and Ephemeral are the variables, as JSON. Ephemeral is nil if there are none.
	Stored, Ephemeral []byte

	Unappliable error // why no real provider may apply it, whatever is allowed
}

// A Sandbox is the owner's half of a sandbox. Its methods take turns, but for those of a running command.
type Sandbox struct {
	options Options
	entry   *ledger.Entry

	// The executor is in the supervisor, unless this process is the supervisor, a sweep, or has lost its supervisor.
	supervisor *supervisor.Client
	local      *executor
	abandoned  bool // the owner has died

	// These describe the present copy. They enter the record when it is applied.
	copy      replica.Replica
	copied    []string
	followed  followed
	tree      *source.Tree // with the installed modules; nil before Init
	installed []initcache.Provider
	standIns  standIns
	mocks     *mockset.Set
	bypassing []string // the real providers that Terraform starts itself, and the journal does not see
	needsCopy bool     // a teardown has changed it, or it is not whole

	host *providers.Host // of the mocks and the served providers; nil until they are started
	idle providers.Idle  // from the last host, while there is none

	applied   Module    // the last that this process applied
	appliedAt time.Time // of that apply, if nothing can have changed the state since

	mu     sync.Mutex
	report providers.Report // of the executor's providers
}

// New makes a sandbox, or resumes the kept one that o names. The caller must call Close or Discard.
func New(ctx context.Context, o Options) (*Sandbox, error) {
	client, err := supervisor.Connect()
	if err != nil {
		return nil, err
	}
	entry, err := openEntry(ctx, o)
	if err != nil {
		return nil, err
	}
	s := newSandbox(o, entry)
	s.supervisor = client
	if _, err = opAttach.Call(ctx, client, s.settings()); err == nil {
		err = os.MkdirAll(entry.Scratch(), 0o700)
	}
	if err == nil && entry.Record.Armed() {
		_, err = opSettle.call(ctx, s, false)
	}
	if err != nil {
		return nil, errors.Join(err, s.Discard())
	}
	return s, nil
}

func newSandbox(o Options, entry *ledger.Entry) *Sandbox {
	o.Env = maps.Clone(o.Env)
	o.Env[tether.MarkVariable] = entry.ID
	return &Sandbox{options: o, entry: entry, mocks: mockset.New(o.Mocks)}
}

func (s *Sandbox) settings() settings {
	x := settings{Dir: s.entry.Dir, Workspace: s.entry.Record.Workspace, Env: s.options.Env, CloseTimeout: s.options.CloseTimeout, AllowImports: s.options.AllowImports}
	for _, other := range s.options.Needs {
		x.Needs = append(x.Needs, other.entry.Dir)
	}
	return x
}

// ID returns the name that sweeps know the sandbox by.
func (s *Sandbox) ID() string { return s.entry.ID }

// Dir returns the root module's directory in the copy.
func (s *Sandbox) Dir() string { return s.copy.Dir }

// Scratch returns a private directory that lasts until Close.
func (s *Sandbox) Scratch() string { return s.entry.Scratch() }

// Mocked returns the addresses of the mocked providers, once the copy is initialized.
func (s *Sandbox) Mocked() []string { return s.standIns.mocked }

// State reads the raw state.
func (s *Sandbox) State() (statefile.State, error) { return s.entry.State() }

// Receive copies a module. Every version goes to the same directory, since the state may hold its path.
func (s *Sandbox) Receive(m Module) error {
	s.needsCopy = true // until the copy is whole
	if s.copy.Dir == "" {
		if s.copy = replica.At(s.entry.Tree(), m.Place); s.entry.Record.Armed() {
			s.copy = replica.At(s.entry.Tree(), s.entry.Record.Workdir)
		}
	}
	own, err := home.Dir("")
	if err != nil {
		return err
	}
	s.retireStandIns()
	applied, err := s.entry.ClearTree()
	if err == nil {
		s.copied, err = s.copy.Fill(m.Tree, s.options.Include, own)
	}
	if err == nil && applied != "" {
		err = s.copy.Inherit(applied, s.entry.Record.Copied)
	}
	if err == nil {
		err = errors.Join(s.copy.Isolate(m.Tree.Module), backend{s.entry, s.Dir()}.rest())
	}
	if err != nil {
		return fmt.Errorf("copy the module: %w", err)
	}
	s.needsCopy = false
	return nil
}

// Init initializes the copy and starts its providers, and returns its whole configuration.
func (s *Sandbox) Init(ctx context.Context, m Module, tf engine.Terraform) (_ *source.Tree, err error) {
	options := source.Options{Tofu: tf.Tofu, Reuse: m.Tree, TestDir: s.options.TestDir}
	if s.needsCopy {
		options.Reuse = nil // the caller's files may have changed since they were read
		if err := s.Receive(m); err != nil {
			return nil, err
		}
	}
	tree, err := source.LoadTree(s.Dir(), options)
	if err == nil {
		err = s.supplement(tree, m) // a variable may name a module
	}
	if err != nil {
		return nil, err
	}
	if s.standIns, err = s.resolveStandIns(nil, tf.Tofu, nil); err != nil {
		return nil, err
	}

	tf.Dir, tf.Env = s.Dir(), s.options.Env
	result, err := initcache.Init(ctx, initcache.Request{
		Terraform: tf, Tree: tree, Served: s.standIns.served,
		Unlinked: func(tree *source.Tree, installed []string) ([]string, error) {
			return s.chooseStandIns(tree, tf.Tofu, installed)
		},
		Pin: s.entry.Dir, StatePath: s.entry.StatePath(), Plain: s.options.Plain,
	})
	if err != nil {
		return nil, err
	}
	s.tree, s.installed = result.Tree, withEarlier(result.Providers, s.entry.Record.Providers)
	if err := s.finishCopy(ctx, m, tf.Tofu); err != nil {
		return nil, err
	}
	s.bypassing = s.bypassingProviders(tf.Tofu)
	return s.tree, s.connect(ctx, providerSet{
		tree: s.tree, tofu: tf.Tofu, version: tf.Version.String(), installed: s.installed,
		plain: s.options.Plain, served: s.options.Served, mocks: s.standIns.mocks, inMemory: s.canServeState(),
		limits: limitsOf(s.deployments(m, m.Tree, s.tree)),
	})
}

// withEarlier adds the providers that the module has dropped, since the journal may still hold their objects.
func withEarlier(installed []initcache.Provider, earlier []ledger.Provider) []initcache.Provider {
	for _, p := range earlier {
		dropped := !slices.ContainsFunc(installed, func(q initcache.Provider) bool { return q.Address == p.Address })
		if _, err := os.Stat(p.Binary); dropped && err == nil {
			installed = append(installed, initcache.Provider(p))
		}
	}
	return installed
}

func (s *Sandbox) bypassingProviders(tofu bool) (addresses []string) {
	for m := range s.tree.Modules() {
		used, _ := m.Providers(tofu) // an invalid source is for Terraform to report
		for _, p := range used {
			warm := !s.options.Plain && slices.ContainsFunc(s.installed, func(q initcache.Provider) bool { return q.Address == p.Address })
			if p.Address != source.BuiltInProvider && !warm && !s.standIns.has(p.Address) {
				addresses = append(addresses, p.Address)
			}
		}
	}
	return addresses
}

// canServeState reports whether losing the latest state to a kill would lose nothing that the journal does not hold.
// A kept sandbox must resume from a whole state, and the http backend has no workspaces.
func (s *Sandbox) canServeState() bool {
	o := s.options
	return !o.Keep && !o.Plain && o.Workspace == "" && len(s.bypassing) == 0 && len(s.provisioned(s.tree, true)) == 0
}

// Terraform completes the settings for the next command, which then runs in the supervisor. Several may run at once.
func (s *Sandbox) Terraform(tf engine.Terraform) (engine.Terraform, error) {
	attach, err := s.host.Env()
	tf.Dir, tf.Env, tf.Launcher = s.Dir(), s.options.Env, s.launch
	return tf.WithEnv(attach), err
}

func (s *Sandbox) launch(ctx context.Context, p engine.Process) (engine.Exit, error) {
	result, err := opLaunch.call(ctx, s, p)
	s.note(result.Report)
	result.Exit.Crashed = result.Exit.Crashed || errors.Is(err, supervisor.ErrGone)
	return result.Exit, err
}

func (s *Sandbox) note(report providers.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Add(report)
}

// Report returns what the providers' proxies have learned since the last call.
func (s *Sandbox) Report() providers.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.report
	s.report = providers.Report{}
	report.Add(s.host.Report())
	return report
}
