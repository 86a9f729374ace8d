package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/report"
)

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
	plan, _, err := readPlan(ctx, cmd, cmd.Args().First())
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
