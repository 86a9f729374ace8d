package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"
)

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "Summarize plans in one report, and gate them",
		ArgsUsage: "PLAN...",
		Description: aboutPlan + `

The exit status is 1 if a gate fails or planning had failed. A replacement counts as a destroy.
A rule or pattern that matches nothing in any plan fails, so that a misspelt one cannot let a plan through.

Examples:
  tfrunner inspect tfplan -no-destroy
  tfrunner inspect plan.json -protect 'aws_db_instance.*' -protect module.network
  tfrunner inspect envs/*/plan.json -rules rules.hcl -title Release -format markdown
  terraform show -json tfplan | tfrunner inspect - -dir . -format html > plan.html`,
		Flags:  slices.Concat(gateFlags(), reportFlags(), []cli.Flag{dirFlag()}),
		Action: annotating(inspect),
	}
}

func inspect(ctx context.Context, cmd *cli.Command) error {
	paths := distinctPaths(cmd.Args().Slice())
	p := newPublication(cmd, len(paths))
	gate, err := loadGate(cmd)
	if err != nil {
		return p.recordFailure(err)
	}
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		reading.Go(func() error {
			r := p.set.Reports[i]
			if r.Plan, p.dirs[i], r.PlanErr = readPlan(ctx, cmd, path); r.PlanErr == nil {
				checkGate(gate, r)
			}
			return r.PlanErr
		})
	}
	if err := reading.Wait(); err != nil && (len(paths) == 1 || errors.Is(err, context.Canceled)) {
		return p.recordFailure(err)
	}

	// A plan that cannot be read stands in the report as a failure, so that no reviewer overlooks it.
	var unread []error
	for i, r := range p.set.Reports {
		if len(paths) > 1 {
			r.Title = paths[i]
		}
		if r.PlanErr != nil {
			unread = append(unread, fmt.Errorf("%s: %w", paths[i], r.PlanErr))
		}
	}
	p.set.Results = resultsOf(gate.Unmatched())
	if err := errors.Join(append(unread, p.publish())...); err != nil {
		return err
	}
	return p.verdict()
}

// distinctPaths leaves out the repeats that overlapping globs give.
func distinctPaths(paths []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		repeated := seen[filepath.Clean(path)]
		seen[filepath.Clean(path)] = true
		return repeated
	})
}
