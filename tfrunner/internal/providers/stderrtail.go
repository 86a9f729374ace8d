package providers

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

const maxStderrTail = 16 << 10

var (
	panicLine = regexp.MustCompile(`^(panic|fatal error): `)
	logLine   = regexp.MustCompile(`^(\{"@|[0-9/:. ]*\[(TRACE|DEBUG|INFO|WARN)\])`)
)

// stderrTail keeps what a provider's standard error says about its death: the start of a panic,
// or else the last lines. It leaves out routine logs, which may quote requests and their secrets.
type stderrTail struct {
	mu       sync.Mutex
	line     []byte // not yet ended
	kept     []byte
	panicked bool
}

func (w *stderrTail) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(data) {
		w.line = append(w.line, piece[:min(len(piece), maxStderrTail-len(w.line))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.endLine()
		}
	}
	return len(data), nil
}

func (w *stderrTail) endLine() {
	switch {
	case logLine.Match(w.line):
	case w.panicked:
		if len(w.kept) < maxStderrTail {
			w.kept = append(w.kept, w.line...)
		}
	case panicLine.Match(w.line):
		w.kept, w.panicked = bytes.Clone(w.line), true
	default:
		w.kept = append(w.kept, w.line...)
		for len(w.kept) > maxStderrTail { // by whole lines, so that a secret is not cut past masking
			_, w.kept, _ = bytes.Cut(w.kept, []byte("\n"))
		}
	}
	w.line = w.line[:0]
}

func (w *stderrTail) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
	return strings.TrimSpace(string(w.kept))
}
