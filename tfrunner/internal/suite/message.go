package suite

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
)

// A Kind says what a [Message] reports.
type Kind int

// The kinds of message.
const (
	Other        Kind = iota
	Began             // the configuration has loaded, and the first file starts
	RunStarted        // Terraform alone says so
	RunEnded          // with a Status
	Planned           // under -verbose, with a run's plan as the Document
	Applied           // likewise, with its state
	FileCleaning      // what follows for the file is about its teardown
	FileEnded         // with a Status; OpenTofu says so before it reports the runs, and before the teardown
	Diagnosed
	Ended // with the Status of the whole command
)

// A Status is the engine's verdict.
type Status string

// The statuses.
const (
	Passed  Status = "pass"
	Failed  Status = "fail"
	Errored Status = "error"
	Skipped Status = "skip"
)

func statusOf(word string) Status {
	switch s := Status(word); s {
	case Passed, Failed, Skipped:
		return s
	case "pending":
		return Skipped
	}
	return Errored
}

// A Message is one line of the output of `test -json`, in the same form for every engine. It is not yet masked.
type Message struct {
	Kind       Kind
	Time       time.Time
	File, Run  string // File has slashes
	Status     Status
	Diagnostic engine.Diagnostic
	Left       []string // with FileCleaning, the addresses that the engine failed to destroy
	Document   []byte   // as `show -json` would give it, with at least the resources
}

type progress struct{ Progress, Status string }

// line is the wire format.
type line struct {
	Time       time.Time `json:"@timestamp"`
	File       string    `json:"@testfile"`
	Run        string    `json:"@testrun"`
	OfFile     progress  `json:"test_file"`
	OfRun      progress  `json:"test_run"`
	Summary    progress  `json:"test_summary"`
	Diagnostic struct {
		Snippet struct {
			Values []struct{ Traversal, Statement string }
		}
	}
	Plan struct {
		Changes json.RawMessage `json:"resource_changes"`
		Prior   json.RawMessage `json:"prior_state"`
		Outputs json.RawMessage `json:"output_changes"`
	} `json:"test_plan"`
	State struct {
		Values  json.RawMessage `json:"values"`      // OpenTofu's
		Root    json.RawMessage `json:"root_module"` // Terraform's, with the next
		Outputs json.RawMessage `json:"outputs"`
	} `json:"test_state"`
}

// Parse reads what a message says about tests.
func Parse(raw engine.Message) Message {
	var l line
	if json.Unmarshal(raw.Line, &l) != nil {
		return Message{}
	}
	m := Message{Time: l.Time, File: filepath.ToSlash(l.File), Run: l.Run}
	switch {
	case raw.Type == "test_abstract":
		m.Kind = Began
	case l.OfRun.Progress == "starting":
		m.Kind = RunStarted
	case l.OfRun.Status != "":
		m.Kind, m.Status = RunEnded, statusOf(l.OfRun.Status)
	case l.OfFile.Status != "":
		m.Kind, m.Status = FileEnded, statusOf(l.OfFile.Status)
	case l.OfFile.Progress == "teardown", raw.Type == "test_cleanup":
		m.Kind, m.Left = FileCleaning, raw.Left()
	case l.Summary.Status != "":
		m.Kind, m.Status = Ended, statusOf(l.Summary.Status)
	case raw.Type == "test_plan":
		m.Kind = Planned
		m.Document = fmt.Appendf(nil, `{"format_version":"1.0","planned_values":{},"resource_changes":%s,"prior_state":%s,"output_changes":%s}`,
			or(l.Plan.Changes, "[]"), or(l.Plan.Prior, "{}"), or(l.Plan.Outputs, "{}"))
	case raw.Type == "test_state":
		m.Kind = Applied
		m.Document = fmt.Appendf(nil, `{"format_version":"1.0","values":%s}`, or(l.State.Values, `{"root_module":`+or(l.State.Root, "{}")+`,"outputs":`+or(l.State.Outputs, "{}")+"}"))
	case raw.Diagnostic != nil:
		m.Kind, m.Diagnostic = Diagnosed, *raw.Diagnostic
		for _, v := range l.Diagnostic.Snippet.Values { // the engine leaves out those that are sensitive
			m.Diagnostic.Values += "\n" + v.Traversal + " " + v.Statement
		}
		m.Diagnostic.Detail = strings.TrimSpace(m.Diagnostic.Detail) + m.Diagnostic.Values
	}
	return m
}

func or(value json.RawMessage, absent string) string {
	if len(value) == 0 {
		return absent
	}
	return string(value)
}
