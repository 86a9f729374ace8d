package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "Test modules in sandboxes: plan, apply, plan again, destroy",
		ArgsUsage: "[DIR...]",
		Description: `Works on a private copy with private state, so DIR and its backend are never touched. Unless its
providers are mocked, it creates real objects. It destroys them even after a failure or Ctrl-C,
and names any that it cannot, for "tfrunner sweep".
The exit status is 1 if the first plan breaks a rule, the second is not empty, or a check block fails.
DIR is a module or a Terragrunt unit, "." by default, and DIR/... is every one below DIR that no other calls.
Units are applied in the order of their dependencies, and get each other's outputs.

Examples:
  tfrunner run modules/network -var-file ci.tfvars -var name=test
  tfrunner run examples/complete -mock aws
  tfrunner run ./... -plan-only -junit results.xml`,
		Flags: slices.Concat(varFlags(), mockFlags(), []cli.Flag{
			rulesFlag(),
			&cli.StringFlag{Name: "workspace", Usage: "set terraform.workspace to `NAME`; the state stays private"},
			&cli.BoolFlag{Name: "plan-only", Usage: "stop after the first plan, and create nothing"},
			&cli.StringSliceFlag{Name: "allow-changes", Usage: "let the second plan change the addresses that match `PATTERN`; may be repeated"},
			&cli.BoolFlag{Name: "keep", Usage: "skip the destroy; the next run with -keep resumes the state, and a sweep by name destroys it"},
			&cli.BoolFlag{Name: "same-account", Usage: "with -keep, resume under other credentials, which you know to be of the same account"},
		}, sandboxFlags(), batchFlags("work on `N` directories at once; the default suits the cores and the memory"), coverFlags()),
		Action: batched(run),
	}
}

func run(ctx context.Context, b *batch) error {
	cmd := b.cmd
	cfg, err := config(cmd)
	if err != nil {
		return err
	}
	gate, err := loadGate(cmd)
	if err != nil {
		return err
	}
	lifecycle := tfrepo.Lifecycle{PlanOnly: cmd.Bool("plan-only"), AllowChanges: cmd.StringSlice("allow-changes")}
	for _, pattern := range lifecycle.AllowChanges {
		if _, err := tfaddr.ParsePattern(pattern); err != nil {
			return usageError(cmd, fmt.Errorf("-allow-changes: %w", err))
		}
	}
	dirs, err := tfrepo.Roots(dirArgs(cmd)...)
	if err != nil {
		return err
	}
	if dirs, err = b.open(ctx, cfg, dirs); err != nil {
		return err
	}
	if b.add(dirs); len(b.pending()) == 0 {
		return fmt.Errorf("every directory is skipped, such as %s: %s", dirs[0].Path, dirs[0].Skip)
	}
	b.keepShard()
	if err := b.keepChanged(ctx, cfg); err != nil {
		return err
	}
	check, unused := checkAlone, func() error { return nil }
	if !b.alone {
		check = checkGate
		cfg, unused = tfrunner.Share(cfg)
	}
	b.run(ctx, func(ctx context.Context, j *job) error {
		return runModule(ctx, j, cfg, lifecycle, func(r *report.Report) { check(gate, r) })
	})
	if !b.alone {
		b.addUnused(gate, unused, b.partial)
	}
	return b.reportCoverage(cfg.Coverage, b.finish())
}

// addUnused adds rows for the rules and the mocks that no directory has used.
// They may be meant for one that did not get so far, or that is left out of a partial batch.
func (b *batch) addUnused(gate *rules.Gate, unused func() error, partial bool) {
	if slices.ContainsFunc(b.jobs, func(j *job) bool { return j.outcome() == errored }) {
		return
	}
	b.addUnmatched(gate.Unmatched(), partial)
	if err := unused(); err != nil && !partial {
		b.jobs = append(b.jobs, &job{dir: "(flags)", err: err})
	}
}

// addUnmatched adds a row for the rules that matched nothing in any plan. A part of the directories cannot judge them.
func (b *batch) addUnmatched(results []report.Result, partial bool) {
	results = slices.DeleteFunc(results, func(r report.Result) bool { return r.Err == nil })
	if len(results) == 0 {
		return
	}
	j := &job{dir: "(rules)"}
	if b.jobs = append(b.jobs, j); partial {
		j.skipped = console.Count(len(results), "rule") + " matched nothing in the directories that ran"
		return
	}
	j.err = errCheckFailed
	j.recordResults(results)
	b.print(j, j.summary.String())
}

func runModule(ctx context.Context, j *job, cfg tfrunner.Config, lifecycle tfrepo.Lifecycle, gate func(*report.Report)) error {
	runner, err := j.sandbox(ctx, cfg)
	if err != nil {
		return err
	}
	if files, _ := source.TestFiles(runner.Dir(), source.DefaultTestDir, true); len(files) > 0 {
		j.progress.printf("Passing over a suite of %s. To run it: tfrunner test %s", console.Count(len(files), "test file"), j.dir)
	}
	t := moduleRun{job: j, runner: runner}
	applied, err := t.exercise(ctx, lifecycle, gate)
	if applied {
		t.lend()
	} else if failure, ok := errors.AsType[*tfrunner.Error](err); ok {
		j.suggestMocks(runner, failure.Diagnostics)
	}
	if left := t.finish(context.WithoutCancel(ctx), cfg.Keep); left != nil {
		return errors.Join(err, left)
	}
	return err
}

// suggestMocks tells of -mock if a provider has refused its configuration, as one does that finds no credentials.
func (j *job) suggestMocks(runner *tfrunner.Runner, diags []tfrunner.Diagnostic) {
	if len(runner.Mocked()) == 0 && slices.ContainsFunc(diags, func(d tfrunner.Diagnostic) bool {
		return d.Severity == tfrunner.SeverityError && strings.HasPrefix(d.Address, "provider[")
	}) {
		j.progress.printf("A provider could not be configured. To run with no account, pass -mock all.")
	}
}

// sandbox makes the sandbox of the job's directory.
func (j *job) sandbox(ctx context.Context, cfg tfrunner.Config) (*tfrunner.Runner, error) {
	cfg = j.turn.Config(cfg)
	cfg.Name, cfg.OnEvent = j.name(), j.progress.event
	return step(j.progress, "Preparing", func() (*tfrunner.Runner, error) { return tfrunner.Sandbox(ctx, cfg) }) // which may have to download Terraform
}
