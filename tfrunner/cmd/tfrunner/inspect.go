package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/planfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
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
	reader := planReader(cmd)
	inputs := reader.Inputs(cmd.Args().Slice()...)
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
			if r.Plan, p.dirs[i], r.PlanErr = reader.Parse(ctx, in); r.PlanErr == nil {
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
			r.Title = inputs[i].Name
		}
		if r.PlanErr != nil {
			unread = append(unread, fmt.Errorf("%s: %w", inputs[i].Name, r.PlanErr))
		}
	}
	p.set.Results = gate.Unmatched()
	if err := errors.Join(append(unread, p.publish())...); err != nil {
		return err
	}
	return p.verdict()
}

const aboutPlan = `PLAN is the output of "terraform show -json", a saved plan, or - for standard input.
Only a saved plan needs Terraform, and the initialized directory that it was made in.`

func dirFlag() cli.Flag {
	return &cli.StringFlag{Name: "dir", Usage: "the `DIR` that was planned, or one above those that were; its sources complete the graph"}
}

// planReader returns the reader of PLAN arguments. A rule may need the whole graph, and so the sources.
func planReader(cmd *cli.Command) planfile.Reader {
	return planfile.Reader{Stdin: cmd.Root().Reader, Dir: cmd.String("dir"), SeekSources: cmd.IsSet("rules")}
}

func graphCommand() *cli.Command {
	return &cli.Command{
		Name:      "graph",
		Usage:     "Show what depends on what in a plan",
		ArgsUsage: "PLAN",
		Description: aboutPlan + `

Plan JSON leaves out locals and dynamic blocks, so give -dir for the complete graph.

Examples:
  tfrunner graph tfplan
  tfrunner graph plan.json -dir infra -format svg > graph.svg
  tfrunner graph plan.json -dir infra -format json | jq .edges`,
		Flags:  []cli.Flag{dirFlag(), formatFlag(report.Text, report.JSON, report.Mermaid, report.DOT, report.SVG)},
		Action: showGraph,
	}
}

func showGraph(ctx context.Context, cmd *cli.Command) error {
	reader := planReader(cmd)
	inputs := reader.Inputs(cmd.Args().First())
	if len(inputs) > 1 {
		return fmt.Errorf("%s holds %d plans, and a graph is of one", cmd.Args().First(), len(inputs))
	}
	plan, _, err := reader.Parse(ctx, inputs[0])
	if err != nil {
		return err
	}
	graph, err := plan.Graph()
	if err != nil {
		return err
	}
	r := report.Report{Plan: plan}
	if err := r.WriteGraph(cmd.Root().Writer, chosenFormat(cmd)); err != nil {
		return err
	}
	if !graph.Complete() && !cmd.IsSet("dir") {
		fmt.Fprintln(cmd.Root().ErrWriter, "warning: the graph is incomplete; give the planned directory with -dir")
	}
	return nil
}
