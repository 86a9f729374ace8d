package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// event shows a runner's work on resources, its retries and its warnings. Errors are for the command to return.
func (p *progress) event(e tfrunner.Event) {
	doing, done := cmp.Or(verbs[e.Action][0], "working"), cmp.Or(verbs[e.Action][1], "done")
	switch e.Kind {
	case tfrunner.ResourceStarted:
		p.begin(e.Address, doing)
	case tfrunner.ResourceProgress:
		p.update(p.unlessLive("  "+console.Line(e.Address+": still "+doing+" after "+elapsed(e.Elapsed))), nil)
	case tfrunner.TestFileStarted:
		p.begin(e.Address, "running")
	case tfrunner.TestRunFinished:
		if isSlow(e) {
			p.update("  "+console.Line(e.Message), nil)
		}
	case tfrunner.TestFileFinished:
		p.end(e.Address, outcomes[e.Status].color, outcomes[e.Status].word+" in "+elapsed(e.Elapsed))
	case tfrunner.ResourceFinished:
		p.end(e.Address, console.Green, done+" in "+elapsed(e.Elapsed))
	case tfrunner.ResourceFailed:
		p.end(e.Address, console.Red, "failed after "+elapsed(e.Elapsed))
	}
	if isWarning(e) {
		p.warn(e.Message)
	}
}

func isWarning(e tfrunner.Event) bool {
	return e.Kind == tfrunner.Retrying || e.Kind == tfrunner.Diagnosed && e.Diagnostic.Severity == tfrunner.SeverityWarning
}

// isSlow reports whether e is about work that takes so long that a log should show signs of life.
func isSlow(e tfrunner.Event) bool {
	return e.Kind == tfrunner.ResourceProgress || e.Kind == tfrunner.TestRunFinished && e.Elapsed > 10*time.Second
}

var verbs = map[tfplan.Action][2]string{
	tfplan.Create: {"creating", "created"}, tfplan.Update: {"updating", "updated"}, tfplan.Delete: {"destroying", "destroyed"},
	tfplan.Read: {"reading", "read"}, tfplan.Invoke: {"invoking", "invoked"},
}

// The limits on the warnings in a job's summary.
const maxWarnings, maxWarningWidth = 5, 200

// A reporter is told how the work on one directory goes. It is a [*progress], or among many directories a [*jobProgress].
type reporter interface {
	step(doing string, work func() error) error
	event(tfrunner.Event)
	printf(format string, args ...any)
}

// A jobProgress gives a job one line of the progress that all share. Its warnings and notes stay with its output.
type jobProgress struct {
	dir          string
	shared       *progress
	out, summary io.Writer
	warned       map[string]bool
}

func (p *jobProgress) step(doing string, work func() error) error {
	p.shared.rename(p.dir, doing)
	return work()
}

func (p *jobProgress) printf(format string, args ...any) {
	fmt.Fprintln(io.MultiWriter(p.out, p.summary), console.Lines(fmt.Sprintf(format, args...)))
}

func (p *jobProgress) event(e tfrunner.Event) {
	switch {
	case isSlow(e):
		p.shared.update(p.shared.unlessLive("  "+console.Line(p.dir+": "+e.Message)), nil)
	case isWarning(e) && !p.warned[e.Message]:
		if p.warned == nil {
			p.warned = map[string]bool{}
		}
		p.warned[e.Message] = true
		fmt.Fprintln(p.out, console.Lines(e.Message))
		if len(p.warned) <= maxWarnings {
			fmt.Fprintln(p.summary, console.Cut(console.Line(e.Message), maxWarningWidth))
		} else if len(p.warned) == maxWarnings+1 {
			fmt.Fprintln(p.summary, "There are more warnings, which -v shows.")
		}
	}
}
