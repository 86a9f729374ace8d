package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// This file keeps a teardown or a resumed sandbox out of any account but the one that its objects are in.

// accountSetup returns what the real providers of a record are configured from. The tree is
// the copy's, or nil if that cannot be read, and copied lists the files in it that no provider wrote.
func (s *Sandbox) accountSetup(record ledger.Record, tree *source.Tree, copied []string, m Module) account.Setup {
	setup := account.Setup{Providers: realProviders(record), Env: s.options.Env, Generated: func(path string) bool {
		relative, err := filepath.Rel(s.entry.Tree(), path)
		return err == nil && filepath.IsLocal(relative) && !slices.Contains(copied, relative)
	}}
	setup.Programs = map[string]string{}
	for _, p := range record.Providers {
		setup.Programs[p.Address] = p.Binary
	}
	if tree != nil {
		setup.Module = eval.Root(tree, m.Stored, m.Ephemeral)
	}
	return setup
}

// realProviders returns the addresses of those that are neither served nor mocked.
func realProviders(record ledger.Record) (addresses []string) {
	for _, p := range record.Providers {
		if !slices.Contains(record.Served, p.Address) && !slices.Contains(record.Mocked, p.Address) {
			addresses = append(addresses, p.Address)
		}
	}
	return addresses
}

// CheckResumed fails if the sandbox was kept, and m or the environment may lead to another account than its objects are in.
// It calls ready, which must call Init, only if the providers have to be asked.
func (s *Sandbox) CheckResumed(ctx context.Context, m Module, ready func() error) error {
	if !s.entry.Record.Armed() {
		return nil
	}
	tree, err := source.LoadTree(s.Dir(), source.Options{Tofu: s.entry.Record.Tofu, Reuse: m.Tree})
	if err == nil {
		err = s.checkAccount(ctx, s.accountSetup(s.entry.Record, tree, s.copied, m), m, true, ready)
	}
	if err != nil {
		return fmt.Errorf("resume the kept sandbox %s: %w", s.ID(), err)
	}
	return nil
}

// appliedSetup is accountSetup for the module and the variables of the last apply.
func (s *Sandbox) appliedSetup() (account.Setup, Module) {
	record := s.entry.Record
	stored, _ := os.ReadFile(s.entry.VarFile())                                      // without these two,
	tree, _ := source.LoadTree(s.entry.Workdir(), source.Options{Tofu: record.Tofu}) // settings count as changed
	m := Module{Stored: stored, Ephemeral: s.applied.Ephemeral}
	return s.accountSetup(record, tree, record.Copied, m), m
}

// checkSwept is CheckResumed for a sweep.
func (s *Sandbox) checkSwept(ctx context.Context) error {
	setup, m := s.appliedSetup()
	defer s.stopStandIns() //nolint:errcheck // the teardown starts its own
	return s.checkAccount(ctx, setup, m, false, func() error {
		if _, err := s.takeInventory(ctx); err != nil {
			return err
		}
		_, err := s.restoreApplied(ctx)
		return err
	})
}

// checkSinceApply fails if a credentials file or a kubeconfig has been switched to another account since this run applied.
// The providers must be running.
func (s *Sandbox) checkSinceApply(ctx context.Context) error {
	if s.applied.Tree == nil && !s.abandoned { // this run has not applied, so a sweep or CheckResumed has checked
		return nil
	}
	if len(realProviders(s.entry.Record)) == 0 { // there is no account, so the module need not be read
		return nil
	}
	setup, m := s.appliedSetup()
	setup.SameRun = true
	return s.checkAccount(ctx, setup, m, false, func() error { return nil })
}

func (s *Sandbox) checkAccount(ctx context.Context, setup account.Setup, m Module, resumed bool, ready func() error) error {
	if s.options.SameAccount || len(s.entry.Record.Account.InQuestion(setup)) == 0 {
		return nil
	}
	j, err := journal.Open(s.entry.JournalPath())
	if err != nil {
		return err
	}
	state, _ := s.entry.State() // a torn one is reported by what follows
	s.options.Observer.Hide(state.Secrets()...)
	objects, _ := accountObjects(s.entry.Record, state, j)

	if setup.Override = setting.SweepSameAccount; resumed {
		setup.Override = setting.SameAccount
	}
	err = s.entry.Record.Account.Check(setup, objects, func() (account.Sight, error) {
		if err := ready(); err != nil {
			return account.Sight{}, err
		}
		tf, err := s.Terraform(engine.Terraform{})
		if err != nil {
			return account.Sight{}, err
		}
		found, err := opReread.call(ctx, s, rereadRequest{Env: tf.Env, Variables: [][]byte{m.Stored, m.Ephemeral}, Resumed: resumed})
		s.options.Observer.Hide(found.Secrets...)
		if len(found.Errors) > 0 {
			err = fmt.Errorf("reading the objects failed: %s", s.screened(setup.Module, found.Errors, false)[0].Summary)
		} else if found.Failure != "" {
			err = errors.New(found.Failure)
		}
		return found.Sight, err
	})
	if err != nil {
		return errors.Join(engine.ContextError(ctx), errors.New(s.options.Observer.Mask(err.Error())))
	}
	return nil
}

// accountObjects returns what the sandbox has yet to destroy or to ask about, and by their addresses the journal's entries for them.
func accountObjects(record ledger.Record, state statefile.State, j *journal.Journal) (objects []account.Object, entries map[string]journal.Object) {
	entries = map[string]journal.Object{}
	stated := map[int]bool{}
	for _, o := range state.Objects() {
		own, known := journaled(j, o)
		if record.IsImported(o.Address) || known && !own.Alive() {
			continue
		}
		if known {
			stated[own.Seq], entries[o.Address] = true, own
		}
		objects = append(objects, accountObject(o.Address, o.Provider, cmp.Or(own.Config, o.ProviderBlock), o.Attributes()))
	}
	for _, o := range j.Objects(func(o journal.Object) bool { return o.Alive() && !stated[o.Seq] }) {
		objects, entries[lostName(o)] = append(objects, accountObject(lostName(o), o.Provider, o.Config, o.State)), o
	}
	// What is in doubt will be looked for, so its account must be the same too.
	for _, o := range j.Objects(journal.Object.InDoubt) {
		if !slices.ContainsFunc(objects, func(other account.Object) bool { return other.Block == o.Config && !other.CutOff }) {
			object := accountObject(lostName(o), o.Provider, o.Config, o.State)
			object.CutOff = o.Status == journal.Creating
			objects, entries[object.Address] = append(objects, object), o
		}
	}
	return objects, entries
}

func accountObject(address, provider, block string, attributes []byte) account.Object {
	o := account.Object{Address: address, Provider: provider, Block: block}
	_ = json.Unmarshal(attributes, &o.Attributes) // what is no object shows no account
	return o
}

// lostName names an object that the state lacks, and that may have no address.
func lostName(o journal.Object) string { return fmt.Sprintf("%s (create number %d)", o.Type, o.Seq) }
