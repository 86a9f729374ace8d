package tfrunner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A simulation lists, by address, the providers that are not the installed ones. A real provider would take
// their objects for its own, and a mock would only pretend to destroy real ones, so a state never changes sides.
type simulation struct {
	served, mocked []string
	mocks          []providers.Mock
}

func simulate(cfg Config, tree *source.Tree, tofu bool) (sim simulation, err error) {
	for _, p := range cfg.Providers {
		address, err := providers.Address(p.Source, tofu)
		if err != nil {
			return sim, err
		}
		sim.served = append(sim.served, address)
	}
	sim.mocks = mocked(cfg.Mocks)
	for i, m := range sim.mocks {
		address, err := providers.Resolve(m.Provider, tree, tofu)
		if err != nil {
			return sim, err
		}
		sim.mocks[i].Provider = address // a fuller tree must not resolve it to another
		sim.mocked = append(sim.mocked, address)
	}
	return sim, nil
}

func (sim simulation) has(address string) bool {
	return slices.Contains(sim.served, address) || slices.Contains(sim.mocked, address)
}

// pretended returns the addresses of plan's changes that only a mock will see.
func (sim simulation) pretended(plan *tfplan.Plan) (addresses []string) {
	for _, c := range plan.Changes() {
		if slices.Contains(sim.mocked, c.Provider) {
			addresses = append(addresses, c.Address.String())
		}
	}
	return addresses
}

// fits fails unless the state that record describes was made under the same simulation.
func (sim simulation) fits(record ledger.Record) error {
	same := func(a, b []string) bool { return slices.Equal(union(a, nil), union(b, nil)) }
	if !record.Armed() || same(sim.served, record.Served) && same(sim.mocked, record.Mocked) {
		return nil
	}
	return fmt.Errorf("the sandbox's state was made with other Providers or Mocks (served: [%s], mocked: [%s]); destroy it first",
		strings.Join(record.Served, ", "), strings.Join(record.Mocked, ", "))
}

// revival returns the providers that a teardown needs when those of the last apply are no longer running.
func revival(cfg Config, record ledger.Record, tree *source.Tree) (providers.Options, error) {
	o := providers.Options{Dir: tree.Dir, Tofu: record.Tofu, Tree: tree}
	offered, err := simulate(cfg, tree, record.Tofu)
	if err != nil {
		return o, err
	}
	for _, p := range record.Providers {
		o.Installed = append(o.Installed, initcache.Provider(p))
	}
	for _, address := range record.Served {
		i := slices.Index(offered.served, address)
		if i < 0 {
			return o, fmt.Errorf("its provider %s lived in a process that is gone, and no other may be given its state; "+
				"sweep from Go with SweepOptions.Providers, or forget the sandbox", address)
		}
		o.Served = append(o.Served, served(cfg.Providers)[i])
	}
	for _, address := range record.Mocked {
		mock := providers.Mock{Provider: address}
		if i := slices.Index(offered.mocked, address); i >= 0 {
			mock.Stubs = offered.mocks[i].Stubs
		}
		o.Mocks = append(o.Mocks, mock)
	}
	return o, nil
}

// addCrashes adds to a failure the output of each provider that died during the command.
func (r *Runner) addCrashes(host *providers.Host, failure *Error) {
	for _, crash := range host.Report().Crashes {
		failure.Output = strings.TrimSpace(failure.Output + "\n" + r.obs.mask(crash.Error()))
		failure.killed = true
	}
	// One that Terraform started itself is known only by what Terraform says.
	failure.killed = failure.killed || slices.ContainsFunc(failure.Diagnostics, func(d Diagnostic) bool {
		return d.Summary == "Plugin did not respond" || d.Summary == "Request cancelled" || d.Summary == "Plugin error"
	})
}
