package tftest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// RunSuite runs the module's .tftest.hcl files with the engine's own test command, in a sandbox. Each file is a
// parallel subtest, and each of its run blocks a subtest of that. Finding no file fails the test.
//
// A file that `go test -run` does not select is not run. A selected file runs whole, since a run may need the earlier ones.
// With cfg.Mocks, a suite that was written for a real account runs offline. Set cfg.Suite to choose the test directory,
// how many files run at once, or rules for each run's plan. A rule must match something, unless some files are not selected.
func RunSuite(t *testing.T, cfg tfrunner.Config) {
	t.Helper()
	if cfg.Suite == nil {
		cfg.Suite = &tfrunner.Suite{}
	}
	s := New(t, cfg)

	var selected []string
	var results []tfrunner.TestFile
	for _, name := range s.runner.TestFiles() {
		t.Run(name, func(t *testing.T) {
			selected = append(selected, name)
			t.Parallel() // which waits until the caller's test function has returned
			i := slices.IndexFunc(results, func(f tfrunner.TestFile) bool { return f.Name == name })
			if i < 0 {
				t.Skip("the suite could not run")
			}
			reportFile(t, results[i])
		})
	}
	if len(selected) == 0 && len(s.runner.TestFiles()) > 0 {
		return
	}
	results, err := s.runner.Test(s.ctx, selected...)
	if mocked := s.runner.Mocked(); len(mocked) > 0 {
		t.Logf("mocked: %s", strings.Join(mocked, ", "))
	}
	if gate := cfg.Suite.Rules; gate != nil && err == nil && len(selected) == len(s.runner.TestFiles()) {
		for _, result := range gate.Unmatched() {
			if result.Err != nil {
				t.Errorf("rule %q: %v", result.Name, result.Err)
			}
		}
	}
	if errors.Is(err, tfrunner.ErrTestFailed) {
		t.Fail() // at once, for the code that follows this call
	} else {
		s.must(err)
	}
}

func reportFile(t *testing.T, f tfrunner.TestFile) {
	for _, run := range f.Runs {
		t.Run(run.Name, func(t *testing.T) { reportVerdict(t, run.Status, run.Diagnostics) })
	}
	reportVerdict(t, f.Status, f.Diagnostics)
}

func reportVerdict(t *testing.T, verdict tfrunner.TestStatus, diags []tfrunner.Diagnostic) {
	for _, d := range diags {
		fmt.Fprintf(t.Output(), "%s: %s\n", d.Severity, d) // which has the place in the test file, so none in Go is wanted
	}
	switch verdict {
	case tfrunner.TestPassed:
	case tfrunner.TestSkipped:
		t.SkipNow()
	default:
		t.Fail()
	}
}
