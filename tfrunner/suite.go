package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

var (
	// ErrTestFailed means that [Runner.Test] ran every file to its end, and that one did not pass.
	ErrTestFailed = errors.New("a test failed")
	// ErrNotMocked means that a test file needs what [Suite.MockedOnly] forbids.
	ErrNotMocked = sandbox.ErrNotMocked
)

// A Suite says how [Runner.Test] runs a module's .tftest.hcl files.
type Suite struct {
	// Directory holds test files, beside those in the module's own. It is relative to the module, and "tests" by default.
	Directory string
	// Parallel limits the files that run at once. The default is the number of cores.
	Parallel int
	// ParallelReal lets files that use real providers or provisioners run at once too. Their objects' names must differ.
	ParallelReal bool
	// Rules are checked on each run's plan once the files have run, and a run that breaks one fails.
	// [rules.Gate.Unmatched] then tells of those that matched nothing.
	Rules *rules.Gate
	// Plans fills in [TestRun.Plan], as Rules does too.
	Plans bool
	// MockedOnly refuses provisioners, and every provider that would reach outside the sandbox, with [ErrNotMocked].
	MockedOnly bool
}

// settled checks s, and returns a copy with the defaults filled in.
func (s *Suite) settled() (*Suite, error) {
	if s == nil {
		return nil, nil
	}
	if s.Parallel < 0 {
		return nil, errors.New("a count in Config is negative")
	}
	c := *s
	c.Directory, c.Parallel = path.Clean(filepath.ToSlash(cmp.Or(c.Directory, "tests"))), cmp.Or(c.Parallel, runtime.GOMAXPROCS(0))
	if !filepath.IsLocal(c.Directory) {
		return nil, fmt.Errorf("the test directory %s is not within the module: give a relative path that starts at the module", c.Directory)
	}
	return &c, nil
}

// directory returns "" if there is no suite.
func (s *Suite) directory() string {
	if s == nil {
		return ""
	}
	return s.Directory
}

// TestFiles returns the sorted names of the test files that the engine reads, such as "tests/main.tftest.hcl".
// There are none without [Config.Suite].
func (r *Runner) TestFiles() []string { return suite.Names(r.inputs.Load().Tree) }

// Test runs the named test files, or all, with the engine's own test command, and returns its verdicts in the order of
// [Runner.TestFiles]. It needs [Config.Suite]. The engine destroys each file's objects, and Close destroys any that it leaves.
//
// If the only fault is that a file did not pass, the error is [ErrTestFailed]. Beside another error, the results
// hold what is known, and the runs that never started count as skipped.
func (r *Runner) Test(ctx context.Context, files ...string) ([]TestFile, error) {
	if r.cfg.Suite == nil {
		return nil, errors.New("only a sandbox that was made with a Suite has read the test files")
	}
	s := r.sandbox()
	return inTurn(ctx, r, func(ctx context.Context) (results []TestFile, err error) {
		job, err := s.testJob(ctx, files)
		if err != nil {
			return nil, err
		}
		err = r.obs.command("test", func() error {
			outcome, err := job.Run(ctx)
			if err == nil {
				results, err = r.testResults(ctx, outcome)
			}
			return errors.Join(err, job.Coverage.Err(), s.Mocks().CheckEffect())
		})
		if err == nil && slices.ContainsFunc(results, TestFile.failed) {
			err = ErrTestFailed
		}
		return results, err
	})
}

// testJob readies the sandbox for running the named files.
func (s *sandboxed) testJob(ctx context.Context, files []string) (job suite.Job, err error) {
	r, in := s.r, s.r.inputs.Load()
	job = suite.Job{
		Options: suite.Options(*r.cfg.Suite), Sandbox: s.Sandbox, Module: s.module(), Parallelism: r.cfg.Parallelism,
		VarFile: r.private("test-" + varFileName), Variables: in.Suite,
		Coverage: suite.NewCoverage(in.coverage, in.Tree, in.Home(), in.Variables), Observer: testObserver{r.obs, r},
	}
	if job.Files, err = suite.Choose(in.Tree, files, r.Binary().Version); err != nil {
		return job, fmt.Errorf("%s: %s %w", in.Origin(), r.Binary(), err)
	}
	if job.Terraform, err = r.ready(ctx); err != nil {
		return job, err
	}
	job.Tree = r.tree
	return job, r.secretFiles.Write(job.VarFile, in.Suite.File) // any run's module may take a value as ephemeral
}

