package tfrunner

import (
	"cmp"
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

// An observer is the one way out for what Terraform says: it masks secrets, and tells the caller's logger and OnEvent.
type observer struct {
	logger  *slog.Logger
	onEvent func(Event)

	secrets map[string]bool
	masker  redact.Masker
	plan    *tfplan.Plan // the latest, which knows what its providers call sensitive

	crashes []providers.Crash // those that no error has shown yet
}

func newObserver(cfg Config) *observer {
	o := &observer{logger: cmp.Or(cfg.Logger, silent), onEvent: cfg.OnEvent, secrets: map[string]bool{}}
	o.readEnv(cfg.Env)
	o.Hide(redact.Credentials(cfg.Backend)...)
	return o
}

var silent = slog.New(slog.DiscardHandler)

// readEnv hides the credentials in the environment. Unless the caller has a logger, it heeds TF_LOG.
func (o *observer) readEnv(more map[string]string) {
	env := engine.Overlay(more)
	if o.logger == silent && env["TF_LOG"] != "" && env["TF_LOG_PATH"] == "" {
		o.logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	o.Hide(redact.Credentials(env)...)
}

func (o *observer) Hide(secrets ...string) {
	for _, secret := range secrets {
		if !o.secrets[secret] {
			o.secrets[secret] = true
			o.masker.Add(secret)
		}
	}
}

// known returns all that Hide was given.
func (o *observer) known() []string { return slices.Collect(maps.Keys(o.secrets)) }

func (o *observer) Mask(text string) string { return o.plan.Mask(o.masker.Mask(text)) }

// maskAddress masks the keys in an address. Its names are written in the module, and a secret's part may equal one.
func (o *observer) maskAddress(address string) string {
	return quotedKey.ReplaceAllStringFunc(address, o.Mask)
}

var quotedKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (o *observer) masked(raw []engine.Diagnostic) []Diagnostic {
	var diags []Diagnostic
	for _, d := range raw {
		if d.Range.Filename == "<empty>" { // Terraform's name for a provider block that is not written
			d.Range.Filename, d.Range.Start.Line = "", 0
		}
		diags = append(diags, Diagnostic{
			Severity: Severity(d.Severity), Summary: o.Mask(d.Summary), Detail: o.Mask(d.Detail),
			Address: o.maskAddress(d.Address), File: d.Range.Filename, Line: d.Range.Start.Line,
		})
	}
	return diags
}

// failure is [Runner.failure] for a command that runs without a runner.
func (o *observer) failure(_ context.Context, command string, err error) error {
	if failed, ok := errors.AsType[*engine.Error](err); ok {
		return &Error{Command: command, Diagnostics: distinct(o.masked(failed.Diagnostics)), Output: o.Mask(failed.Output), cause: failed.Err}
	}
	return err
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

func (o *observer) warn(command, summary, detail string) {
	o.diagnose(command, []Diagnostic{{Severity: SeverityWarning, Summary: summary, Detail: o.Mask(detail)}})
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
				o.logger.Debug(o.Mask(m.Text), "command", command)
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

// A teardownObserver reports a sandbox's destroy as a command.
type teardownObserver struct {
	*observer
	failure func(ctx context.Context, command string, err error) error
}

func (o teardownObserver) Destroying(ctx context.Context, destroy func(func(engine.Message)) error) error {
	return o.command("destroy", func() error { return o.failure(ctx, "destroy", destroy(o.listen("destroy"))) })
}
