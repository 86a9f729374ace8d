package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Errors to test for with [errors.Is]. A cancelled run matches its context's error.
var (
	// ErrLocked means that another run holds the state's lock.
	ErrLocked = errors.New("the state is locked")
	// ErrStalePlan means that a plan no longer fits the state, and was not applied.
	ErrStalePlan = errors.New("the plan is stale")
	// ErrClosed means that Close was called.
	ErrClosed = errors.New("the runner is closed")
)

// An Error is a failure that Terraform reported, or a mistake in the module or its
// variables that was caught before Terraform started. Secrets in it are masked.
type Error struct {
	// Command is init, plan, show, apply, destroy or state pull; or load, for a mistake caught early.
	Command string
	// Diagnostics holds the errors, and the warnings that came with them.
	Diagnostics []Diagnostic
	// Output is what a crashed provider printed, or what Terraform did if no diagnostic explains the failure.
	Output string

	cause  error
	killed bool // Terraform or a provider ended without finishing what it had begun
}

// maxShown is the number of diagnostics or objects that one message lists.
const maxShown = 50

// Error lists the error diagnostics, each with its place.
func (e *Error) Error() string {
	heading := e.Command + " failed"
	errs := slices.DeleteFunc(slices.Clone(e.Diagnostics), func(d Diagnostic) bool { return d.Severity != SeverityError })
	if e.cause != nil && (len(errs) == 0 || e.cancelled()) {
		heading += ": " + e.cause.Error()
	}
	return heading + list(errs) + indent(e.Output)
}

// Unwrap returns the context's error after a cancellation, or else the underlying failure.
func (e *Error) Unwrap() error { return e.cause }

// Is matches [ErrLocked] and [ErrStalePlan].
func (e *Error) Is(target error) bool {
	return !e.cancelled() && slices.ContainsFunc(e.Diagnostics, func(d Diagnostic) bool {
		switch d.Summary {
		case "Error acquiring the state lock":
			// The same summary stands above a failure to reach the lock at all.
			return target == ErrLocked && heldLock.MatchString(d.Detail)
		case "Saved plan is stale", "Saved plan does not match the given state", "Saved plan is discarded", "Saved plan is already applied":
			return target == ErrStalePlan
		}
		return false
	})
}

var heldLock = regexp.MustCompile(`(?i)Lock Info:|already locked|ConditionalCheckFailed|PreconditionFailed|resource temporarily unavailable`)

func (e *Error) cancelled() bool {
	return errors.Is(e.cause, context.Canceled) || errors.Is(e.cause, context.DeadlineExceeded)
}

// list puts each item on lines of its own, indented.
func list[T fmt.Stringer](items []T) string {
	var b strings.Builder
	for _, item := range items[:min(len(items), maxShown)] {
		b.WriteString(indent(item.String()))
	}
	if more := len(items) - maxShown; more > 0 {
		b.WriteString(indent(fmt.Sprintf("and %d more", more)))
	}
	return b.String()
}

// indent starts a new line for text, and sets it in. It leaves out blank lines.
func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			b.WriteString("\n  " + line)
		}
	}
	return b.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
