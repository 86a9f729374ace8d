package main

import (
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// event shows a runner's work on resources, its retries and its warnings. Errors are for the command to return.
func (p *progress) event(e tfrunner.Event) {
	doing, done := verbs(e.Action)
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

func verbs(action tfplan.Action) (doing, done string) {
	switch action {
	case tfplan.Create:
		return "creating", "created"
	case tfplan.Update:
		return "updating", "updated"
	case tfplan.Delete:
		return "destroying", "destroyed"
	case tfplan.Read:
		return "reading", "read"
	case tfplan.Invoke:
		return "invoking", "invoked"
	}
	return "working", "done"
}
