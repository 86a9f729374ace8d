package providers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/store"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

const reattachVariable = "TF_REATTACH_PROVIDERS"

// Options describe the providers of one runner.
type Options struct {
	Dir       string            // Terraform's working directory
	Env       map[string]string // Terraform's whole environment
	SocketDir string            // exists, has mode 0700 and a short path
	Tofu      bool

	Warm      bool // keep the installed providers running; without it only the mocked ones are used
	Installed []store.Provider
	Served    []Served
	Mocks     []Mock

	// Schemas are cut down to the types in these two. Without either, they are left whole.
	Tree      *source.Tree
	StatePath string
}

// A Mock stands in for an installed or served provider.
type Mock struct {
	Provider string // see [Resolve]
	Stubs    mock.Stubs
}

// A Crash is the death of a provider, or a panic in one that is served.
type Crash struct {
	Provider string // its address
	Output   string // not yet masked
}

func (c Crash) Error() string { return fmt.Sprintf("provider %s crashed:\n%s", c.Provider, c.Output) }

// A Host supplies providers to the commands of one runner, which run one at a time.
type Host struct {
	options Options
	proxies []*proxy

	mu      sync.Mutex
	crashes []Crash
}

// Start listens for Terraform. The context limits only this call: the host lasts until Close.
func Start(ctx context.Context, o Options) (*Host, error) {
	h := &Host{options: o}
	if err := h.start(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Host) start(context.Context) error {
	if len(h.options.Mocks) > 0 {
		return errors.ErrUnsupported
	}
	for _, s := range h.options.Served {
		address, err := Address(s.Source, h.options.Tofu)
		if err != nil {
			return err
		}
		h.proxies = append(h.proxies, &proxy{address: address, protocol: s.protocol(), pool: newPool(func(context.Context) (*instance, error) {
			return s.start(address, h.crashed(address))
		})})
	}
	for i, p := range h.proxies {
		if err := p.listen(filepath.Join(h.options.SocketDir, fmt.Sprint(i))); err != nil {
			return fmt.Errorf("serve provider %s: %w", p.address, err)
		}
	}
	return nil
}

// Env readies the host for a command, and returns the variables to add to its environment.
func (h *Host) Env() (map[string]string, error) {
	if len(h.proxies) == 0 {
		return nil, nil
	}
	attached := map[string]any{}
	for _, p := range h.proxies {
		p.pool.nextRound()
		p.pool.prune()
		attached[p.address] = map[string]any{
			"Protocol": "grpc", "ProtocolVersion": p.protocol, "Pid": os.Getpid(),
			"Test": true, // or Terraform would end this process when it is done
			"Addr": map[string]string{"Network": "unix", "String": p.socket},
		}
	}
	text, err := json.Marshal(attached)
	return map[string]string{reattachVariable: string(text)}, err
}

func (h *Host) crashed(address string) func(output string) {
	return func(output string) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.crashes = append(h.crashes, Crash{Provider: address, Output: output})
	}
}

// Crashes returns those since the last call.
func (h *Host) Crashes() []Crash {
	h.mu.Lock()
	defer h.mu.Unlock()
	crashes := h.crashes
	h.crashes = nil
	return crashes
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
