package tfrunner

import (
	"context"
	"errors"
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
	if err := errors.Join(err, s.refuseToAbandon(plan), s.refuseToStrand(in, plan), s.refuseHarm(in, plan)); err != nil {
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

	s.ephemeral, s.appliedModule, s.appliedAt = in.ephemeral, in.tree, time.Time{}
	return s.entry.Arm(s.r.tree, s.variables(in), s.watchdogEnv())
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
