package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/memfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

const (
	retryPause = 2 * time.Second // before the last try, after a provider has failed to delete
	stopGrace  = 3 * time.Second // between the end of a teardown's time and the killing of its processes
)

// A teardownRequest holds the parts of a teardown that depend on who asks for it.
type teardownRequest struct {
	Env         map[string]string // with the mocks and served providers of the process that asks
	Log         string            // an existing file, which takes the events
	Fresh       bool              // the state was written a moment ago, so the first try can do without a refresh
	Stubbed     bool              // mocks have stubs, which may want to see each delete
	SameAccount bool              // other credentials are known to be of the same account
	Absent      []string          // served providers that are gone, and whose objects must wait
}

// A teardown is one attempt to destroy all that a sandbox has created.
type teardown struct {
	*executor
	teardownRequest

	events      *os.File
	varFiles    []string
	provisioned []string // the blocks that have a destroy-time provisioner
	report      providers.Report

	failure            error    // of the last destroy
	deleteFailed       bool     // in it, a provider failed to delete
	provisionersFailed []string // in it, by address
}

// tearDown destroys what the inventory lists. It leaves the copy changed, so that it must be made again before another plan.
func (x *executor) tearDown(ctx context.Context, request teardownRequest) (inventory, error) {
	t := &teardown{executor: x, teardownRequest: request, varFiles: []string{x.entry.VarFile()}}
	t.events, _ = os.OpenFile(request.Log, os.O_WRONLY|os.O_APPEND, 0) // without it, only progress is lost
	defer t.events.Close()
	var secrets memfile.Set
	defer secrets.Close()
	defer x.host.TearDown()()

	canDestroy := t.prepare(&secrets)
	t.askAgain(ctx)
	if canDestroy == nil {
		t.deleteNewest(ctx)
		t.destroyAll(ctx)
	}
	if t.deleteFailed {
		pause(ctx, retryPause)
	}
	if canDestroy == nil && t.lacksSettings() {
		_ = t.run(ctx, "plan", "-refresh=false") // it need only get as far as configuring the providers
	}
	deleted, problems := t.deleteAlive(ctx)
	again := func() {
		more, left := t.deleteAlive(ctx)
		deleted, problems = deleted || more, left
	}
	if len(problems) > 0 && !t.deleteFailed { // a delete may only have been slow to show
		pause(ctx, retryPause)
		again()
	}
	if t.settleDoubts(ctx) {
		again()
	}
	if canDestroy == nil && (deleted || t.deleteFailed && t.entry.Record.Unjournaled) && t.dropDeleted() && len(problems) == 0 {
		t.destroy(ctx, true)
	}

	inv := x.inventory(t.isHarmless)
	if len(inv.Remaining) > 0 {
		inv = x.inventory(t.isHarmless, append(problems, canDestroy)...)
		inv.explain(t.failure)
	} else if inv.InDoubt && ctx.Err() != nil {
		inv.Problems = append(inv.Problems, "there was no time to ask again about objects that may be alive")
	}
	inv.Report = t.report
	inv.Report.Add(x.host.Report())
	return inv, nil
}

// prepare lets Terraform destroy the copy. If it cannot, the journal's objects are deleted without it.
func (t *teardown) prepare(secrets *memfile.Set) error {
	record := t.entry.Record
	tree, err := source.LoadTree(t.entry.Workdir(), source.Options{Tofu: record.Tofu})
	if err != nil {
		return err
	}
	t.provisioned = tree.Provisioned(true)
	if len(t.Absent) > 0 {
		return fmt.Errorf("its provider %s lived in a process that is gone, and no other may be given its state; "+
			"sweep from Go with "+setting.SweepProviders+", or forget the sandbox", t.Absent[0])
	}
	if t.ephemeral != nil {
		path := filepath.Join(t.host.SocketDir(), "ephemeral.tfvars.json")
		t.varFiles = append(t.varFiles, path)
		err = secrets.Write(path, t.ephemeral)
	}
	_, unedited := t.entry.EditState(func(o statefile.Object) statefile.Change {
		switch own, known := t.journaled(o); {
		case record.IsImported(o.Address) || known && own.Before == journal.Present:
			return statefile.Remove
		case !known: // the proxy does this for those that it knows
			return statefile.LiftRetention
		}
		return t.dropGone(o)
	})
	return errors.Join(err, unedited, replica.Replica{Top: t.entry.Tree(), Dir: tree.Dir}.AllowDestroy(tree))
}

