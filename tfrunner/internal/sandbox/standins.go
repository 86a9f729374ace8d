package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// standIns lists, by address, the providers that are not the installed ones. A real provider would take
// their objects for its own, and a mock would only pretend to destroy real ones, so a state never changes sides.
type standIns struct {
	served, mocked []string
	mocks          []providers.Mock
}

func resolveStandIns(o Options, tree *source.Tree, tofu bool) (in standIns, err error) {
	for _, p := range o.Served {
		address, err := providers.Address(p.Source, tofu)
		if err != nil {
			return in, err
		}
		in.served = append(in.served, address)
	}
	in.mocks = slices.Clone(o.Mocks)
	for i, m := range in.mocks {
		address, err := providers.Resolve(m.Provider, tree, tofu)
		if err != nil {
			return in, err
		}
		in.mocks[i].Provider = address // a fuller tree must not resolve it to another
		in.mocked = append(in.mocked, address)
	}
	return in, nil
}

func (in standIns) has(address string) bool {
	return slices.Contains(in.served, address) || slices.Contains(in.mocked, address)
}

// fit fails unless the state that record describes was made with the same stand-ins.
func (in standIns) fit(record ledger.Record) error {
	same := func(a, b []string) bool { return slices.Equal(union(a, nil), union(b, nil)) }
	if !record.Armed() || same(in.served, record.Served) && same(in.mocked, record.Mocked) {
		return nil
	}
	return fmt.Errorf("the sandbox's state was made with other Providers or Mocks (served: [%s], mocked: [%s]); destroy it first",
		strings.Join(record.Served, ", "), strings.Join(record.Mocked, ", "))
}

// union returns the strings of both lists, sorted.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
