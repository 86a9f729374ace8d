package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// apply records the sandbox before Terraform can create anything, and accounts for the run afterward.
func (s *sandbox) apply(_ context.Context, in *inputs, plan *tfplan.Plan, run func(log string) error) error {
	record := &s.entry.Record
	imported, err := importedAfter(plan, record.Imported, s.r.cfg.AllowImports)
	if err := errors.Join(err, s.refuseToAbandon(plan)); err != nil {
		return err
	}
	record.Imported, record.Pretended = union(record.Imported, imported), s.simulated.pretended(plan)
	if err := s.arm(in); err != nil {
		return err
	}

	err = run(s.entry.Journal())
	failed, _ := errors.AsType[*Error](err)
	undisturbed := err == nil || failed != nil && !failed.killed && !failed.cancelled()
	if undisturbed {
		s.appliedAt = time.Now()
	}
	return errors.Join(err, s.entry.Settle(undisturbed), s.trackImports(imported, err == nil))
}

// refuseToAbandon fails if plan drops from the state, alive, a real object that the sandbox created.
func (s *sandbox) refuseToAbandon(plan *tfplan.Plan) (err error) {
	const builtIn = "terraform.io/builtin/terraform"
	for _, c := range plan.Changes() {
		forgets := c.Action == tfplan.Forget || c.Action == tfplan.ForgetAndCreate
		exists := c.Provider != builtIn && !slices.Contains(s.simulated.mocked, c.Provider)
		if forgets && exists && !isAmong(c, s.entry.Record.Imported) {
			err = errors.Join(err, fmt.Errorf("the plan forgets %s, which no teardown could then destroy; check this plan without applying it", c.Name()))
		}
	}
	return err
}

// isAmong reports whether the object that c is about has, before the change, one of the sorted addresses.
func isAmong(c *tfplan.Change, addresses []string) bool {
	_, found := slices.BinarySearch(addresses, addressBefore(c))
	return found && c.Action != tfplan.Create
}

func addressBefore(c *tfplan.Change) string { return cmp.Or(c.PreviousAddress, c.Address).String() }

// arm makes the present copy and variables the ones that teardown uses.
func (s *sandbox) arm(in *inputs) error {
	record, binary := &s.entry.Record, s.r.binary
	record.Binary, record.Version, record.Tofu = binary.Path, binary.Version.String(), binary.OpenTofu
	record.Parallelism = s.r.cfg.Parallelism
	record.Workdir, _ = filepath.Rel(s.copy.Top, s.copy.Dir)
	record.Copied = s.copied
	record.Ephemeral = slices.Sorted(maps.Keys(in.ephemeral))
	record.Served, record.Mocked = s.simulated.served, s.simulated.mocked

	var reached []string
	record.Providers = nil
	for _, p := range s.installed {
		record.Providers = append(record.Providers, ledger.Provider(p))
		if !s.simulated.has(p.Address) {
			reached = append(reached, p.Address)
		}
	}
	record.Account = ledger.NewAccount(reached, s.env)

	s.ephemeral, s.appliedAt = in.ephemeral, time.Time{}
	return s.entry.Arm(s.r.tree, s.variables(in), s.watchdogEnv())
}

// importedAfter returns the addresses that imported objects will have once plan is applied,
// given those that they have now. It refuses a plan that would harm one.
func importedAfter(plan *tfplan.Plan, now []string, allow bool) (after []string, err error) {
	if len(now) == 0 && !slices.ContainsFunc(plan.Changes(), func(c *tfplan.Change) bool { return c.Importing }) {
		return nil, nil
	}
	for _, c := range plan.Resources() {
		switch {
		case !c.Importing && !isAmong(c, now):
		case c.Importing && !allow:
			err = errors.Join(err, fmt.Errorf("the plan imports %s, which this sandbox did not create; "+
				"set Config.AllowImports to apply it, and teardown will leave that object alive", c.Name()))
		case c.Destroys():
			err = errors.Join(err, fmt.Errorf("the plan would destroy %s, which is imported; a sandbox never destroys what it did not create", c.Name()))
		case c.Remains() && c.Action != tfplan.ForgetAndCreate:
			after = append(after, c.Address.String())
		}
	}
	slices.Sort(after)
	return after, errors.Join(err, refuseToLoseTrack(plan, now))
}

// refuseToLoseTrack fails unless plan says what becomes of each imported object. One that only
// refreshes carries out moves without listing them, and teardown would take a moved object for its own.
func refuseToLoseTrack(plan *tfplan.Plan, imported []string) error {
	known := map[string]bool{}
	gone := slices.DeleteFunc(plan.Drift(), func(c *tfplan.Change) bool { return c.Action != tfplan.Delete })
	for _, c := range slices.Concat(plan.Resources(), gone) {
		if c.Action != tfplan.Create {
			known[addressBefore(c)] = true
		}
	}
	if slices.ContainsFunc(imported, func(address string) bool { return !known[address] }) {
		return errors.New("the plan moves an imported object without saying where, so teardown could not spare it; apply a whole plan first")
	}
	return nil
}

// trackImports narrows the record to where the imported objects are now. After a
// failure an object may be at its old address or its new one, so both are spared.
func (s *sandbox) trackImports(planned []string, applied bool) error {
	record := &s.entry.Record
	if len(record.Imported) == 0 {
		return nil
	}
	if applied {
		record.Imported = planned
		return s.entry.Save()
	}
	state, err := s.entry.State()
	if err != nil {
		return err
	}
	objects := state.Objects()
	record.Imported = slices.DeleteFunc(record.Imported, func(address string) bool {
		return !slices.ContainsFunc(objects, func(o statefile.Object) bool { return o.Address == address })
	})
	return s.entry.Save()
}

// union returns the strings of both lists, sorted.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
