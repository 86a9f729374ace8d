package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func runCommand() *cli.Command {
	var sources []tfvars.Source
	return &cli.Command{
		Name:      "run",
		Usage:     "Test a module in a sandbox: plan, apply, plan again, destroy",
		ArgsUsage: "DIR",
		Description: `Works on a private copy with private state, so DIR and its backend are never touched. Unless its
providers are mocked, it creates real objects. They are destroyed whatever happens, Ctrl-C included.
The exit status is 1 if the second plan is not empty.

Examples:
  tfrunner run modules/network -var-file ci.tfvars -var name=test
  tfrunner run examples/complete -mock aws
  tfrunner run modules/network -plan-only`,
		Flags: append(varFlags(&sources),
			&cli.StringSliceFlag{Name: "mock", Usage: "stand in for the provider `NAME`, which then needs no credentials; may be repeated"},
			&cli.BoolFlag{Name: "plan-only", Usage: "stop after the first plan, and create nothing"},
			&cli.BoolFlag{Name: "keep", Usage: "destroy nothing; the next run with -keep resumes the state"},
		),
		Action: func(ctx context.Context, cmd *cli.Command) error { return run(ctx, cmd, sources) },
	}
}

func run(ctx context.Context, cmd *cli.Command, sources []tfvars.Source) error {
	dir := cmd.Args().First()
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	p := newProgress(cmd.Root().ErrWriter)
	cfg := tfrunner.Config{Dir: dir, Name: filepath.Base(absolute), Vars: sources, Keep: cmd.Bool("keep"), OnEvent: p.event}
	for _, name := range cmd.StringSlice("mock") {
		cfg.Mocks = append(cfg.Mocks, tfrunner.Mock{Provider: name})
	}
	t := trial{progress: p, out: cmd.Root().Writer}
	err = p.step("Preparing", func() (err error) { // which may have to download Terraform
		t.runner, err = tfrunner.Sandbox(ctx, cfg)
		return err
	})
	if err != nil {
		return err
	}

	err = t.exercise(ctx, cmd.Bool("plan-only"))
	if left := t.finish(context.WithoutCancel(ctx), cfg.Keep); left != nil {
		return errors.Join(err, left)
	}
	return err
}

// A trial takes a sandbox through its steps.
type trial struct {
	runner   *tfrunner.Runner
	progress *progress
	out      io.Writer
	applied  bool
}

func (t *trial) exercise(ctx context.Context, planOnly bool) error {
	first, err := t.plan(ctx, "Planning")
	if err != nil {
		return err
	}
	if err := (&report.Report{Plan: first}).Write(t.out, report.Text); err != nil || planOnly {
		return err
	}
	if err := t.apply(ctx, first); err != nil {
		return err
	}

	second, err := t.plan(ctx, "Planning again")
	if err != nil {
		return err
	}
	r := report.Report{Plan: second, Title: "Second plan"}
	r.Check("a second plan is empty", expect.NoChanges())
	if err := r.Write(t.out, report.Text); err != nil {
		return err
	}
	if r.Err() != nil {
		return errCheckFailed
	}
	return nil
}

func (t *trial) plan(ctx context.Context, doing string) (plan *tfplan.Plan, err error) {
	err = t.progress.step(doing, func() error {
		plan, err = t.runner.Plan(ctx)
		return err
	})
	return plan, err
}

func (t *trial) apply(ctx context.Context, plan *tfplan.Plan) error {
	t.applied = true
	var outputs tfplan.Outputs
	err := t.progress.step("Applying", func() (err error) {
		outputs, err = t.runner.Apply(ctx, plan)
		return err
	})
	if err != nil || len(outputs) == 0 {
		return err
	}
	text := console.PainterFor(t.out).Paint(console.Bold, "Outputs after apply") + "\n"
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		text += console.Line(fmt.Sprintf("  %s = %s", name, outputs[name])) + "\n"
	}
	_, err = io.WriteString(t.out, text)
	return err
}

// finish closes the sandbox, and says how to destroy it if it is kept.
func (t *trial) finish(ctx context.Context, keep bool) error {
	if t.applied && !keep {
		return t.progress.step("Destroying", t.runner.Close)
	}
	if err := t.runner.Close(); err != nil || !keep {
		return err
	}
	// An empty sandbox is not kept, and then the listing fails.
	if _, err := tfrunner.Sweep(ctx, tfrunner.SweepOptions{DryRun: true, IDs: []string{t.runner.ID()}}); err == nil {
		t.progress.printf("Kept the sandbox. To destroy it, run: tfrunner sweep %s", t.runner.ID())
	}
	return nil
}
