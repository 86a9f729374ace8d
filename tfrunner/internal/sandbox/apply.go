package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Apply records the sandbox before Terraform can create anything, calls run, and accounts for that run afterward.
// Run applies plan and sends Terraform's output to log. It reports whether neither Terraform nor a provider was cut off.
func (s *Sandbox) Apply(ctx context.Context, m Module, tf engine.Terraform, plan *tfplan.Plan, run func(log string) (undisturbed bool, err error)) error {
	next := s.entry.Record
	imported, err := importedAfter(plan, union(next.Imported, s.takenOver()), s.standIns.mocked, s.options.AllowImports)
	if err := errors.Join(err, s.refuseToLose(m, plan), s.refuseHarm(m, plan)); err != nil {
		return err
	}
	next.Imported, next.Unwatched = union(next.Imported, imported), s.unwatched(plan)
	if err := s.arm(ctx, m, tf, next); err != nil {
		return err
	}

	undisturbed, err := run(s.entry.ApplyLog())
	if undisturbed {
		s.appliedAt = time.Now()
	}
	_, unsettled := opSettle.call(context.WithoutCancel(ctx), s, undisturbed)
	if s.supervisor.Gone() { // as err says
		unsettled = nil
	}
	untracked := s.trackImports(imported, err == nil)
	if err == nil {
		err = s.followState()
	}
	return errors.Join(err, unsettled, untracked)
}

// takenOver returns the addresses of the objects that were there before their creates. They count as imported.
func (s *Sandbox) takenOver() (addresses []string) {
	if !s.options.AllowImports {
		return nil
	}
	state, _ := s.entry.State() // without these two, the proxy still deletes none
	if j, err := journal.Open(s.entry.JournalPath()); err == nil {
		for _, o := range state.Objects() {
			if own, known := journaled(j, o); known && own.Before == journal.Present {
				addresses = append(addresses, o.Address)
			}
		}
	}
	return addresses
}

// unwatched returns the addresses of plan's creates that may leave something behind which the journal does not see.
func (s *Sandbox) unwatched(plan *tfplan.Plan) (addresses []string) {
	provisioned := s.provisioned(s.tree, false)
	for _, c := range plan.Changes() {
		address := c.Address.String()
		runsCommands := existsOnlyInState(c.Address.Type) && slices.Contains(provisioned, statefile.Block(address))
		creates := c.Action == tfplan.Create || c.Action == tfplan.ForgetAndCreate || c.Destroys() && c.Remains()
		if creates && (slices.Contains(s.bypassing, c.Provider) || c.Provider == source.BuiltInProvider && runsCommands) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Arm readies the sandbox for commands that create objects without a plan of ours, as `terraform test` does.
func (s *Sandbox) Arm(ctx context.Context, m Module, tf engine.Terraform) error {
	return s.arm(ctx, m, tf, s.entry.Record)
}

// arm makes the present copy and variables the ones that teardown uses.
func (s *Sandbox) arm(ctx context.Context, m Module, tf engine.Terraform, next ledger.Record) error {
	next.Binary, next.Version, next.Tofu = tf.Binary, tf.Version.String(), tf.Tofu
	next.Parallelism, next.Plain = s.options.Parallelism, s.options.Plain
	next.Workdir, _ = filepath.Rel(s.copy.Top, s.copy.Dir)
	next.Copied = s.copied
	next.Served, next.Mocked = s.standIns.served, s.standIns.mocked
	next.Unjournaled = next.Unjournaled || len(s.bypassing) > 0

	var ephemeral map[string]json.RawMessage
	_ = json.Unmarshal(m.Ephemeral, &ephemeral) // nil if there are none
	next.Ephemeral = slices.Sorted(maps.Keys(ephemeral))

	next.Providers = nil
	for _, p := range s.installed {
		next.Providers = append(next.Providers, ledger.Provider(p))
	}
	next.Account = account.Take(s.accountSetup(next, s.tree, s.copied, m))

	if err := s.entry.Arm(next, m.Stored); err != nil {
		return err
	}
	s.applied, s.appliedAt = m, time.Time{}
	_, err := opArm.call(ctx, s, m.Ephemeral)
	return err
}

// trackImports narrows the record to where the imported objects are now. After a
// failure an object may be at its old address or its new one, so both are spared.
func (s *Sandbox) trackImports(planned []string, applied bool) error {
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
