package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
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

// loadError turns a mistake in a module or its variables into an [*Error], and returns any other as it is.
func loadError(err error) error {
	if syntax, ok := errors.AsType[*load.SyntaxError](err); ok {
		return &Error{Command: "load", Diagnostics: fromHCL(syntax.Diagnostics, syntax.Dir)}
	} else if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
		return &Error{Command: "load", Diagnostics: fromProblems(SeverityError, mistakes.Problems), cause: mistakes}
	}
	return err
}

// An Object is something that a sandbox created, or began to.
type Object struct {
	Address string `json:"address"`
	ID      string `json:"id,omitempty"` // the provider's, if it has given one
}

// String gives the address and any id.
func (o Object) String() string {
	if o.ID == "" {
		return o.Address
	}
	return fmt.Sprintf("%s (id %s)", o.Address, o.ID)
}

// A LeakError reports a teardown that may have left objects alive.
type LeakError struct {
	Sandbox string // its ID
	// Err is why the teardown failed; the sandbox and its state are then kept for a sweep. It is nil if only the last two lists have entries.
	Err error
	// Survivors are known to be alive, or cannot be shown to be gone.
	Survivors []Object
	// Orphans are in no state, and their provider could not say what became of them, as when a create was cut off.
	// They may or may not exist, and only a person can find them.
	Orphans []Object
	// SkippedProvisioners were destroyed, but their destroy-time provisioners failed or could not run.
	SkippedProvisioners []Object
}

// Error names the objects, and the command that finishes the teardown.
func (e *LeakError) Error() string {
	text := "sandbox " + e.Sandbox + " was destroyed, but not all that it began is accounted for"
	if e.Err != nil {
		text = fmt.Sprintf("sandbox %s was not destroyed: %v", e.Sandbox, e.Err)
	}
	if len(e.Survivors) > 0 {
		text += "\nstill alive:" + list(e.Survivors)
	}
	if len(e.Orphans) > 0 {
		text += "\npossibly orphaned, since their provider could not say what became of them; look for them by hand:"
		for _, o := range e.Orphans { // every one, since no state lists them
			text += indent(o.String())
		}
	}
	if len(e.SkippedProvisioners) > 0 {
		text += "\ndestroyed, but their destroy-time provisioners failed or could not run; do that work by hand:" + list(e.SkippedProvisioners)
	}
	if e.Err != nil {
		text += "\nits state is kept; to finish, run: tfrunner sweep " + e.Sandbox
	}
	return text
}

// Unwrap returns Err.
func (e *LeakError) Unwrap() error { return e.Err }

// leakError puts what a teardown has left in its public form, masked. It returns any other error as it is.
func (o *observer) leakError(id string, err error) error {
	leak, ok := errors.AsType[*sandbox.Leak](err)
	if !ok {
		return err
	}
	public := &LeakError{
		Sandbox: id, Err: leak.Err,
		Survivors: o.objects(leak.Survivors), Orphans: o.objects(leak.Orphans), SkippedProvisioners: o.objects(leak.Skipped),
	}
	return errors.Join(public, leak.Also)
}

func (o *observer) objects(raw []sandbox.Object) []Object {
	var objects []Object
	for _, object := range raw {
		objects = append(objects, Object{Address: o.Mask(object.Address), ID: o.Mask(object.ID)})
	}
	return objects
}
