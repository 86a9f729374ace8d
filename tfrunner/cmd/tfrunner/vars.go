package main

import (
	"context"
	"fmt"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

func varsCommand() *cli.Command {
	return &cli.Command{
		Name:      "vars",
		Usage:     "Show each variable's final value, its origin and what it shadowed",
		ArgsUsage: "[DIR]",
		Description: `Gives the values that Terraform would, without running it. Validation blocks are not evaluated.
DIR is a module or a Terragrunt unit, "." by default.

Examples:
  tfrunner vars infra -var-file prod.tfvars -var replicas=3
  tfrunner vars infra -json`,
		Flags: append(varFlags(),
			&cli.BoolFlag{Name: "json", Usage: "print JSON, with long values whole"},
			&cli.BoolFlag{Name: "show-sensitive", Usage: "print sensitive and ephemeral values in clear"},
		),
		Action: explainVars,
	}
}

func explainVars(ctx context.Context, cmd *cli.Command) error {
	set, err := load.Variables(ctx, dirArgs(cmd)[0], varSources(cmd), func(warning string) {
		fmt.Fprintln(cmd.Root().ErrWriter, "warning:", console.Line(warning))
	})
	if err != nil {
		return err
	}
	if cmd.Bool("show-sensitive") {
		set = set.Reveal()
	}
	if !cmd.Bool("json") {
		_, err = io.WriteString(cmd.Root().Writer, set.String())
		return err
	}
	return writeJSON(cmd.Root().Writer, set)
}
