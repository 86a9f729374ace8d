package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

const reattachVariable = "TF_REATTACH_PROVIDERS"

// Options describe the providers of one runner.
type Options struct {
	Dir       string            // Terraform's working directory
	CopyDir   string            // holds a sandbox's copy, outside which no file may be overwritten
	Env       map[string]string // Terraform's whole environment
	SocketDir string            // exists, has mode 0700 and a short path
	Tofu      bool

	Warm      bool // keep the installed providers running; without it only the mocked ones are used
	Fresh     bool // reuse no process for a second command
	Once      bool // only one command will need a process, so none is started ahead for the next
	Sleepless bool // a time_sleep does not wait
	Installed []initcache.Provider
	Served    []Served
	Remotes   []Remote
	Mocks     []Mock
	Idle      Idle        // the mocks take their processes out of it
	Journal   *Journaling // nil if objects are not journaled
	Limits    Limits      // on the calls that belong to no [Session]
	Withheld  []string    // mocked providers whose credentials the installed ones do not get

	// Schemas are cut down to the types in the module, which is given as Tree or Usage, and in the state.
	// Without either of the two, they are left whole.
	Tree      *source.Tree
	Usage     *Usage
	StatePath string
}

// Journaling says how a host keeps account of its providers' objects.
type Journaling struct {
	*journal.Journal
	EngineVersion string
	AllowImports  bool // a create may take over an object, which is then left alive
	Neighbours    Neighbours
	IsPublic      func(value []byte) bool // reports whether a provider's setting, as JSON, may be stored
	Patience      func() time.Duration    // how long changes may go on after an interruption
	StopLimit     time.Duration           // how long they may go on once their provider is told to stop; 0 for no limit

	tearingDown atomic.Bool
	survivors   survivors
}

// A Host supplies providers to the commands of one runner.
type Host struct {
	options Options
	proxies []*proxy
	turn    chan struct{} // holds a token while a session has the turn
	sockets atomic.Int64  // counts those of the sessions

	readying sync.Mutex // guards usage
	usage    *Usage

	mu     sync.Mutex
	report Report
}

