package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
)

// openEntry returns the ledger's entry for a sandbox: the kept one that o resumes, or else a new one.
func openEntry(ctx context.Context, o Options) (*ledger.Entry, error) {
	record := ledger.Record{Created: time.Now().UTC(), Name: o.Name, Source: o.Source, Workspace: o.Workspace}
	if o.Keep {
		record.Keep = cmp.Or(o.Name, "unnamed")
		if entry, err := resume(ctx, record); entry != nil || err != nil {
			return entry, err
		}
	}
	return ledger.Create(ctx, record)
}

// resume takes over the sandbox that was kept under want's name, source and workspace, if there is one.
func resume(ctx context.Context, want ledger.Record) (*ledger.Entry, error) {
	entries, err := ledger.List()
	for _, entry := range entries {
		if entry.Load() != nil || entry.Record.Keep != want.Keep || entry.Record.Source != want.Source || entry.Record.Workspace != want.Workspace {
			continue
		}
		switch err := takeOver(ctx, entry); {
		case err == nil:
			return entry, nil
		case !errors.Is(err, fs.ErrNotExist): // else a sweep has just removed it
			return nil, fmt.Errorf("resume the kept sandbox %s: %w", entry.ID, err)
		}
	}
	return nil, err
}

func takeOver(ctx context.Context, entry *ledger.Entry) error {
	if err := entry.Claim(ctx); err != nil {
		return err
	}
	err := entry.LoadClaimed()
	if err == nil {
		err = entry.Adopt(ctx)
	}
	if err != nil {
		return errors.Join(err, entry.Release())
	}
	return nil
}
