package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

var errNotStarted = errors.New("not started")

// A job is the work on one directory, and how it went.
type job struct {
	dir      string
	found    tfrepo.Dir
	turn     *tfrepo.Turn // once it has started
	out      io.Writer
	progress reporter

	// Among several directories, and without -v, the summary is printed in place of the output of a job that passes.
	summary    strings.Builder // its notes, warnings and failed checks
	summarized bool            // the summary is enough for a failure too
	notable    bool            // the output is printed whatever happens

	skipped string // why, if it was
	detail  string // a few words for the table
	suites  []junit.Suite
	err     error // a verdict if it ran to its end and failed
	elapsed time.Duration
}

// name returns the name of the job's sandbox.
func (j *job) name() string {
	absolute, _ := filepath.Abs(j.dir)
	return filepath.Base(absolute)
}

// summarize adds the verdict of a check to the summary.
func (j *job) summarize(word, check string, err error) {
	fmt.Fprintf(&j.summary, "  %s  %s\n", word, console.Line(check))
	for _, line := range console.Excerpt(err.Error()) {
		fmt.Fprintf(&j.summary, "      │ %s\n", line)
	}
}

// record adds a case to the JUnit suite that is named after the directory.
func (j *job) record(c junit.Case) {
	if len(j.suites) == 0 || j.suites[len(j.suites)-1].Name != filepath.ToSlash(j.dir) {
		j.suites = append(j.suites, junit.Suite{Name: filepath.ToSlash(j.dir)})
	}
	last := &j.suites[len(j.suites)-1]
	last.Cases = append(last.Cases, c)
}

// junit returns the job's suites, with a case for an outcome that none of theirs shows.
func (j *job) junit() []junit.Suite {
	switch j.outcome() {
	case errored:
		j.record(junit.Case{Name: "runs to its end", Status: junit.Errored, Message: j.err.Error()})
	case skipped:
		j.record(junit.Case{Name: "skipped", Status: junit.Skipped, Message: j.skipped})
	}
	return j.suites
}

// An outcome is how a job, a test file or a run ended.
type outcome struct {
	word    string
	counted string // after a number
	color   console.Color
	status  junit.Status
}

var (
	passed  = outcome{"pass", "passed", console.Green, junit.Passed}
	failed  = outcome{"FAIL", "failed", console.Red, junit.Failed}
	errored = outcome{"ERROR", "ended in an error", console.Red, junit.Errored}
	skipped = outcome{"skip", "skipped", console.Dim, junit.Skipped}
)

func (j *job) outcome() outcome {
	switch {
	case isVerdict(j.err):
		return failed
	case j.err != nil:
		return errored
	case j.skipped != "":
		return skipped
	}
	return passed
}

// label returns the word in colour, padded to the longest.
func (o outcome) label(paint console.Painter) string {
	return paint.Paint(o.color, o.word) + strings.Repeat(" ", len(errored.word)-len(o.word))
}

// A tally counts outcomes.
type tally map[outcome]int

// String gives the counts, such as "3 passed, 1 failed".
func (t tally) String() string {
	var parts []string
	for _, o := range []outcome{passed, failed, errored, skipped} {
		if t[o] > 0 || o == passed {
			parts = append(parts, console.Number(t[o])+" "+o.counted)
		}
	}
	return strings.Join(parts, ", ")
}

// jobTable returns a line for each job, and their totals.
func jobTable(jobs []*job, paint console.Painter) string {
	const maxDetail = 100
	width := len("DIRECTORY")
	for _, j := range jobs {
		width = max(width, console.Width(console.Line(j.dir)))
	}
	var text strings.Builder
	row := func(result, dir, took, detail string) {
		line := fmt.Sprintf("%s   %s%s  %6s  %s", result, dir, strings.Repeat(" ", width-console.Width(dir)), took, detail)
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	fmt.Fprintf(&text, "RESULT  %-*s    TIME  DETAIL\n", width, "DIRECTORY")
	totals := tally{}
	for _, j := range jobs {
		took, detail := "", cmp.Or(j.skipped, j.detail)
		if j.elapsed > 0 {
			took = elapsed(j.elapsed)
		}
		if j.outcome() == errored {
			detail = strings.Join(strings.Fields(j.err.Error()), " ")
		}
		row(j.outcome().label(paint), console.Line(j.dir), took, console.Cut(console.Line(detail), maxDetail))
		totals[j.outcome()]++
	}
	return fmt.Sprintf("%s\n%s.\n", &text, totals)
}
