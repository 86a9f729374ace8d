package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
)

// A TestStatus is the engine's verdict on a test file or a run block.
type TestStatus string

// The statuses.
const (
	TestPassed  TestStatus = "pass"
	TestFailed  TestStatus = "fail"  // an assertion is false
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
}

func (f TestFile) failed() bool { return f.Status == TestFailed || f.Status == TestErrored }

// testEvents makes events of a test command's progress.
type testEvents struct{ obs *observer }

func (t testEvents) FileStarted(f suite.Result) {
	t.obs.emit(Event{Kind: TestFileStarted, Command: "test", Address: f.Name, Message: f.Name + " started"})
}

func (t testEvents) RunFinished(f, run suite.Result) {
	t.obs.emit(Event{Kind: TestRunFinished, Command: "test", Address: f.Name + "/" + run.Name, Status: TestStatus(run.Status), Elapsed: run.Elapsed,
		Message: fmt.Sprintf("%s/%s: %s", f.Name, run.Name, run.Status)})
}

func (t testEvents) FileFinished(f suite.Result) {
	t.obs.emit(Event{Kind: TestFileFinished, Command: "test", Address: f.Name, Status: TestStatus(f.Status), Elapsed: f.Elapsed,
		Message: fmt.Sprintf("%s: %s after %v", f.Name, f.Status, f.Elapsed.Round(time.Millisecond))})
}

// finishTests masks the results of a command that ended with err. It drops that error if the verdicts account for it.
// Masking waits until now, when most secrets are known.
func (r *Runner) finishTests(ctx context.Context, results *suite.Results, err error) (files []TestFile, _ error) {
	if !results.Started() {
		return nil, cmp.Or(r.failure(ctx, "test", err), errors.New("the engine's test command ended without running a file"))
	}
	if exit, ok := errors.AsType[*engine.Error](err); ok {
		exit.Diagnostics = results.Loose // the files hold the others
	}
	err = r.failure(ctx, "test", err)
	failure, _ := errors.AsType[*Error](err)

	mask := func(raw []engine.Diagnostic) []Diagnostic {
		return distinct(r.obs.masked(r.screened(ctx, "test", raw, nil)))
	}
	for i, f := range results.Files {
		file := TestFile{Name: f.Name, Status: TestStatus(f.Status), Diagnostics: mask(f.Diagnostics), Elapsed: f.Elapsed}
		for j, run := range f.Runs {
			line := f.Source.Runs[j].DefRange.Start.Line
			file.Runs = append(file.Runs, TestRun{Name: run.Name, Line: line, Status: TestStatus(run.Status), Diagnostics: mask(run.Diagnostics), Elapsed: run.Elapsed})
		}
		if i == 0 && failure == nil { // warnings about the configuration
			file.Diagnostics = append(mask(results.Loose), file.Diagnostics...)
		}
		if results.CutShort(f) || !file.failed() && slices.ContainsFunc(file.Diagnostics, isError) {
			file.Status = TestErrored
		}
		files = append(files, file)
	}

	switch {
	case err == nil && !results.Judged:
		return files, errors.New("the engine's test command ended without a verdict")
	case failure == nil, !results.Judged, failure.cancelled(), failure.Output != "", slices.ContainsFunc(failure.Diagnostics, isError):
	case slices.ContainsFunc(files, TestFile.failed):
		return files, nil
	}
	return files, err
}

func isError(d Diagnostic) bool { return d.Severity == SeverityError }
