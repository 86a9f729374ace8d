package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/retention"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// This file holds the plans that a sandbox will not apply, because teardown could not undo them.

// refuseToLose fails if plan would drop from the state, alive, an object that the journal does not hold.
// That takes a provider which Terraform starts itself, or a sandbox of record format 1.
func (s *Sandbox) refuseToLose(m Module, plan *tfplan.Plan) error {
	if !s.entry.Record.Unjournaled {
		return nil
	}
	state, torn := s.entry.State()
	j, err := journal.Open(s.entry.JournalPath())
	if err := errors.Join(torn, err); err != nil {
		return err
	}
	atRisk := map[string]statefile.Object{}
	for _, o := range state.Objects() {
		_, known := journaled(j, o)
		if !known && o.Provider != source.BuiltInProvider && !slices.Contains(s.standIns.mocked, o.Provider) && !s.entry.Record.IsImported(o.Address) {
			atRisk[o.Address] = o
		}
	}

	for _, c := range plan.Changes() {
		o, risked := atRisk[addressBefore(c)]
		forgets := c.Action == tfplan.Forget || c.Action == tfplan.ForgetAndCreate
		if risked && (forgets || c.Destroys() && retention.Lift(o.Attributes()) != nil) {
			err = errors.Join(err, fmt.Errorf("the plan forgets %s, which no teardown could then destroy; check this plan without applying it", c.Name()))
		}
	}
	// A provider that is sent to another region finds nothing there, and Terraform then drops its objects from the state.
	for _, c := range plan.Drift() {
		if _, risked := atRisk[addressBefore(c)]; risked && c.Action == tfplan.Delete && configuresProviders(s.tree) && !s.isAsApplied(m) {
			err = errors.Join(err, fmt.Errorf("%s cannot be found under the new variables or module, and would be left alive "+
				"if they send its provider to another region or account; destroy before that change, "+
				"or if it was deleted outside Terraform, apply before it", c.Name()))
		}
	}
	return err
}

// isAsApplied reports whether m has the files and the variables of the last apply.
func (s *Sandbox) isAsApplied(m Module) bool {
	stored, _ := os.ReadFile(s.entry.VarFile()) // if unreadable, they count as changed
	return s.applied.Tree == m.Tree && bytes.Equal(stored, m.Stored) && bytes.Equal(s.applied.Ephemeral, m.Ephemeral)
}

func configuresProviders(tree *source.Tree) bool {
	for m := range tree.Modules() {
		if len(m.OfType("provider")) > 0 {
			return true
		}
	}
	return false
}

// isAmong reports whether the object that c is about has, before the change, one of the sorted addresses.
func isAmong(c *tfplan.Change, addresses []string) bool {
	_, found := slices.BinarySearch(addresses, addressBefore(c))
	return found && c.Action != tfplan.Create
}

func addressBefore(c *tfplan.Change) string { return cmp.Or(c.PreviousAddress, c.Address).String() }

// importedAfter returns the addresses that imported objects will have once plan is applied,
// given those that they have now. It refuses a plan that would harm one. What a mock imports is not real.
func importedAfter(plan *tfplan.Plan, now, mocked []string, allow bool) (after []string, err error) {
	if len(now) == 0 && !slices.ContainsFunc(plan.Changes(), func(c *tfplan.Change) bool { return c.Importing }) {
		return nil, nil
	}
	for _, c := range plan.Resources() {
		switch {
		case !isAmong(c, now) && (!c.Importing || slices.Contains(mocked, c.Provider)):
		case c.Importing && !allow:
			err = errors.Join(err, fmt.Errorf("the plan imports %s, which this sandbox did not create; "+
				"set "+setting.AllowImports+" to apply it, and teardown will leave that object alive", c.Name()))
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
