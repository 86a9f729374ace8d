package suite

import (
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Result is that of a file or of a run. Its diagnostics are not yet masked.
type Result struct {
	Name        string
	Status      Status
	Diagnostics []engine.Diagnostic
	Findings    []engine.Diagnostic // those of the rules, which quote nothing that a plan does not mask
	Elapsed     time.Duration
	Plan        *tfplan.Plan

	started  time.Time
	document []byte
}

// Failed reports whether the verdict is against it.
func (r *Result) Failed() bool { return r.Status == Failed || r.Status == Errored }

// A FileResult holds the diagnostics that belong to no run, and the results of its runs in the order of Source.Runs.
type FileResult struct {
	Result
	Source *source.TestFile
	Runs   []Result

	cleaning, judged bool
}

// Results are those of one test command, built from its output. What has not started counts as skipped.
type Results struct {
	Files  []*FileResult       // in the order that the engine runs them
	Loose  []engine.Diagnostic // those that belong to no file
	Judged bool                // the command has given its verdict on the whole

	observer Observer
	coverage *Coverage
	verbose  bool
	current  int // the index of the file that is running; -1 before the first
}

// newResults returns the results of a command that is yet to run the files.
func newResults(files []*source.TestFile, observer Observer, coverage *Coverage, verbose bool) *Results {
	r := &Results{observer: observer, coverage: coverage, verbose: verbose, current: -1}
	for _, f := range files {
		result := &FileResult{Result: Result{Name: f.Name, Status: Skipped}, Source: f}
		for _, run := range f.Runs {
			result.Runs = append(result.Runs, Result{Name: run.Name, Status: Skipped})
		}
		r.Files = append(r.Files, result)
	}
	return r
}

// Started reports whether the command got as far as its first file.
func (r *Results) Started() bool { return r.current >= 0 }

// Expected reports whether m is an error that a run has passed with, because its expect_failures names it.
// Terraform prints those under -verbose.
func (r *Results) Expected(m Message) bool {
	if m.Kind != Diagnosed || m.Diagnostic.Severity != "error" || !r.verbose || !r.Started() || r.current == len(r.Files) {
		return false
	}
	f := r.Files[r.current]
	i := slices.IndexFunc(f.Runs, func(run Result) bool { return run.Name == m.Run })
	return f.Name == m.File && !f.cleaning && i >= 0 && f.Runs[i].Status == Passed && f.Source.Runs[i].Attrs["expect_failures"] != nil
}

// Add takes in the next message of the command.
func (r *Results) Add(m Message) {
	switch i := slices.IndexFunc(r.Files, func(f *FileResult) bool { return f.Name == m.File }); {
	case i >= 0:
		r.advance(i, m.Time)
		r.addToFile(r.Files[i], m)
	case m.Kind == Began:
		r.advance(0, m.Time)
	case m.Kind == Ended:
		r.advance(len(r.Files), m.Time)
		r.Judged = true
	case m.Kind == Diagnosed:
		r.Loose = append(r.Loose, m.Diagnostic)
	}
}

// advance ends the files before the one at index next, and starts that one.
func (r *Results) advance(next int, now time.Time) {
	for r.current < next {
		start := now
		if r.Started() {
			f := r.Files[r.current]
			start = f.started.Add(f.Elapsed) // OpenTofu is silent until a file's runs are over
			r.observer.FileFinished(f.Result)
		}
		if r.current++; r.current < len(r.Files) {
			f := r.Files[r.current]
			f.started = start
			r.observer.FileStarted(f.Result)
		}
	}
}

func (r *Results) addToFile(f *FileResult, m Message) {
	f.Elapsed = m.Time.Sub(f.started)
	switch i := slices.IndexFunc(f.Runs, func(run Result) bool { return run.Name == m.Run }); {
	case m.Kind == FileEnded:
		f.Status, f.judged = m.Status, true
	case m.Kind == FileCleaning:
		if f.cleaning = true; len(m.Left) > 0 {
			f.Diagnostics = append(f.Diagnostics, engine.Diagnostic{
				Severity: "error", Summary: "The engine did not destroy all that the file created",
				Detail: "It left " + strings.Join(m.Left, ", ") + ". The sandbox's teardown deletes what is still alive, or names it.",
			})
		}
	case i >= 0 && !f.cleaning:
		if !r.Expected(m) {
			r.addToRun(f, &f.Runs[i], m)
		}
		r.coverage.record(f.Source, f.Source.Runs[i], m)
	case m.Kind == Diagnosed:
		f.Diagnostics = append(f.Diagnostics, m.Diagnostic)
	}
}

func (r *Results) addToRun(f *FileResult, run *Result, m Message) {
	switch m.Kind {
	case Diagnosed:
		run.Diagnostics = append(run.Diagnostics, m.Diagnostic)
	case Planned, Applied:
		run.document = m.Document
	case RunStarted:
		run.started = m.Time
	case RunEnded:
		if run.Status = m.Status; !run.started.IsZero() {
			run.Elapsed = m.Time.Sub(run.started)
		}
		r.observer.RunFinished(f.Result, *run)
	}
}
