package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "Run .tftest.hcl suites in sandboxes, with Terraform's own verdicts",
		ArgsUsage: "[DIR...]",
		Description: `Does what "terraform init && terraform test" does in each DIR, on a private copy, with cached init and warm
providers. It destroys real objects even if this process is killed, and names any that it cannot, for "tfrunner sweep".
DIR is a module or a Terragrunt unit, "." by default, and DIR/... is every one below DIR.
The exit status is 1 if a run block does not pass, and 2 if there is no suite.

Examples:
  tfrunner test
  tfrunner test modules/network -filter tests/subnets.tftest.hcl -var name=ci
  tfrunner test -mock all -rules policy.hcl
  tfrunner test -mutate -changed main
  tfrunner test ./... -shard 2/5 -junit results.xml`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "filter", Usage: "run only the test file `FILE`, relative to DIR; may be repeated", TakesFile: true},
			&cli.StringFlag{Name: "test-directory", Usage: `find test files in ` + "`PATH`" + `, relative to DIR, in place of "tests"`, Value: source.DefaultTestDir},
		}, varFlags(), mockFlags(), []cli.Flag{rulesFlag()}, sandboxFlags(),
			batchFlags("run `N` directories or files at once; without this flag, a suite's files that use real providers take turns"), coverFlags(), mutateFlags()),
		Action: batched(test),
	}
}

func test(ctx context.Context, b *batch) error {
	cmd, args := b.cmd, dirArgs(b.cmd)
	s := selection{directory: cmd.String("test-directory"), filter: cmd.StringSlice("filter")}
	cfg, err := config(cmd)
	if err != nil {
		return err
	}
	cfg.Suite = &tfrunner.Suite{Directory: s.directory, ParallelReal: cmd.IsSet("parallel")}
	gate, err := loadGate(cmd)
	if err != nil {
		return err
	}
	if cmd.IsSet("rules") { // which makes the engine print each plan
		cfg.Suite.Rules = gate
	}
	err = s.addSuites(ctx, b, cfg, args)
	if b.alone {
		s.nameOtherFiles(b, filepath.Clean(args[0]))
	}
	if err != nil {
		return err
	}
	if len(b.pending()) == 1 && !wantsMutants(cmd) { // a mutant must meet the whole suite
		s.shard = b.shard // of its files
	} else {
		b.keepShard()
	}
	if err := b.keepChanged(ctx, cfg); err != nil {
		return err
	}
	room := b.parallel
	if !cmd.IsSet("parallel") { // then the files that run at once wait for nothing but the processor
		room = min(room, runtime.GOMAXPROCS(0))
	}
	cfg.Suite.Parallel = max(1, room/max(1, len(b.pending())))
	unused := func() error { return nil }
	if !b.alone { // the variables need no sharing, since one that a suite does not know only draws a warning
		var shared tfrunner.Config
		shared, unused = tfrunner.Share(tfrunner.Config{Mocks: cfg.Mocks})
		cfg.Mocks = shared.Mocks
	}
	work, report := s.testModule, b.reportCoverage
	if m := (&mutation{batch: b, selection: s}); wantsMutants(cmd) {
		work, report = m.mutateModule, m.report
	}
	b.run(ctx, func(ctx context.Context, j *job) error { return work(ctx, j, cfg) })
	if len(b.pending()) > 0 {
		b.addUnused(gate, unused, b.partial || len(s.filter) > 0)
	}

	if err = b.finish(); err == nil && len(b.pending()) == 0 && !b.partial {
		err = s.noSuite(args, b.jobs)
	}
	return report(cfg.Coverage, err)
}

