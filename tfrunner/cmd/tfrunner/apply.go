package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "Apply exactly the plan that was reviewed",
		ArgsUsage: "DIR FILE",
		Description: `FILE and its digest come from "tfrunner plan". Give the same backend settings and workspace. Nothing is
applied if the digest differs, the plan is for another backend or workspace or another account or cluster, or the
state or a file that the apply reads has changed since. The plan brings its own variables, so only ephemeral
ones need to be set again. The report says what was done, what failed and what was never reached.
The exit status is 1 if a check block fails after the apply.

Examples:
  tfrunner apply infra tfplan -digest "$(cat tfplan.digest)" -report applied.html
  tfrunner apply infra tfplan -digest "$DIGEST" -backend-config prod.tfbackend -lock-timeout 5m`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "digest", Usage: "the `DIGEST` of the reviewed plan; required"},
		}, reportFlags(), checkoutFlags()),
		Action: annotating(applyReviewed),
	}
}

func applyReviewed(ctx context.Context, cmd *cli.Command) error {
	digest := strings.TrimSpace(cmd.String("digest"))
	if digest == "" {
		return usageError(cmd, errors.New(`missing -digest, which "tfrunner plan" prints`))
	}
	p := newPublication(cmd, 1)
	p.dirs[0] = cmd.Args().First()
	a := application{Report: p.set.Reports[0]}
	a.Apply = new(report.Apply)
	err := withCheckout(ctx, cmd, a.Apply.Observe, func(runner *tfrunner.Runner, progress *progress) (err error) {
		a.Plan, err = step(progress, "Loading the plan", func() (*tfplan.Plan, error) { return runner.LoadPlan(ctx, cmd.Args().Get(1), digest) })
		if err != nil {
			return err
		}
		return progress.step("Applying", func() error { return a.run(ctx, runner) })
	})
	if !a.succeeded {
		a.Apply.Err = err
	}
	// A report that cannot be written must not make the job look as if nothing were applied.
	if unwritten := a.publish(p, digest); unwritten != nil {
		newProgress(cmd.Root().ErrWriter).warn(unwritten.Error())
	}
	if err != nil {
		return err
	}
	return p.verdict()
}

// An application is the apply of a reviewed plan, and its report.
type application struct {
	*report.Report
	succeeded bool
	outputs   tfplan.Outputs
}

// run applies the plan, and reads the state if the report needs it.
func (a *application) run(ctx context.Context, runner *tfrunner.Runner) (err error) {
	a.outputs, err = runner.Apply(ctx, a.Plan)
	switch a.succeeded = err == nil; {
	case errors.Is(err, tfrunner.ErrStalePlan) || errors.Is(err, tfrunner.ErrLocked):
		a.Plan = nil // it was refused as a whole
	case err != nil:
		a.Apply.State, _ = runner.State(ctx) // without it, the report says what it cannot tell
	case slices.ContainsFunc(a.Plan.CheckResults(), func(c tfplan.CheckResult) bool { return c.OnlyWarns }):
		state, verdict := runner.State(ctx)
		if verdict != nil {
			verdict = fmt.Errorf("cannot tell: %w", verdict)
		} else {
			verdict = state.Check(expect.NoFailedChecks())
		}
		result := report.Result{Name: "every check block passes", Err: verdict}
		if a.Plan.Incomplete && errors.Is(verdict, tfplan.ErrUnknown) { // -target left it out
			result.Err, result.Warning = nil, verdict
		}
		a.Results = append(a.Results, result)
	}
	return err
}

// publish writes the report everywhere. As text, a success needs only its summary and the outputs, and a refusal only its error.
func (a *application) publish(p *publication, digest string) error {
	out, text := p.cmd.Root().Writer, chosenFormat(p.cmd) == report.Text
	err := p.record()
	if !text || a.Plan != nil && a.Err() != nil {
		err = errors.Join(err, p.print())
	}
	if !a.succeeded {
		return err
	}
	if text {
		_, unprinted := fmt.Fprintf(out, "Applied: %s\n", a.Plan)
		err = errors.Join(err, unprinted, writeOutputs(out, a.outputs))
	}
	return errors.Join(err, appendToGitHub("GITHUB_STEP_SUMMARY", fmt.Sprintf("**Applied** `%s`: %s\n", digest, a.Plan)))
}

// withCheckout opens the module that is cmd's first argument, on its own backend, for the time of work.
func withCheckout(ctx context.Context, cmd *cli.Command, onEvent func(tfrunner.Event), work func(*tfrunner.Runner, *progress) error) error {
	if _, pattern := fspath.CutPattern(cmd.Args().First()); pattern {
		return usageError(cmd, fmt.Errorf(`%s takes one root module, since each has a saved plan and a digest of its own; `+
			`run it for each, and give the plans to "tfrunner inspect" for one report`, cmd.Name))
	}
	cfg, err := config(cmd)
	if err != nil {
		return err
	}
	p := newProgress(cmd.Root().ErrWriter)
	cfg.Dir, cfg.OnEvent = dirArgs(cmd)[0], func(e tfrunner.Event) {
		p.event(e)
		onEvent(e)
	}
	runner, err := step(p, "Preparing", func() (*tfrunner.Runner, error) { return tfrunner.Open(ctx, cfg) }) // which may have to download Terraform
	if err != nil {
		return err
	}
	return errors.Join(withAdvice(cmd, work(runner, p)), runner.Close())
}

// withAdvice says what to do about the failures that a pipeline meets in the normal course of things.
func withAdvice(cmd *cli.Command, err error) error {
	switch {
	case errors.Is(err, tfrunner.ErrStalePlan):
		return fmt.Errorf("%w\nNothing was applied. Plan again, and review the new plan", err)
	case errors.Is(err, tfrunner.ErrLocked) && !cmd.IsSet("lock-timeout"):
		return fmt.Errorf("%w\nTo wait for the lock, give -lock-timeout", err)
	}
	return err
}
