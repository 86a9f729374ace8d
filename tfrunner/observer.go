package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// An observer is the one way out for what Terraform says: it masks secrets, and tells the caller's logger and OnEvent.
type observer struct {
	logger  *slog.Logger
	onEvent func(Event)

	secrets map[string]bool
	masker  redact.Masker
	plan    *tfplan.Plan // the latest, which knows what its providers call sensitive
	marks   schemaMarks  // as last read

	crashes []providers.Crash // those that no error has shown yet
}

func newObserver(cfg Config) *observer {
	o := &observer{logger: cfg.Logger, onEvent: cfg.OnEvent, secrets: map[string]bool{}}
	env := overlay(cfg.Env)
	switch {
	case o.logger != nil:
	case env["TF_LOG"] != "" && env["TF_LOG_PATH"] == "":
		o.logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	default:
		o.logger = slog.New(slog.DiscardHandler)
	}
	o.hide(credentials(env)...)
	o.hide(credentials(cfg.Backend)...)
	return o
}

func (o *observer) hide(secrets ...string) {
	for _, secret := range secrets {
		if !o.secrets[secret] {
			o.secrets[secret] = true
			o.masker.Add(secret)
		}
	}
}

// known returns all that hide was given.
func (o *observer) known() []string { return slices.Collect(maps.Keys(o.secrets)) }

func (o *observer) mask(text string) string { return o.plan.Mask(o.masker.Mask(text)) }

// maskAddress masks the keys in an address. Its names are written in the module, and a secret's part may equal one.
func (o *observer) maskAddress(address string) string {
	return quotedKey.ReplaceAllStringFunc(address, o.mask)
}

var quotedKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (o *observer) masked(raw []engine.Diagnostic) []Diagnostic {
	var diags []Diagnostic
	for _, d := range raw {
		diags = append(diags, Diagnostic{
			Severity: Severity(d.Severity), Summary: o.mask(d.Summary), Detail: o.mask(d.Detail),
			Address: o.maskAddress(d.Address), File: d.Range.Filename, Line: d.Range.Start.Line,
		})
	}
	return diags
}

// maskedError converts the failure of a command that ran without a runner.
func (o *observer) maskedError(command string, failed *engine.Error) *Error {
	return &Error{Command: command, Diagnostics: distinct(o.masked(failed.Diagnostics)), Output: o.mask(failed.Output), cause: failed.Err}
}

// command reports the start and the end of run.
func (o *observer) command(name string, run func() error) error {
	start := time.Now()
	o.emit(Event{Kind: CommandStarted, Command: name, Message: name + " started"})
	err := run()

	end, verb := Event{Kind: CommandFinished, Command: name, Elapsed: time.Since(start)}, "finished"
	if err != nil {
		end.Kind, verb = CommandFailed, "failed"
	}
	if failed, ok := errors.AsType[*Error](err); ok {
		o.diagnose(name, failed.Diagnostics)
	}
	end.Message = fmt.Sprintf("%s %s after %v", name, verb, end.Elapsed.Round(time.Millisecond))
	o.emit(end)
	return err
}

func (o *observer) diagnose(command string, diags []Diagnostic) {
	for _, d := range diags {
		o.emit(Event{Kind: Diagnosed, Command: command, Address: d.Address, Diagnostic: &d, Message: string(d.Severity) + ": " + d.line()})
	}
}

var resourceEvents = map[string]EventKind{
	engine.ApplyStart:     ResourceStarted,
	engine.ApplyProgress:  ResourceProgress,
	engine.ApplyComplete:  ResourceFinished,
	engine.ApplyErrored:   ResourceFailed,
	engine.ActionStart:    ResourceStarted,
	engine.ActionComplete: ResourceFinished,
	engine.ActionErrored:  ResourceFailed,
}

var resourceVerbs = map[EventKind]string{
	ResourceStarted: "started", ResourceProgress: "in progress", ResourceFinished: "finished", ResourceFailed: "failed",
}

// listen returns a receiver for one command's output. Diagnostics wait for
// the command's end, when the state shows which secrets they may hold.
func (o *observer) listen(command string) func(engine.Message) {
	started := map[string]time.Time{}
	debug := o.logger.Enabled(context.Background(), slog.LevelDebug)
	return func(m engine.Message) {
		kind, address := resourceEvents[m.Type], m.Hook.Resource.Addr
		if kind == "" {
			if debug && m.Diagnostic == nil && m.Text != "" {
				o.logger.Debug(o.mask(m.Text), "command", command)
			}
			return
		}
		// Terraform's own message has the object's id, which may be a secret that is not yet known as one.
		e := Event{Kind: kind, Command: command, Address: o.maskAddress(address), Action: tfplan.Action(m.Hook.Action)}
		e.Message = fmt.Sprintf("%s: %s %s", e.Address, e.Action, resourceVerbs[kind])
		if kind == ResourceStarted {
			started[address] = time.Now()
		} else if start, ok := started[address]; ok {
			e.Elapsed = time.Since(start)
			e.Message += fmt.Sprintf(" after %v", e.Elapsed.Round(time.Millisecond))
		}
		o.emit(e)
	}
}

func (o *observer) emit(e Event) {
	level := slog.LevelInfo
	switch e.Kind {
	case CommandStarted, ResourceStarted, ResourceProgress:
		level = slog.LevelDebug
	case CommandFailed, ResourceFailed, Diagnosed, Retrying:
		level = slog.LevelWarn
	}
	o.logger.Log(context.Background(), level, e.Message, "command", e.Command)
	if o.onEvent != nil {
		o.onEvent(e)
	}
}
