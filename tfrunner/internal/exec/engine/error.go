package engine

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Diagnostic is one of Terraform's errors or warnings.
// It leaves out the source lines that Terraform quotes, which may hold secrets.
type Diagnostic struct {
	Severity string `json:"severity"` // "error" or "warning"
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Address  string `json:"address"`
	Range    struct {
		Filename string   `json:"filename"`
		Start    Position `json:"start"`
	} `json:"range"`

	// Values is the part of Detail that lists the values of the references at Range, which a test's diagnostics have.
	Values string `json:"-"`
}

// A Position is a place in a file. Both numbers count from 1, and are 0 if they are not known.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// An Error is the failure of a command. Its text is not yet masked.
type Error struct {
	Command     string
	Diagnostics []Diagnostic
	Output      string // what was printed, if there is no error among the diagnostics
	Killed      bool   // the process was ended by a signal, and may not have saved its state
	Err         error  // the context's error, or else the exit status; nil for a status of 0
}

func (e *Error) Error() string {
	text := e.Command + " failed"
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	for _, d := range e.Diagnostics {
		text += fmt.Sprintf("\n%s: %s: %s", d.Severity, d.Summary, d.Detail)
	}
	return strings.TrimSpace(text + "\n" + e.Output)
}

func (e *Error) Unwrap() error { return e.Err }

// failure describes a command that failed with err, having reported diags and printed text.
func failure(ctx context.Context, command string, err error, diags []Diagnostic, text string) *Error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = exit // without the copy of stderr that terraform-exec adds
	}
	if ctx.Err() != nil {
		err = ContextError(ctx) // formatting terraform-exec's own cancellation error can panic
	}
	e := &Error{Command: command, Diagnostics: diags, Err: err}
	if !HasError(e.Diagnostics) {
		e.Diagnostics = append(e.Diagnostics, parseText(text)...)
	}
	if !HasError(e.Diagnostics) {
		e.Output = strings.TrimSpace(colour.ReplaceAllString(text, ""))
	}
	return e
}

// ContextError returns ctx's error, with its cause if that says more.
func ContextError(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if err == nil || errors.Is(err, cause) {
		return err
	}
	return fmt.Errorf("%w: %w", err, cause)
}

// HasError reports whether any of the diagnostics is more than a warning.
func HasError(diags []Diagnostic) bool {
	return slices.ContainsFunc(diags, func(d Diagnostic) bool { return d.Severity == "error" })
}

var (
	colour  = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	frame   = regexp.MustCompile(`(?m)^[╷╵│] ?`)
	heading = regexp.MustCompile(`(?m)^(Error|Warning): (.*)$`)
	excerpt = regexp.MustCompile(`(?m)^  on (.+?) line (\d+)(?:, in .*)?:\n(?:.+\n)*`)
)

// parseText recovers the errors from a command that has no JSON form on every engine, such as init.
func parseText(text string) []Diagnostic {
	text = frame.ReplaceAllString(strings.ReplaceAll(colour.ReplaceAllString(text, ""), "\r\n", "\n"), "") + "\n"
	bodies := heading.Split(text, -1)[1:]

	var diags []Diagnostic
	for i, head := range heading.FindAllStringSubmatch(text, -1) {
		if head[1] != "Error" {
			continue
		}
		d := Diagnostic{Severity: "error", Summary: head[2]}
		if at := excerpt.FindStringSubmatch(bodies[i]); at != nil {
			d.Range.Filename = at[1]
			d.Range.Start.Line, _ = strconv.Atoi(at[2])
		}
		d.Detail = strings.TrimSpace(excerpt.ReplaceAllString(bodies[i], ""))
		diags = append(diags, d)
	}
	return diags
}
