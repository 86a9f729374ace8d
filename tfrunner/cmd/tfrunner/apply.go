package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func applyCommand() *cli.Command {
	var sources []tfvars.Source
	return &cli.Command{
		Name:      "apply",
		Usage:     "Apply exactly the plan that was reviewed",
		ArgsUsage: "DIR FILE",
		Description: `FILE and its digest come from "tfrunner plan". Give the same backend settings and workspace. Nothing is
applied if the digest differs, the plan is for another backend or workspace, or the state has changed since.
The plan brings its own variables, so only ephemeral ones need to be set again.

Examples:
  tfrunner apply infra tfplan -digest "$(cat tfplan.digest)"
  tfrunner apply infra tfplan -digest "$DIGEST" -backend-config prod.tfbackend -lock-timeout 5m`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "digest", Usage: "the `DIGEST` of the reviewed plan; required"},
		}, checkoutFlags(&sources)...),
		Action: annotating(func(ctx context.Context, cmd *cli.Command) error { return applyReviewed(ctx, cmd, sources) }),
	}
}

func applyReviewed(ctx context.Context, cmd *cli.Command, sources []tfvars.Source) error {
	digest := strings.TrimSpace(cmd.String("digest"))
	if digest == "" {
		return usageError(cmd, errors.New(`missing -digest, which "tfrunner plan" prints`))
	}
	return withCheckout(ctx, cmd, sources, func(runner *tfrunner.Runner, progress *progress) error {
		var plan *tfplan.Plan
		err := progress.step("Loading the plan", func() (err error) {
			plan, err = runner.LoadPlan(ctx, cmd.Args().Get(1), digest)
			return err
		})
		if err != nil {
			return err
		}
		var outputs tfplan.Outputs
		err = progress.step("Applying", func() (err error) {
			outputs, err = runner.Apply(ctx, plan)
			return err
		})
		if err != nil {
			return err
		}
		// The apply is done. A report that cannot be written must not make the job look as if it were not.
		if err := reportApplied(cmd, plan, outputs); err != nil {
			progress.warn(err.Error())
		}
		return nil
	})
}

func reportApplied(cmd *cli.Command, plan *tfplan.Plan, outputs tfplan.Outputs) error {
	out := cmd.Root().Writer
	_, err := fmt.Fprintf(out, "Applied: %s\n", plan)
	summary := fmt.Sprintf("**Applied** `%s`: %s\n", strings.TrimSpace(cmd.String("digest")), plan)
	return errors.Join(err, writeOutputs(out, outputs), appendToGitHub("GITHUB_STEP_SUMMARY", summary))
}
