package engine

import (
	"encoding/json"
	"strings"
)

// The types of message that report work on a resource.
const (
	ApplyStart    = "apply_start"
	ApplyProgress = "apply_progress"
	ApplyComplete = "apply_complete"
	ApplyErrored  = "apply_errored"

	ProvisionErrored = "provision_errored"

	// These are about a provider's action, whose address stands in for the resource's.
	ActionStart    = "action_start"
	ActionComplete = "action_complete"
	ActionErrored  = "action_errored"
)

// A Message is one line of a command's -json output. A line that is not JSON has only Text.
type Message struct {
	Line       []byte      `json:"-"` // the JSON itself, for what these fields leave out
	Type       string      `json:"type"`
	Text       string      `json:"@message"`
	Diagnostic *Diagnostic `json:"diagnostic"`
	Hook       struct {
		Resource struct {
			Addr string `json:"addr"`
			Type string `json:"resource_type"`
		} `json:"resource"`
		Action  string  `json:"action"`
		ID      string  `json:"id_value"`
		Elapsed float64 `json:"elapsed_seconds"`
	} `json:"hook"`
}

// ParseMessage decodes one line of output.
func ParseMessage(line []byte) Message {
	var m Message
	err := json.Unmarshal(line, &m)
	if strings.HasPrefix(m.Type, "action_") { // whose action is an object
		var about struct {
			Hook struct{ Action struct{ Addr string } }
		}
		err = json.Unmarshal(line, &about)
		m.Hook.Resource.Addr, m.Hook.Action = about.Hook.Action.Addr, "invoke"
	}
	if err != nil || m.Type == "" {
		return Message{Text: string(line)}
	}
	m.Line = line
	return m
}

// Encode returns m as a line that [ParseMessage] reads.
func (m Message) Encode() []byte {
	line := m.Line
	if m.Type == "" {
		line = []byte(m.Text)
	} else if line == nil {
		line, _ = json.Marshal(m) // plain data
	}
	return append(line[:len(line):len(line)], '\n')
}
