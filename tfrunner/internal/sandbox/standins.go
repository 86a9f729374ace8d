package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
)

// standIns lists, by address, the providers that are not the installed ones. A real provider would take
// their objects for its own, and a mock would only pretend to destroy real ones, so a state never changes sides.
type standIns struct {
	served, mocked []string
	mocks          []providers.Mock
	module         mockset.Module // that they were chosen for
}

// resolveStandIns returns those for a module with the given providers. Without a tree it finds no mock.
func (s *Sandbox) resolveStandIns(tree *source.Tree, tofu bool, installed []string) (in standIns, err error) {
	for _, p := range s.options.Served {
		address, err := source.ProviderAddress(p.Source, tofu)
		if err != nil {
			return in, err
		}
		in.served = append(in.served, address)
	}
	if tree == nil {
		return in, nil
	}
	in.module = mockset.Module{Tree: tree, Tofu: tofu, Installed: installed, Served: in.served, Mocked: s.entry.Record.Mocked}
	in.mocks, err = s.mocks.Choose(in.module)
	for _, m := range in.mocks {
		in.mocked = append(in.mocked, m.Provider)
	}
	return in, err
}

// chooseStandIns settles those of the present copy, once its modules are installed, and returns the mocked providers.
func (s *Sandbox) chooseStandIns(tree *source.Tree, tofu bool, installed []string) (mocked []string, err error) {
	if s.standIns, err = s.resolveStandIns(tree, tofu, installed); err != nil {
		return nil, err
	}
	in := s.standIns
	if err := cmp.Or(in.fit(s.entry.Record), s.mocks.CheckUse(in.module)); err != nil {
		return nil, err
	}
	return in.mocked, s.mocks.Prepare(in.module, in.mocks, s.copy.Top, s.entry.Dir)
}

// Mocks returns the sandbox's mocks, of which there may be none.
func (s *Sandbox) Mocks() *mockset.Set { return s.mocks }

func (in standIns) has(address string) bool {
	return slices.Contains(in.served, address) || slices.Contains(in.mocked, address)
}

// fit fails unless the state that record describes was made with the same stand-ins.
func (in standIns) fit(record ledger.Record) error {
	same := func(a, b []string) bool { return slices.Equal(union(a, nil), union(b, nil)) }
	mocked := slices.DeleteFunc(slices.Clone(in.mocked), func(address string) bool { // but for those that are new to the state
		return !slices.Contains(record.Served, address) && !slices.ContainsFunc(record.Providers, func(p ledger.Provider) bool { return p.Address == address })
	})
	if !record.Armed() || same(in.served, record.Served) && same(mocked, record.Mocked) {
		return nil
	}
	return fmt.Errorf("the sandbox's state was made with other providers in place of the real ones (served: [%s], mocked: [%s]); destroy it first",
		strings.Join(record.Served, ", "), strings.Join(record.Mocked, ", "))
}

// union returns the strings of both lists, sorted.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