// Start listens for Terraform. The context limits only this call: the host lasts until Close.
func Start(ctx context.Context, o Options) (*Host, error) {
	h := &Host{options: o, turn: make(chan struct{}, 1)}
	if err := h.start(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Host) start(ctx context.Context) error {
	mocks := map[string]*Mock{}
	for _, m := range h.options.Mocks {
		mocks[m.Provider] = &m
	}
	if err := h.addServed(mocks); err != nil {
		return err
	}
	for _, r := range h.options.Remotes {
		h.proxies = append(h.proxies, newProxy(r.Address, "", nil, func(context.Context) (*instance, error) { return r.start() }))
	}
	if err := h.addInstalled(mocks); err != nil {
		return err
	}

	h.usage, _ = cmp.Or(h.options.Usage, UsageOf(h.options.Tree, h.options.Tofu)).withState(h.options.StatePath)
	errs := make([]error, len(h.proxies))
	var wg sync.WaitGroup
	for i, p := range h.proxies {
		wg.Go(func() {
			if err := h.open(ctx, p, mocks[p.address], fmt.Sprint(i)); err != nil {
				errs[i] = fmt.Errorf("provider %s: %w", p.address, cmp.Or(ctx.Err(), err))
			}
		})
	}
	wg.Wait()
	for _, crash := range h.Report().Crashes {
		errs = append(errs, crash)
	}
	return errors.Join(errs...)
}

// Has reports whether the host supplies the provider at an address.
func (h *Host) Has(address string) bool { return h.proxy(address) != nil }

func (h *Host) proxy(address string) *proxy {
	if i := slices.IndexFunc(h.proxies, func(p *proxy) bool { return p.address == address }); i >= 0 {
		return h.proxies[i]
	}
	return nil
}

// SocketDir returns the private directory that holds the host's sockets.
func (h *Host) SocketDir() string { return h.options.SocketDir }

func (h *Host) addServed(mocks map[string]*Mock) error {
	for _, s := range h.options.Served {
		address, err := source.ProviderAddress(s.Source, h.options.Tofu)
		switch {
		case err != nil:
			return err
		case (s.V5 == nil) == (s.V6 == nil):
			return fmt.Errorf("provider %s: set either V6 or V5", address)
		case h.Has(address):
			return fmt.Errorf("provider %s is served twice", address)
		case mocks[address] != nil:
			h.proxies = append(h.proxies, mockServed(address, s))
			continue
		}
		h.proxies = append(h.proxies, newProxy(address, "", nil, func(context.Context) (*instance, error) {
			return s.start(address, h.crashed(address))
		}))
	}
	return nil
}

func (h *Host) addInstalled(mocks map[string]*Mock) error {
	o := h.options
	for _, installed := range o.Installed {
		address := installed.Address
		if h.Has(address) || !o.Warm && mocks[address] == nil {
			continue
		}
		if mocks[address] != nil {
			p, err := h.mockInstalled(installed)
			if err != nil {
				return err
			}
			h.proxies = append(h.proxies, p)
			continue
		}
		env := account.Withhold(o.Env, o.Withheld, []string{address})
		run := program{binary: installed.Binary, dir: o.Dir, env: environ(env, address), socketDir: o.SocketDir}
		p := newProxy(address, installed.CacheDir, env, func(ctx context.Context) (*instance, error) { return run.start(ctx, h.crashed(address)) })
		p.scouts = p.newScouts(run)
		h.proxies = append(h.proxies, p)
	}
	return nil
}

// open readies a proxy for Terraform, as a mock if m is not nil.
func (h *Host) open(ctx context.Context, p *proxy, m *Mock, socket string) error {
	whole, err := p.description(ctx)
	if err != nil {
		return err
	}
	if p.types, err = schema.Read(whole.protocol(), whole.schema(), whole.identities()); err != nil {
		return err
	}
	p.journal, p.limits, p.sleepless = h.options.Journal, h.options.Limits, h.options.Sleepless
	p.note, p.pool.reuse, p.pool.once = h.note, h.options.reusable(p.address), h.options.Once
	if p.scouts != nil {
		p.scouts.reuse = p.pool.reuse
	}
	if h.options.CopyDir != "" && m == nil {
		p.files = &guard.Files{Top: h.options.CopyDir, Dir: h.options.Dir}
	}
	if m != nil {
		if err := p.openMock(*m, h.options.Env); err != nil {
			return err
		}
	}
	p.present(whole, h.usage)
	return p.listen(filepath.Join(h.options.SocketDir, socket))
}

// Env readies the host for a command, and returns the variables to add to its environment.
func (h *Host) Env() (map[string]string, error) { return h.EnvOver(h.options.Env, nil) }

// EnvOver is [Host.Env] for an environment that may attach Terraform to other providers already.
// The command belongs to session, unless that is nil.
func (h *Host) EnvOver(env map[string]string, session *Session) (map[string]string, error) {
	h.readying.Lock()
	defer h.readying.Unlock()
	if len(h.proxies) == 0 {
		return nil, nil
	}
	attached := map[string]any{}
	if inherited := env[reattachVariable]; inherited != "" {
		if err := json.Unmarshal([]byte(inherited), &attached); err != nil || attached == nil {
			return nil, fmt.Errorf("%s is not a JSON object", reattachVariable)
		}
	}
	maps.DeleteFunc(attached, func(text string, _ any) bool {
		address, _ := source.ProviderAddress(text, h.options.Tofu)
		return h.Has(address)
	})
	var newTypes bool
	h.usage, newTypes = h.usage.withState(h.options.StatePath)
	for _, p := range h.proxies {
		p.pool.nextRound()
		p.pool.prune()
		if p.mock == nil && h.usage != nil && h.usage.Expected[p.address] != nil {
			p.pool.any() // Terraform is sure to need one, and they can start side by side
		}
		if newTypes {
			whole, err := p.description(p.pool.ctx)
			if err != nil {
				return nil, fmt.Errorf("provider %s: %w", p.address, err)
			}
			p.present(whole, h.usage)
		}
		attached[p.address] = map[string]any{
			"Protocol": "grpc", "ProtocolVersion": p.described.Load().protocol(), "Pid": os.Getpid(),
			"Test": true, // or Terraform would end this process when it is done
			"Addr": map[string]string{"Network": "unix", "String": session.socket(p)},
		}
	}
	text, err := json.Marshal(attached)
	return map[string]string{reattachVariable: string(text)}, err
}

// Close stops every provider and waits for it. It may be called again.
func (h *Host) Close() error {
	var wg sync.WaitGroup
	for _, p := range h.proxies {
		wg.Go(p.close)
	}
	wg.Wait()
	return nil
}
