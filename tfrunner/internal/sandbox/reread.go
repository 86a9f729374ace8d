package sandbox

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/memfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// A rereadRequest asks for a sandbox's objects as their providers see them now.
type rereadRequest struct {
	Env       map[string]string
	Variables [][]byte // each as JSON, or nil
	Resumed   bool     // the module may have changed, so only a plan shows where its providers now lead
}

type reread struct {
	Sight   account.Sight
	Secrets []string
	Errors  []engine.Diagnostic // of the plan, if its failure is why the objects could not be read
	Failure string              // any other reason
}

// reread reads the objects again, and changes neither the state nor the journal.
// Those that a plan does not find, as when a data source fails, are read without Terraform.
func (x *executor) reread(ctx context.Context, request rereadRequest) (result reread, _ error) {
	defer x.journal.Freeze()()
	t := &teardown{executor: x, teardownRequest: teardownRequest{Env: request.Env}}
	refreshed, err := t.refresh(ctx, request.Variables)
	if !request.Resumed && !x.entry.Record.Unjournaled {
		err = nil
	}
	sight, found := account.Sight{Accounts: map[string]string{}}, map[string]bool{}
	for _, o := range refreshed.Objects() {
		sight.Objects, found[o.Address] = append(sight.Objects, accountObject(o.Address, o.Provider, "", o.Attributes())), true
	}
	state, _ := x.entry.State() // a torn one is reported by what follows
	objects, entries := accountObjects(x.entry.Record, state, x.journal)
	for _, o := range objects {
		own, known := entries[o.Address]
		if !known || found[o.Address] || o.CutOff {
			continue
		}
		if _, asked := sight.Accounts[o.Block]; !asked && o.AccountNumber() != "" {
			sight.Accounts[o.Block] = x.host.AccountOf(ctx, own)
		}
		if err != nil || request.Resumed && o.Address != lostName(own) {
			continue
		}
		var now []byte
		if now, err = x.host.Reread(ctx, own); now != nil {
			sight.Objects = append(sight.Objects, accountObject(o.Address, o.Provider, "", now))
		}
	}
	result = reread{Sight: sight, Secrets: slices.Concat(t.report.Secrets, x.host.Report().Secrets)}
	if failed, ok := errors.AsType[*engine.Error](err); ok {
		result.Errors = slices.DeleteFunc(failed.Diagnostics, func(d engine.Diagnostic) bool { return d.Severity != "error" })
	}
	if err != nil && len(result.Errors) == 0 {
		result.Failure = err.Error()
	}
	return result, nil
}

// refresh returns the state as a refresh would leave it.
func (t *teardown) refresh(ctx context.Context, variables [][]byte) (state statefile.State, err error) {
	var secrets memfile.Set
	defer secrets.Close()
	for i, content := range variables {
		if path := filepath.Join(t.host.SocketDir(), fmt.Sprintf("reread-%d.tfvars.json", i)); content != nil {
			t.varFiles, err = append(t.varFiles, path), errors.Join(err, secrets.Write(path, content))
		}
	}
	if err != nil {
		return state, err
	}
	if root, err := source.Load(t.entry.Workdir(), t.entry.Record.Tofu); err == nil && t.entry.Record.Generation == 0 {
		_ = replica.Replica{Dir: root.Dir}.Isolate(root) // a copy of format 1 still has its backend block; the plan reports a failure
	}
	path := filepath.Join(t.Dir, "reread.tfplan")
	defer os.Remove(path)
	if err := t.run(ctx, "plan", "-refresh-only", "-out="+path); err != nil {
		return state, err
	}
	plan, err := zip.OpenReader(path)
	if err != nil {
		return state, err
	}
	defer plan.Close()
	data, err := fs.ReadFile(plan, "tfstate")
	if err != nil {
		return state, err
	}
	return statefile.Parse(data)
}
