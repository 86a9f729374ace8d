package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
)

// enter returns the ledger's entry for a sandbox: the kept one that cfg resumes, or else a new one.
func enter(ctx context.Context, cfg Config, origin string, env map[string]string) (*ledger.Entry, error) {
	record := ledger.Record{Created: time.Now().UTC(), Name: cfg.Name, Source: origin}
	if cfg.Keep {
		record.Keep = cmp.Or(cfg.Name, "unnamed")
		if entry, err := resume(ctx, record, env); entry != nil || err != nil {
			return entry, err
		}
	}
	entry, err := ledger.Create(ctx)
	if err == nil {
		entry.Record = record
	}
	return entry, err
}

// resume takes over the sandbox that was kept under want's name and source, if there is one.
func resume(ctx context.Context, want ledger.Record, env map[string]string) (*ledger.Entry, error) {
	entries, err := ledger.List()
	for _, entry := range entries {
		if entry.Load() != nil || entry.Record.Keep != want.Keep || entry.Record.Source != want.Source {
			continue
		}
		switch err := takeOver(ctx, entry, env); {
		case err == nil:
			return entry, nil
		case !errors.Is(err, fs.ErrNotExist): // else a sweep has just removed it
			return nil, fmt.Errorf("resume the kept sandbox %s: %w", entry.ID, err)
		}
	}
	return nil, err
}

func takeOver(ctx context.Context, entry *ledger.Entry, env map[string]string) error {
	if err := entry.Claim(ctx); err != nil {
		return err
	}
	steps := []func() error{
		entry.Load,
		func() error { return entry.Record.Account.Check(env) },
		func() error { _, err := entry.State(); return err },
		func() error { return entry.Settle(false) },
		func() error { return entry.Adopt(ctx) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return errors.Join(err, entry.Release())
		}
	}
	return nil
}
