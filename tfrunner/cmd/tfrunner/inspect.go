package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"
)

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "Summarize plans in one report, and gate them",
		ArgsUsage: "PLAN...",
		Description: aboutPlan + `
A file may hold several plans in JSON, one on each line.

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
	inputs := readPlanInputs(cmd)
	p := newPublication(cmd, len(inputs))
	gate, err := loadGate(cmd)
	if err != nil {
		return p.recordFailure(err)
	}
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, in := range inputs {
		reading.Go(func() error {
			r := p.set.Reports[i]
			if in.err != nil {
				r.PlanErr = fmt.Errorf("cannot read the plan: %w", in.err)
			} else if r.Plan, p.dirs[i], r.PlanErr = parsePlan(ctx, cmd, in.path, in.data, len(inputs) > 1); r.PlanErr == nil {
				checkGate(gate, r)
			}
			return r.PlanErr
		})
	}
	if err := reading.Wait(); err != nil && (len(inputs) == 1 || errors.Is(err, context.Canceled)) {
		return p.recordFailure(err)
	}

	// A plan that cannot be read stands in the report as a failure, so that no reviewer overlooks it.
	var unread []error
	for i, r := range p.set.Reports {
		if len(inputs) > 1 {
			r.Title = inputs[i].name
		}
		if r.PlanErr != nil {
			unread = append(unread, fmt.Errorf("%s: %w", inputs[i].name, r.PlanErr))
		}
	}
	p.set.Results = resultsOf(gate.Unmatched())
	if err := errors.Join(append(unread, p.publish())...); err != nil {
		return err
	}
	return p.verdict()
}

// A planInput is one plan that an argument gives.
type planInput struct {
	name, path string
	data       []byte
	err        error
}

func readPlanInputs(cmd *cli.Command) (inputs []planInput) {
	for _, path := range distinctPaths(cmd.Args().Slice()) {
		data, err := readInput(cmd.Root().Reader, path)
		plans := splitPlans(data)
		for i, plan := range plans {
			in := planInput{path, path, plan, err}
			if len(plans) > 1 { // whose place says nothing of where each was made
				in.name, in.path = strings.TrimSuffix(fmt.Sprintf("plan %d of %s", i+1, path), " of -"), "-"
			}
			inputs = append(inputs, in)
		}
	}
	return inputs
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