// A TestStatus is the engine's verdict on a test file or a run block.
type TestStatus string

// The statuses.
const (
	TestPassed  TestStatus = "pass"
	TestFailed  TestStatus = "fail"  // an assertion is false, or a rule is broken
	TestErrored TestStatus = "error" // a plan, an apply or the teardown failed
	TestSkipped TestStatus = "skip"  // it did not run, as after an error in an earlier run
)

// A TestFile is the result of one test file.
type TestFile struct {
	Name   string // relative to the module, with slashes
	Status TestStatus
	Runs   []TestRun
	// Diagnostics are those that belong to no run, such as a failure to destroy.
	Diagnostics []Diagnostic
	Elapsed     time.Duration
}

// A TestRun is the result of one run block.
type TestRun struct {
	Name        string
	Line        int
	Status      TestStatus
	Diagnostics []Diagnostic
	Elapsed     time.Duration // 0 on OpenTofu, which does not say
	// Plan is nil unless the [Suite] asks for plans, and the run got as far as its assertions.
	// For a run that applies, it leads from the state before the run to the state after it.
	Plan *tfplan.Plan
}

func (f TestFile) failed() bool { return f.Status == TestFailed || f.Status == TestErrored }

// A testObserver makes events of a suite's progress.
type testObserver struct {
	*observer
	r *Runner
}

func (t testObserver) Log(text string) { t.logger.Debug(t.Mask(text), "command", "test") }

func (t testObserver) Secrets() []string {
	t.r.hearProviders()
	return t.known()
}

func (t testObserver) FileStarted(f suite.Result) {
	t.emit(Event{Kind: TestFileStarted, Command: "test", Address: f.Name, Message: f.Name + " started"})
}

func (t testObserver) RunFinished(f, run suite.Result) {
	t.emit(Event{Kind: TestRunFinished, Command: "test", Address: f.Name + "/" + run.Name, Status: TestStatus(run.Status), Elapsed: run.Elapsed,
		Message: fmt.Sprintf("%s/%s: %s", f.Name, run.Name, run.Status)})
}

func (t testObserver) FileFinished(f suite.Result) {
	t.emit(Event{Kind: TestFileFinished, Command: "test", Address: f.Name, Status: TestStatus(f.Status), Elapsed: f.Elapsed,
		Message: fmt.Sprintf("%s: %s after %v", f.Name, f.Status, f.Elapsed.Round(time.Millisecond))})
}

// testResults puts an outcome in its public form. Masking waits until now, when most secrets are known.
func (r *Runner) testResults(ctx context.Context, outcome suite.Outcome) (files []TestFile, _ error) {
	r.hearProviders()
	diagnostics := func(of suite.Result, file *source.TestFile) []Diagnostic {
		return distinct(r.obs.masked(slices.Concat(r.screened(ctx, "test", of.Diagnostics, nil, file), of.Findings)))
	}
	for _, f := range outcome.Files {
		file := TestFile{Name: f.Name, Status: TestStatus(f.Status), Diagnostics: diagnostics(f.Result, f.Source), Elapsed: f.Elapsed}
		for i, run := range f.Runs {
			file.Runs = append(file.Runs, TestRun{
				Name: run.Name, Line: f.Source.Runs[i].DefRange.Start.Line, Status: TestStatus(run.Status),
				Diagnostics: diagnostics(run, f.Source), Elapsed: run.Elapsed, Plan: run.Plan,
			})
		}
		files = append(files, file)
	}
	err := r.failure(ctx, "test", outcome.Failure)
	if failure, ok := errors.AsType[*Error](err); ok && outcome.Judged && failure.Output == "" { // or a provider has crashed
		err = nil
	}
	return files, errors.Join(err, outcome.Refused)
}