// destroyAll runs Terraform until the state is empty, or nothing more can be tried.
// A refresh finds the objects that are gone already, but a failing data source blocks it.
func (t *teardown) destroyAll(ctx context.Context) {
	for _, refresh := range []bool{!t.Fresh, t.Fresh} {
		if !t.hasWork() || ctx.Err() != nil {
			return
		}
		t.destroy(ctx, refresh)
	}
	for ctx.Err() == nil && t.passFailedProvisioners() {
		t.destroy(ctx, false)
	}
}

// hasWork reports whether the state holds anything that needs Terraform to destroy it. An object of the journal that exists
// only in the state has no order to keep, so unless it has a provisioner its provider deletes it sooner without. A mocked one needs
// no delete at all, unless a stub is to see that.
func (t *teardown) hasWork() bool {
	state, _ := t.entry.State() // a torn one is reported in the inventory
	return slices.ContainsFunc(state.Objects(), func(o statefile.Object) bool {
		if slices.Contains(t.entry.Record.Mocked, o.Provider) {
			return !t.isHarmless(o)
		}
		_, known := t.journaled(o)
		return !known || !guard.IsStateOnly(o.Provider) || t.hasProvisioner(o.Address)
	})
}

func (t *teardown) destroy(ctx context.Context, refresh bool) {
	t.deleteFailed, t.provisionersFailed = false, nil
	t.failure = t.run(ctx, "destroy", "-auto-approve", fmt.Sprintf("-refresh=%t", refresh))
	if _, err := t.entry.State(); err != nil && !t.entry.Record.Unjournaled {
		_ = t.entry.RestoreGoodState() // else the inventory reports it
	}
}

func (t *teardown) run(ctx context.Context, args ...string) error {
	args = append(args, "-json", "-input=false", "-lock-timeout=1m", engine.Parallelism(t.entry.Record.Parallelism))
	for _, path := range t.varFiles {
		args = append(args, "-var-file="+path)
	}
	tf := engine.Terraform{Binary: t.entry.Engine(), Dir: t.entry.Workdir(), Env: t.Env}
	tf.Launcher = func(ctx context.Context, p engine.Process) (engine.Exit, error) {
		p.Grace = stopGrace
		result, err := t.launch(ctx, p)
		t.report.Add(result.Report)
		return result.Exit, err
	}
	log := filepath.Join(t.Dir, "destroy.log")
	defer os.Remove(log)
	_, err := tf.Run(ctx, engine.Command{Args: args, Log: log, OnMessage: t.onMessage})
	return err
}

func (t *teardown) onMessage(m engine.Message) {
	switch m.Type {
	case engine.ProvisionErrored:
		t.provisionersFailed = append(t.provisionersFailed, m.Hook.Resource.Addr)
	case engine.ApplyErrored:
		t.deleteFailed = t.deleteFailed || !slices.Contains(t.provisionersFailed, m.Hook.Resource.Addr)
	}
	_, _ = t.events.Write(m.Encode()) // only progress is lost
}

// passFailedProvisioners keeps the objects whose destroy-time provisioners failed from holding up those that they depend on.
// One that exists only for its provisioner stays for a sweep to try again. Any other is destroyed without, and noted.
func (t *teardown) passFailedProvisioners() bool {
	changed, err := t.entry.EditState(func(o statefile.Object) statefile.Change {
		switch {
		case !slices.Contains(t.provisionersFailed, o.Address):
			return statefile.Keep
		case !existsOnlyInState(o.Type):
			t.journal.Note(journal.Note{Kind: journal.ProvisionerSkipped, Address: o.Address, ID: o.ID})
			return statefile.Taint
		}
		return statefile.Detach
	})
	return changed && err == nil
}

func existsOnlyInState(typeName string) bool {
	return typeName == "terraform_data" || typeName == "null_resource"
}

// isHarmless reports whether leaving an object in the state leaves nothing behind.
func (t *teardown) isHarmless(o statefile.Object) bool {
	unreal := existsOnlyInState(o.Type) || slices.Contains(t.entry.Record.Mocked, o.Provider) && !t.Stubbed
	return unreal && t.provisioned != nil && !t.hasProvisioner(o.Address)
}

func (t *teardown) hasProvisioner(address string) bool {
	return slices.Contains(t.provisioned, statefile.Block(address))
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
