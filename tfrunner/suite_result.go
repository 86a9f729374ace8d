package tfrunner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
)

var (
	firstWithTest            = version.Must(version.NewVersion("1.6"))
	firstWithTestParallelism = version.Must(version.NewVersion("1.12")) // of Terraform; OpenTofu has no such flag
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

func testStatusOf(status string) TestStatus {
	switch v := TestStatus(status); v {
	case TestPassed, TestFailed, TestSkipped:
		return v
	case "pending":
		return TestSkipped
	}
	return TestErrored
}

// A testReader builds the results of one test command from its output.
type testReader struct {
	obs      *observer
	coverage *suiteCoverage
	files    []*fileInProgress // in the order that the engine runs them
	current  int               // the index of the file that is running; -1 before the first
	verdict  TestStatus        // of the whole command, once it has given one
	loose    []engine.Diagnostic
}

type fileInProgress struct {
	TestFile
	source   *source.TestFile
	started  map[string]time.Time           // by run; "" is the file itself
	raw      map[string][]engine.Diagnostic // likewise; they are masked at the end, when most secrets are known
	cleaning bool
	judged   bool
}

func newTestReader(obs *observer, files []*source.TestFile, coverage *suiteCoverage) *testReader {
	t := &testReader{obs: obs, coverage: coverage, current: -1}
	for _, f := range files {
		result := TestFile{Name: f.Name, Status: TestSkipped}
		for _, run := range f.Runs {
			result.Runs = append(result.Runs, TestRun{Name: run.Name, Line: run.DefRange.Start.Line, Status: TestSkipped})
		}
		t.files = append(t.files, &fileInProgress{TestFile: result, source: f, started: map[string]time.Time{}, raw: map[string][]engine.Diagnostic{}})
	}
	return t
}

func (t *testReader) read(raw engine.Message) {
	if raw.Diagnostic == nil && raw.Text != "" {
		t.obs.logger.Debug(t.obs.mask(raw.Text), "command", "test")
	}
	m := suite.Parse(raw)
	i := slices.IndexFunc(t.files, func(f *fileInProgress) bool { return f.Name == m.File })
	switch {
	case i >= 0:
		t.advance(i, m.Time)
		t.readOfFile(t.files[i], m)
	case m.Kind == suite.Began:
		t.advance(0, m.Time)
	case m.Kind == suite.Ended:
		t.advance(len(t.files), m.Time)
		t.verdict = testStatusOf(m.Status)
	case m.Kind == suite.Diagnosed:
		t.loose = append(t.loose, m.Diagnostic)
	}
}

// advance ends the files before the one at index next, and starts that one.
func (t *testReader) advance(next int, now time.Time) {
	for t.current < next {
		start := now
		if t.current >= 0 {
			f := t.files[t.current]
			start = f.started[""].Add(f.Elapsed) // OpenTofu is silent until a file's runs are over
			t.obs.emit(Event{Kind: TestFileFinished, Command: "test", Address: f.Name, Status: f.Status, Elapsed: f.Elapsed,
				Message: fmt.Sprintf("%s: %s after %v", f.Name, f.Status, f.Elapsed.Round(time.Millisecond))})
		}
		if t.current++; t.current < len(t.files) {
			f := t.files[t.current]
			f.started[""] = start
			t.obs.emit(Event{Kind: TestFileStarted, Command: "test", Address: f.Name, Message: f.Name + " started"})
		}
	}
}

func (t *testReader) readOfFile(f *fileInProgress, m suite.Message) {
	f.Elapsed = m.Time.Sub(f.started[""])
	run := slices.IndexFunc(f.Runs, func(r TestRun) bool { return r.Name == m.Run })
	switch {
	case m.Kind == suite.FileEnded:
		f.Status, f.judged = testStatusOf(m.Status), true
	case m.Kind == suite.FileCleaning:
		if f.cleaning = true; len(m.Left) > 0 {
			f.raw[""] = append(f.raw[""], engine.Diagnostic{Severity: string(SeverityError), Summary: "The engine did not destroy all that the file created",
				Detail: "It left " + strings.Join(m.Left, ", ") + ". The sandbox's teardown deletes what is still alive, or names it."})
		}
	case m.Kind == suite.Diagnosed && (run < 0 || f.cleaning):
		f.raw[""] = append(f.raw[""], m.Diagnostic)
	case run < 0:
	case m.Kind == suite.Diagnosed:
		f.raw[m.Run] = append(f.raw[m.Run], m.Diagnostic)
	case m.Kind == suite.RunStarted:
		f.started[m.Run] = m.Time
	case m.Kind == suite.RunEnded && !f.cleaning:
		result := &f.Runs[run]
		if start, known := f.started[m.Run]; known {
			result.Elapsed = m.Time.Sub(start)
		}
		result.Status = testStatusOf(m.Status)
		t.obs.emit(Event{Kind: TestRunFinished, Command: "test", Address: f.Name + "/" + m.Run, Status: result.Status, Elapsed: result.Elapsed,
			Message: fmt.Sprintf("%s/%s: %s", f.Name, m.Run, result.Status)})
	}
	if run >= 0 && !f.cleaning {
		t.coverage.record(f.source, f.source.Runs[run], m)
	}
}

// withoutVerdicts takes out of the command's failure the diagnostics that the results hold.
func (t *testReader) withoutVerdicts(err error) error {
	if failed, ok := errors.AsType[*engine.Error](err); ok && t.current >= 0 {
		failed.Diagnostics = t.loose
	}
	return err
}

// finish returns the results, given the command's failure. It drops that failure if the verdicts account for it.
func (t *testReader) finish(failure error, mask func([]engine.Diagnostic) []Diagnostic) (results []TestFile, _ error) {
	if t.current < 0 {
		return nil, cmp.Or(failure, errors.New("the engine's test command ended without running a file"))
	}
	failed, _ := errors.AsType[*Error](failure)
	for i, f := range t.files {
		for j := range f.Runs {
			f.Runs[j].Diagnostics = distinct(mask(f.raw[f.Runs[j].Name]))
		}
		f.Diagnostics = distinct(mask(f.raw[""]))
		if i == 0 && failed == nil { // warnings about the configuration
			f.Diagnostics = append(mask(t.loose), f.Diagnostics...)
		}
		cutShort := i == t.current && !f.judged
		if cutShort || !f.failed() && slices.ContainsFunc(f.Diagnostics, isError) {
			f.Status = TestErrored
		}
		results = append(results, f.TestFile)
	}

	switch judged := t.verdict != ""; {
	case failure == nil && !judged:
		return results, errors.New("the engine's test command ended without a verdict")
	case failed == nil, !judged, failed.cancelled(), failed.Output != "", slices.ContainsFunc(failed.Diagnostics, isError):
	case slices.ContainsFunc(results, TestFile.failed):
		return results, nil
	}
	return results, failure
}

func isError(d Diagnostic) bool { return d.Severity == SeverityError }
