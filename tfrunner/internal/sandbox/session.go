package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/account"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// This file is the executor's side of the commands whose plans tfrunner does not see: a suite's, and another tool's.

type handoverRequest struct {
	Env    map[string]string
	Limits providers.Limits
}

// handOver returns the environment for another tool.
func (x *executor) handOver(ctx context.Context, request handoverRequest) (map[string]string, error) {
	if x.host == nil {
		return nil, errNotConnected
	}
	session, err := x.host.Open(context.WithoutCancel(ctx), providers.Terms{Limits: request.Limits})
	if err != nil {
		return nil, err
	}
	return x.environment(request.Env, session)
}

type testRequest struct {
	Process engine.Process
	Terms   Terms
	Public  []string // the values of the variables that are no secrets
}

type tested struct {
	Launched launched
	Refusals []providers.Refusal
}

// test runs one test command.
func (x *executor) test(ctx context.Context, request testRequest) (result tested, err error) {
	if x.host == nil {
		return result, errNotConnected
	}
	terms, p := request.Terms, request.Process
	session, err := x.host.Open(ctx, terms.Terms)
	if err != nil {
		return result, err
	}
	defer func() { result.Refusals = session.Close() }()
	x.public.add(request.Public)
	p.Env = account.Withhold(p.Env, terms.Mocked, x.unproxied)

	owed := filepath.Join(x.Dir, owedPrefix+filepath.Base(p.Log))
	if len(terms.Provisioned) > 0 {
		list, _ := json.Marshal(terms.Provisioned) // strings cannot fail
		if err := os.WriteFile(owed, list, 0o600); err != nil {
			return result, err
		}
	}
	result.Launched, err = x.launchIn(ctx, session, p)
	if len(terms.Provisioned) > 0 && !result.Launched.Exit.Crashed {
		x.noteLeftProvisioners(p.Log, terms.Provisioned, owed)
	}
	return result, err
}

// owedPrefix starts the name of a file that lists the blocks whose destroy-time provisioners a test command has yet to run.
// The engine keeps a suite's state in memory, so no teardown can run them.
const owedPrefix = "owed-"

// noteLeftProvisioners settles the file owed from the log of a command that has ended by itself.
func (x *executor) noteLeftProvisioners(log string, provisioned []string, owed string) {
	output, err := os.ReadFile(log)
	if err != nil {
		return
	}
	for line := range bytes.Lines(output) {
		for _, address := range engine.ParseMessage(line).Left() {
			if slices.Contains(provisioned, statefile.Block(address)) {
				x.journal.Note(journal.Note{Kind: journal.ProvisionerSkipped, Address: address})
			}
		}
	}
	_ = os.Remove(owed) // else more is named than need be
}

// noteOwedProvisioners notes all those of the test commands that were killed.
func (x *executor) noteOwedProvisioners() (err error) {
	names, _ := fs.Glob(os.DirFS(x.Dir), owedPrefix+"*") // the pattern is valid
	for _, name := range names {
		var blocks []string
		list, unread := os.ReadFile(filepath.Join(x.Dir, name))
		if unread != nil {
			return fmt.Errorf("read which provisioners a suite has yet to run: %w", unread)
		}
		_ = json.Unmarshal(list, &blocks) // if it is torn, the command never started
		for _, block := range blocks {
			x.journal.Note(journal.Note{Kind: journal.ProvisionerSkipped, Address: block})
		}
		err = errors.Join(err, os.Remove(filepath.Join(x.Dir, name)))
	}
	return err
}
