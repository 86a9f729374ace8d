package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
)

// A providerSet lists the providers for one copy of the module.
type providerSet struct {
	tree      *source.Tree // nil if it cannot be read
	tofu      bool
	version   string // the engine's
	installed []initcache.Provider
	plain     bool // Terraform starts the installed ones itself
	served    []providers.Served
	mocks     []providers.Mock
	limits    providers.Limits
	inMemory  bool
}

// connect starts the providers: the stand-ins here, and the real ones in the executor.
// The executor also stands in front of the served ones, to journal their objects.
func (s *Sandbox) connect(ctx context.Context, set providerSet) error {
	if err := s.startStandIns(ctx, set); err != nil {
		return err
	}
	request := setup{Dir: s.Dir(), Tofu: set.tofu, Version: set.version, Remotes: s.host.Remotes(), Usage: providers.UsageOf(set.tree, set.tofu), InMemory: set.inMemory}
	request.Limits, request.Unproxied = set.limits, slices.Clone(s.bypassing)
	for _, m := range set.mocks {
		request.Mocked = append(request.Mocked, m.Provider)
	}
	request.Sleepless = len(set.served) == 0 && s.mocks.WaitsForNothing(mockset.Module{Tree: set.tree, Tofu: set.tofu, Mocked: request.Mocked})
	for _, p := range set.installed {
		switch {
		case s.host.Has(p.Address):
		case set.plain:
			request.Unproxied = append(request.Unproxied, p.Address)
		default:
			request.Installed = append(request.Installed, p)
		}
	}
	_, err := opConnect.call(ctx, s, request)
	return err
}

func (s *Sandbox) startStandIns(ctx context.Context, set providerSet) error {
	s.retireStandIns()
	defer s.idle.Close()
	sockets, err := s.entry.Sockets("o")
	if err != nil {
		return err
	}
	s.host, err = providers.Start(ctx, providers.Options{
		Dir: s.Dir(), Env: s.options.Env, SocketDir: sockets, Tofu: set.tofu, Tree: set.tree, StatePath: s.entry.StatePath(),
		Installed: set.installed, Served: set.served, Mocks: set.mocks, Idle: s.idle,
	})
	return err
}

// retireStandIns stops them, but keeps what the next ones can use.
func (s *Sandbox) retireStandIns() {
	if s.host != nil {
		s.idle, s.host = s.host.Retire(), nil
	}
}

func (s *Sandbox) stopStandIns() error {
	s.idle.Close()
	host := s.host
	if s.host = nil; host == nil {
		return nil
	}
	return host.Close()
}

// restoreApplied readies the copy that was last applied, and its providers, for a teardown.
// It returns the served providers that this process cannot give.
func (s *Sandbox) restoreApplied(ctx context.Context) (absent []string, err error) {
	restored, err := s.entry.Restore()
	if err != nil {
		return nil, err
	}
	record := s.entry.Record
	wiped := slices.ContainsFunc(record.Providers, func(p ledger.Provider) bool { _, err := os.Stat(p.Binary); return err != nil })
	if !restored && !wiped && s.host != nil {
		return nil, nil
	}

	s.copy.Top, s.copy.Dir = s.entry.Tree(), s.entry.Workdir()
	set := providerSet{tofu: record.Tofu, version: record.Version, plain: record.Plain}
	set.tree, _ = source.LoadTree(s.Dir(), source.Options{Tofu: record.Tofu}) // the journal's objects can do without it
	set.inMemory = set.tree != nil && !record.Unjournaled && record.Workspace == "" && len(set.tree.Provisioned(true)) == 0
	for _, p := range record.Providers {
		set.installed = append(set.installed, initcache.Provider(p))
	}
	if wiped {
		if set.installed, err = s.reinstall(ctx); err != nil {
			return nil, fmt.Errorf("its providers have gone from the cache, and cannot be installed again: %w", err)
		}
	}
	offered, err := s.resolveStandIns(set.tree, record.Tofu, nil)
	if err != nil {
		return nil, err
	}
	for _, address := range record.Served {
		if i := slices.Index(offered.served, address); i >= 0 {
			set.served = append(set.served, s.options.Served[i])
		} else {
			absent = append(absent, address)
		}
	}
	for _, address := range record.Mocked {
		switch i := slices.Index(offered.mocked, address); {
		case slices.Contains(absent, address):
		case i >= 0:
			set.mocks = append(set.mocks, offered.mocks[i])
		default:
			set.mocks = append(set.mocks, providers.Mock{Provider: address})
		}
	}
	if s.abandoned && !restored && !wiped && s.local.host != nil { // the real providers are still warm
		return absent, s.startStandIns(ctx, set)
	}
	return absent, s.connect(ctx, set)
}

// reinstall puts the record's providers back in the cache, where the copy's links lead, by way of a module that needs only them.
func (s *Sandbox) reinstall(ctx context.Context) ([]initcache.Provider, error) {
	record, dir := s.entry.Record, filepath.Join(s.entry.Scratch(), "reinstall")
	var text strings.Builder
	for i, p := range record.Providers {
		fmt.Fprintf(&text, "p%d = { source = %q, version = %q }\n", i, p.Address, p.Version)
	}
	module := "terraform {\nrequired_providers {\n" + text.String() + "}\n}\n"
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module), 0o600)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	tree, err := source.LoadTree(dir, source.Options{Tofu: record.Tofu})
	if err != nil {
		return nil, err
	}
	tf := engine.Terraform{Binary: s.entry.Engine(), Tofu: record.Tofu, Dir: dir, Env: s.options.Env}
	if tf.Version, err = version.NewVersion(record.Version); err != nil {
		return nil, err
	}
	result, err := initcache.Init(ctx, initcache.Request{Terraform: tf, Tree: tree, Pin: s.entry.Dir})
	if err != nil {
		return nil, err
	}
	for _, p := range result.Providers {
		if !slices.ContainsFunc(record.Providers, func(q ledger.Provider) bool { return q.Hash == p.Hash }) {
			return nil, fmt.Errorf("%s %s no longer has the checksum that it had", p.Address, p.Version)
		}
	}
	return result.Providers, nil
}