func (s selection) testModule(ctx context.Context, j *job, cfg tfrunner.Config) error {
	runner, err := j.sandbox(ctx, cfg)
	if err != nil {
		return err
	}
	files := s.choose(j, runner)
	if len(files) == 0 {
		return runner.Close()
	}
	results, err := step(j.progress, "Testing", func() ([]tfrunner.TestFile, error) { return runner.Test(ctx, files...) })
	if errors.Is(err, tfrunner.ErrTestFailed) {
		err = errTestFailed
	}
	_, unwritten := io.WriteString(j.out, j.recordTests(results, runner.Mocked()))
	var diags []tfrunner.Diagnostic
	for _, file := range results {
		for _, run := range file.Runs {
			diags = append(diags, run.Diagnostics...)
		}
	}
	j.suggestMocks(runner, diags)
	if left := errors.Join(unwritten, j.progress.step("Cleaning up", runner.Close)); left != nil {
		return errors.Join(err, left)
	}
	return err
}

var outcomes = map[tfrunner.TestStatus]outcome{
	tfrunner.TestPassed: passed, tfrunner.TestFailed: failed, tfrunner.TestErrored: errored, tfrunner.TestSkipped: skipped,
}

// recordTests keeps a suite's results for the JUnit file and the table, and returns them as text.
func (j *job) recordTests(files []tfrunner.TestFile, mocked []string) string {
	if len(files) == 0 {
		return ""
	}
	var text strings.Builder
	paint, runs := console.PainterFor(j.out), tally{}
	warned := map[tfrunner.Diagnostic]bool{} // each run repeats the module's warnings
	show := func(indent string, status tfrunner.TestStatus, name string, diags []tfrunner.Diagnostic) {
		fmt.Fprintf(&text, "%s%s %s\n", indent, outcomes[status].label(paint), console.Line(name))
		for _, d := range diags {
			if !warned[d] {
				warned[d] = d.Severity == tfrunner.SeverityWarning
				for line := range strings.Lines(console.Lines(fmt.Sprintf("%s: %s\n", d.Severity, d))) {
					text.WriteString(indent + "      " + line)
				}
			}
		}
	}
	j.detail = ""
	for _, f := range files {
		show("", f.Status, f.Name, f.Diagnostics)
		for _, run := range f.Runs {
			show("  ", run.Status, run.Name, run.Diagnostics)
			runs[outcomes[run.Status]]++
		}
		j.suites = append(j.suites, junitSuite(path.Join(filepath.ToSlash(j.dir), f.Name), f))
		if failsOutsideRuns(f) {
			j.detail += "; " + f.Name + " failed outside its runs"
		}
	}
	j.detail = runs.String() + j.detail
	if len(mocked) > 0 {
		j.detail += ", with " + strings.Join(baseNames(mocked), ", ") + " mocked"
	}
	return text.String() + "Runs: " + console.Line(j.detail) + ".\n"
}

func baseNames(paths []string) (names []string) {
	for _, p := range paths {
		names = append(names, path.Base(p))
	}
	return names
}

// failsOutsideRuns reports whether a file has a fault that none of its runs shows, such as a failed teardown.
func failsOutsideRuns(f tfrunner.TestFile) bool {
	isBad := func(v tfrunner.TestStatus) bool { return v == tfrunner.TestFailed || v == tfrunner.TestErrored }
	return errorsIn(f.Diagnostics) != "" ||
		isBad(f.Status) && !slices.ContainsFunc(f.Runs, func(run tfrunner.TestRun) bool { return isBad(run.Status) })
}

func junitSuite(file string, f tfrunner.TestFile) junit.Suite {
	s := junit.Suite{Name: file, Time: f.Elapsed}
	for _, run := range f.Runs {
		s.Cases = append(s.Cases, junit.Case{
			Name: run.Name, Status: outcomes[run.Status].status, Message: errorsIn(run.Diagnostics), Time: run.Elapsed, File: file, Line: run.Line,
		})
	}
	if failsOutsideRuns(f) {
		s.Cases = append(s.Cases, junit.Case{Name: "setup and teardown", Status: junit.Errored, Message: errorsIn(f.Diagnostics), File: file})
	}
	return s
}

func errorsIn(diags []tfrunner.Diagnostic) string {
	var lines []string
	for _, d := range diags {
		if d.Severity == tfrunner.SeverityError {
			lines = append(lines, d.String())
		}
	}
	return strings.Join(lines, "\n")
}
