package main

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
)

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
