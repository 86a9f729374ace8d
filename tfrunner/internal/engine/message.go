package engine

import "encoding/json"

// The types of message that report work on a resource.
const (
	ApplyStart    = "apply_start"
	ApplyProgress = "apply_progress"
	ApplyComplete = "apply_complete"
	ApplyErrored  = "apply_errored"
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
		} `json:"resource"`
		Action  string  `json:"action"`
		ID      string  `json:"id_value"`
		Elapsed float64 `json:"elapsed_seconds"`
	} `json:"hook"`
}

// ParseMessage decodes one line of output.
func ParseMessage(line []byte) Message {
	var m Message
	if json.Unmarshal(line, &m) != nil || m.Type == "" {
		return Message{Text: string(line)}
	}
	m.Line = line
	return m
}
