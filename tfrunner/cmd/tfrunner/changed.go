package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

func changedFlag() cli.Flag {
	return &cli.StringFlag{Name: "changed", Usage: "skip what has not changed since the merge base with the Git `REF`", Validator: func(ref string) error {
		if ref == "" {
			return errors.New("want a branch, a tag or a commit")
		}
		return nil
	}}
}

// loadChanges returns the changes that -changed asks for. Without the flag they are nil, and affect everything.
func loadChanges(ctx context.Context, cmd *cli.Command, p reporter) (*tfrepo.Changes, error) {
	if !cmd.IsSet("changed") {
		return nil, nil
	}
	dir, _ := fspath.CutPattern(dirArgs(cmd)[0])
	shared := slices.Concat(cmd.StringSlice("rules"), cmd.StringSlice("mock-file"))
	if baseline := cmd.String("baseline"); baseline != "" {
		shared = append(shared, baseline)
	}
	changes, err := tfrepo.ChangedSince(ctx, dir, cmd.String("changed"), shared...)
	if err != nil {
		return nil, fmt.Errorf("-changed: %w", err)
	}
	if changes.Unknown != nil {
		p.printf("Cannot tell what has changed, so everything runs: %v", changes.Unknown)
	}
	return changes, nil
}

// unchanged is why -changed skips a directory.
func unchanged(cmd *cli.Command) string { return "unchanged since " + cmd.String("changed") }

// keepChanged skips the jobs that -changed rules out. The settings are those that every job runs with.
func (b *batch) keepChanged(ctx context.Context, cfg tfrunner.Config) (err error) {
	if b.changes, err = loadChanges(ctx, b.cmd, b.progress); err != nil {
		return err
	}
	dirs, _ := b.dirs()
	affected := b.changes.Affected(cfg, dirs)
	for _, j := range b.pending() {
		if !affected[j.dir] {
			j.skipped, b.partial = unchanged(b.cmd), true
		}
	}
	return nil
}
