package tfrunner

import (
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An EventKind says what an [Event] reports.
type EventKind string

// The kinds of event.
const (
	CommandStarted   EventKind = "command started"
	CommandFinished  EventKind = "command finished"
	CommandFailed    EventKind = "command failed"
	ResourceStarted  EventKind = "resource started"
	ResourceProgress EventKind = "resource progress" // about every ten seconds
	ResourceFinished EventKind = "resource finished"
	ResourceFailed   EventKind = "resource failed"
	Diagnosed        EventKind = "diagnosed"
	Retrying         EventKind = "retrying"
	TestFileStarted  EventKind = "test file started"
	TestRunFinished  EventKind = "test run finished"
	TestFileFinished EventKind = "test file finished"
)

// An Event is one step of progress. Secrets in it are masked.
type Event struct {
	Kind    EventKind
	Command string // as in [Error]
	Message string // one line for people

	Address    string        // for the kinds about a resource; for those about a test, FILE or FILE/RUN
	Action     tfplan.Action // likewise; a replacement is a delete and a create
	Elapsed    time.Duration // since the command or the work on the resource started
	Diagnostic *Diagnostic   // for Diagnosed
	Status     TestStatus    // for a test file or a run that has finished
}

// String returns the message.
func (e Event) String() string { return e.Message }
