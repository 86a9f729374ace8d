package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func runCommand() *cli.Command {
	var sources []tfvars.Source
	return &cli.Command{
		Name:      "run",
		Usage:     "Test modules in sandboxes: plan, apply, plan again, destroy",
		ArgsUsage: "DIR...",
		Description: `Works on a private copy with private state, so DIR and its backend are never touched. Unless its
providers are mocked, it creates real objects. They are destroyed whatever happens, Ctrl-C included.
The exit status is 1 if the first plan breaks a rule, the second is not empty, or a check block fails.
DIR is a module or a Terragrunt unit, and DIR/... is every one below DIR that no other calls.

Examples:
  tfrunner run modules/network -var-file ci.tfvars -var name=test
  tfrunner run examples/complete -mock aws
  tfrunner run ./... -plan-only -junit results.xml`,
		Flags: slices.Concat(varFlags(&sources), mockFlags(), []cli.Flag{
			rulesFlag(),
			&cli.StringFlag{Name: "workspace", Usage: "make terraform.workspace `NAME`; the state stays private"},
			&cli.BoolFlag{Name: "plan-only", Usage: "stop after the first plan, and create nothing"},
			&cli.BoolFlag{Name: "keep", Usage: "destroy nothing; the next run with -keep resumes the state"},
			&cli.BoolFlag{Name: "same-account", Usage: "with -keep, resume under other credentials, which you know to be of the same account"},
			&cli.BoolFlag{Name: "allow-imports", Usage: "apply import blocks; the imported objects are left alive"},
			allowDeployedFlag(),
			includeFlag(),
		}, batchFlags("work on `N` directories at once; the default suits the cores and the memory"), coverFlags()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			return withBatch(cmd, cmd.Args().Slice(), func(b *batch) error { return run(ctx, b, sources) })
		},
	}
}

func allowDeployedFlag() cli.Flag {
	return &cli.BoolFlag{Name: "allow-deployed", Usage: "apply on real providers even a module that has a backend or a state"}
}

func includeFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "include", Usage: "copy `PATH`, relative to DIR, into the sandbox too; may be repeated", TakesFile: true}
}

func run(ctx context.Context, b *batch, sources []tfvars.Source) (err error) {
	cmd := b.cmd
	cfg := tfrunner.Config{
		Vars: sources, Include: cmd.StringSlice("include"), Coverage: coverProfile(cmd),
		Workspace: cmd.String("workspace"), Keep: cmd.Bool("keep"), SameAccount: cmd.Bool("same-account"),
		AllowImports: cmd.Bool("allow-imports"), AllowDeployed: cmd.Bool("allow-deployed"),
	}
	if cfg.Mocks, err = loadMocks(cmd); err != nil {
		return err
	}
	gate, err := loadGate(cmd)
	if err != nil {
		return err
	}
	if b.jobs, err = findRootModules(cmd.Args().Slice()); err != nil {
		return err
	}
	b.keepShard()
	check, unused := checkAlone, func() error { return nil }
	if !b.alone {
		check = checkGate
		cfg, unused = tfrunner.Share(cfg)
	}
	b.run(ctx, func(ctx context.Context, j *job) error {
		return runModule(ctx, j, cfg, cmd.Bool("plan-only"), func(r *report.Report) { check(gate, r) })
	})
	// What no directory has used may be meant for one that did not get so far.
	if !b.alone && !slices.ContainsFunc(b.jobs, func(j *job) bool { return j.outcome() == errored }) {
		b.addUnmatched(resultsOf(gate.Unmatched()))
		if err := unused(); err != nil && b.shard.count <= 1 {
			b.jobs = append(b.jobs, &job{dir: "(flags)", err: withFlagHints(cmd, err)})
		}
	}
	return reportCoverage(cmd, cfg.Coverage, b.out, b.finish())
}

// addUnmatched adds a row for the rules that matched nothing in any plan. One shard cannot judge them.
func (b *batch) addUnmatched(results []report.Result) {
	results = slices.DeleteFunc(results, func(r report.Result) bool { return r.Err == nil })
	if len(results) == 0 {
		return
	}
	j := &job{dir: "(rules)"}
	if b.jobs = append(b.jobs, j); b.shard.count > 1 {
		j.skipped = console.Count(len(results), "rule") + " matched nothing in this shard"
		return
	}
	j.err = errCheckFailed
	j.recordResults(results)
	var text string
	for _, r := range results {
		text += console.Lines(fmt.Sprintf("FAIL  %s: %v\n", r.Name, r.Err))
	}
	b.print(j, text)
}

func runModule(ctx context.Context, j *job, cfg tfrunner.Config, planOnly bool, gate func(*report.Report)) error {
	runner, err := j.sandbox(ctx, cfg)
	if err != nil {
		return err
	}
	if files, _ := source.TestFiles(runner.Dir(), defaultTestDirectory, true); len(files) > 0 {
		j.progress.printf("Passing over a suite of %s. To run it: tfrunner test %s", console.Count(len(files), "test file"), j.dir)
	}
	t := moduleRun{job: j, runner: runner}
	err = t.exercise(ctx, planOnly, gate)
	if left := t.finish(context.WithoutCancel(ctx), cfg.Keep); left != nil {
		return errors.Join(err, left)
	}
	return err
}

// sandbox makes the sandbox of the job's directory.
func (j *job) sandbox(ctx context.Context, cfg tfrunner.Config) (runner *tfrunner.Runner, err error) {
	cfg.Dir, cfg.Name, cfg.OnEvent = j.dir, j.name(), j.progress.event
	err = j.progress.step("Preparing", func() (err error) { // which may have to download Terraform
		runner, err = tfrunner.Sandbox(ctx, cfg)
		return err
	})
	return runner, err
}

// findRootModules returns a job for each module and unit that args name. Of those that a
// pattern finds, it skips the ones that are not meant to be applied by themselves.
func findRootModules(args []string) ([]*job, error) {
	all, err := findDirectories(args)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(d directory) bool { return !d.named && !d.config && !d.unit })
	reasons := nonRootModules(all)
	var jobs []*job
	for _, d := range all {
		j := &job{dir: d.path}
		if d.isParentOfUnits(all) {
			j.skipped = sharedSettings
		} else if !d.named && !d.unit {
			j.skipped = reasons[realPath(d.path)]
		}
		jobs = append(jobs, j)
	}
	if !slices.ContainsFunc(jobs, func(j *job) bool { return j.skipped == "" }) {
		return nil, fmt.Errorf("no root module or Terragrunt unit in %s", strings.Join(args, ", "))
	}
	return jobs, nil
}

// nonRootModules says, by real path, why a module is no root: another calls it, or it is a helper in a suite's directory.
func nonRootModules(all []directory) map[string]string {
	reasons := map[string]string{}
	for _, d := range all {
		if len(all) == 1 || !d.config {
			continue
		}
		tree, err := source.LoadTree(d.path, source.Options{Tofu: true, TestDir: defaultTestDirectory})
		if err != nil {
			continue // its own job reports that
		}
		for _, child := range tree.WithoutSuite().Calls {
			if child != nil {
				reasons[child.Dir] = "called by " + d.path
			}
		}
		for _, child := range tree.Calls {
			if child != nil && strings.HasPrefix(child.Dir, filepath.Join(tree.Dir, defaultTestDirectory)+string(filepath.Separator)) {
				reasons[child.Dir] = "a helper of the suite in " + d.path
			}
		}
	}
	return reasons
}
