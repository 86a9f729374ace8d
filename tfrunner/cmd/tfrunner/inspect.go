package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
)

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "Summarize a plan, and gate it",
		ArgsUsage: "PLAN",
		Description: aboutPlan + `

The exit status is 1 if a gate fails or planning had failed. A replacement counts as a destroy.
A pattern that matches nothing fails, so that a misspelt one cannot let a plan through.

Examples:
  tfrunner inspect tfplan -no-destroy
  tfrunner inspect plan.json -protect 'aws_db_instance.*' -protect module.network
  tfrunner inspect plan.json -dir infra -format html > plan.html
  terraform show -json tfplan | tfrunner inspect - -format markdown`,
		Flags: append(gateFlags(),
			dirFlag(),
			formatFlag(report.Text, report.Markdown, report.JSON, report.JUnit, report.HTML, report.Mermaid, report.DOT, report.SVG),
		),
		Action: inspect,
	}
}

func inspect(ctx context.Context, cmd *cli.Command) error {
	gate, err := loadGate(cmd)
	if err != nil {
		return err
	}
	plan, err := readPlan(ctx, cmd)
	if err != nil {
		return err
	}
	r := &report.Report{Plan: plan}
	checkAlone(gate, r)

	format := chosenFormat(cmd)
	if err := r.Write(cmd.Root().Writer, format); err != nil {
		return err
	}
	failure := r.Err()
	if failure == nil {
		return nil
	}
	if format != report.Text { // the report has gone to a file or a program, and the log must still say why
		for _, line := range console.Excerpt(failure.Error()) {
			fmt.Fprintln(cmd.Root().ErrWriter, "│", line)
		}
	}
	return errCheckFailed
}
