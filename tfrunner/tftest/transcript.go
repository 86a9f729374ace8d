package tftest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// A transcript keeps a sandbox's events, to be shown if its test fails.
type transcript struct {
	mu        sync.Mutex
	text      strings.Builder
	destroyed bool
}

// record returns an OnEvent that also calls next.
func (l *transcript) record(next func(tfrunner.Event)) func(tfrunner.Event) {
	return func(e tfrunner.Event) {
		l.mu.Lock()
		fmt.Fprintf(&l.text, "\n%s %s", time.Now().Format("15:04:05.000"), e.Message)
		l.destroyed = e.Command == "destroy"
		l.mu.Unlock()
		if next != nil {
			next(e)
		}
	}
}

// sawDestroy reports whether the last command was a destroy.
func (l *transcript) sawDestroy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.destroyed
}

func (l *transcript) print(t testing.TB) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text.Len() > 0 {
		t.Log("all that the sandbox did:" + l.text.String())
	}
}
