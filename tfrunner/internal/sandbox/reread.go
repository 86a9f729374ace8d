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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// A rereadRequest asks for a sandbox's objects as their providers see them now.
type rereadRequest struct {
	Env       map[string]string
	Variables [][]byte // each as JSON, or nil
	Lost      []int    // the journal's objects that the state lacks
	NeedsPlan bool     // the journal cannot stand in for a plan that fails
}

type reread struct {
	Objects []account.Object
	Secrets []string
	Errors  []engine.Diagnostic // of the plan, if its failure is why the objects could not be read
}

// reread reads the objects again, and changes neither the state nor the journal.
func (x *executor) reread(ctx context.Context, request rereadRequest) (found reread, err error) {
	defer x.journal.Freeze()()
	t := &teardown{executor: x, teardownRequest: teardownRequest{Env: request.Env}}
	refreshed, err := t.refresh(ctx, request.Variables)
	for _, o := range refreshed.Objects() {
		found.Objects = append(found.Objects, accountObject(o.Address, o.Provider, "", o.Attributes()))
	}
	unread := map[int]string{}
	for _, seq := range request.Lost {
		unread[seq] = lostName(x.journal.Get(seq))
	}
	if err != nil && !request.NeedsPlan { // as when a data source fails
		err = nil
		for seq, o := range t.inState() {
			unread[seq] = o.Address
		}
	}
	for seq, address := range unread {
		if err != nil {
			break
		}
		var state []byte
		if state, err = x.host.Reread(ctx, x.journal.Get(seq)); state != nil {
			found.Objects = append(found.Objects, accountObject(address, x.journal.Get(seq).Provider, "", state))
		}
	}
	found.Secrets = slices.Concat(t.report.Secrets, x.host.Report().Secrets)
	if failed, ok := errors.AsType[*engine.Error](err); ok {
		found.Errors = slices.DeleteFunc(failed.Diagnostics, func(d engine.Diagnostic) bool { return d.Severity != "error" })
	}
	if len(found.Errors) > 0 {
		return found, nil
	}
	return found, err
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
