package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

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
type testObserver struct{ *sandboxed }

func (t testObserver) Log(text string) { t.r.obs.logger.Debug(t.Mask(text), "command", "test") }

func (t testObserver) Secrets() []string {
	t.r.hearProviders()
	return t.r.obs.known()
}

func (t testObserver) FileStarted(f suite.Result) {
	t.r.obs.emit(Event{Kind: TestFileStarted, Command: "test", Address: f.Name, Message: f.Name + " started"})
}

func (t testObserver) RunFinished(f, run suite.Result) {
	t.r.obs.emit(Event{Kind: TestRunFinished, Command: "test", Address: f.Name + "/" + run.Name, Status: TestStatus(run.Status), Elapsed: run.Elapsed,
		Message: fmt.Sprintf("%s/%s: %s", f.Name, run.Name, run.Status)})
}

func (t testObserver) FileFinished(f suite.Result) {
	t.r.obs.emit(Event{Kind: TestFileFinished, Command: "test", Address: f.Name, Status: TestStatus(f.Status), Elapsed: f.Elapsed,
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
