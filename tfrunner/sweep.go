package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/ledger"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// SweepOptions adjust a [Sweep]. The zero value destroys every sandbox that is neither live nor kept.
type SweepOptions struct {
	// DryRun only lists.
	DryRun bool
	// IDs picks sandboxes, by ID or Name. A kept one that is picked is destroyed.
	IDs []string
	// Forget deletes the picked sandboxes and their state, and leaves their objects alive.
	Forget bool

	// Vars gives ephemeral variables again, since they are never stored. TF_VAR_ does too.
	Vars []tfvars.Source
	// Providers take the place of those that a dead process served.
	Providers []Provider

	// Env, Logger and OnEvent are as in [Config].
	Env     map[string]string
	Logger  *slog.Logger
	OnEvent func(Event)
}

// A SweepStatus is what a sweep did about a sandbox.
type SweepStatus string

// The statuses.
const (
	SweepLive      SweepStatus = "live" // its owner is running, so it was skipped
	SweepKept      SweepStatus = "kept" // likewise skipped
	SweepDead      SweepStatus = "dead" // a dry run would destroy it
	SweepDestroyed SweepStatus = "destroyed"
	SweepForgotten SweepStatus = "forgotten"
	SweepFailed    SweepStatus = "failed"
)

// Swept is a sweep's report on one sandbox.
type Swept struct {
	ID      string
	Name    string
	Source  string // where its module came from
	Created time.Time
	Status  SweepStatus
	Objects []Object // in its state when the sweep came to it
	Err     error    // why it failed; or, for one destroyed, a [*LeakError] that names orphans
}

// Sweep destroys what the sandboxes of dead processes have left, the newest first. It waits for
// watchdogs that are at work, and is safe to run twice at once. It refuses a sandbox that was made
// under another account. The error joins those of the reports.
func Sweep(ctx context.Context, o SweepOptions) ([]Swept, error) {
	if o.Forget && len(o.IDs) == 0 {
		return nil, errors.New("name the sandboxes to forget")
	}
	env, err := sandboxEnv(o.Env)
	if err != nil {
		return nil, err
	}
	dropPrefix(env, "TF_VAR_") // it would displace the defaults that a sandbox was applied with
	entries, err := pick(o.IDs)
	if err != nil {
		return nil, err
	}

	var reports []Swept
	cfg := Config{Env: o.Env, Providers: o.Providers, Logger: o.Logger, OnEvent: o.OnEvent}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return reports, errors.Join(err, ctx.Err())
		}
		w := sweeper{sandbox: newSandbox(cfg, entry, env), SweepOptions: o}
		if report, worth := w.visit(ctx); worth {
			reports = append(reports, report)
			err = errors.Join(err, report.Err)
		}
	}
	return reports, err
}

// pick returns the named entries, or all if none is named, the newest first.
func pick(names []string) ([]*ledger.Entry, error) {
	entries, err := ledger.List()
	for _, entry := range entries {
		_ = entry.Load() // a failure is met again, and reported, in the visit
	}
	slices.SortStableFunc(entries, func(a, b *ledger.Entry) int { return b.Record.Created.Compare(a.Record.Created) })
	if len(names) == 0 {
		return entries, err
	}
	isNamed := func(e *ledger.Entry, name string) bool { return e.ID == name || name != "" && e.Record.Name == name }
	for _, name := range names {
		if !slices.ContainsFunc(entries, func(e *ledger.Entry) bool { return isNamed(e, name) }) {
			err = errors.Join(err, fmt.Errorf("no sandbox is called %q; a dry run lists them", name))
		}
	}
	return slices.DeleteFunc(entries, func(e *ledger.Entry) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return isNamed(e, name) })
	}), err
}

// A sweeper deals with one sandbox.
type sweeper struct {
	*sandbox
	SweepOptions
}

// visit returns the sandbox's report, and whether there is anything to say of it.
func (w sweeper) visit(ctx context.Context) (Swept, bool) {
	live, err := w.entry.Live(ctx)
	if !live && err == nil && !w.DryRun {
		err = w.claim(ctx)
	}
	if errors.Is(err, fs.ErrNotExist) { // its watchdog or another sweep has finished it
		return Swept{}, false
	}
	live = live || errors.Is(err, ledger.ErrLive)
	report, unreadable := w.describe()
	picked := len(w.IDs) > 0

	switch {
	case live && (!picked || w.DryRun):
		report.Status = SweepLive
	case live:
		report.fail(ledger.ErrLive)
	case err != nil:
		report.fail(err)
	case w.DryRun && unreadable != nil:
		report.fail(unreadable)
	case w.DryRun && !w.isKept(report):
		report.Status = SweepDead
	case w.DryRun:
		report.Status = SweepKept
	default:
		w.finish(ctx, &report, unreadable)
	}
	return report, w.entry.Record.Armed() || live || picked || report.Err != nil
}

// claim takes the entry, with the copy that was last applied in its place.
func (w sweeper) claim(ctx context.Context) error {
	if err := w.entry.Claim(ctx); err != nil {
		return err
	}
	if _, err := w.entry.Restore(); err != nil {
		return errors.Join(err, w.entry.Release())
	}
	return nil
}

func (w sweeper) isKept(report Swept) bool {
	return w.entry.Record.Keep != "" && len(report.Objects) > 0
}

// finish deals with a claimed entry, and lets go of it.
func (w sweeper) finish(ctx context.Context, report *Swept, unreadable error) {
	var err error
	switch {
	case w.Forget:
		report.Status, err = SweepForgotten, w.entry.Remove()
	case unreadable != nil:
		err = errors.Join(fmt.Errorf("%w; mend it, or forget the sandbox", unreadable), w.entry.Release())
	case w.isKept(*report) && len(w.IDs) == 0:
		report.Status, err = SweepKept, w.entry.Release()
	default:
		if err = w.prepare(len(report.Objects) > 0); err != nil {
			err = errors.Join(err, w.entry.Release())
			break
		}
		report.Status, report.Err = SweepDestroyed, w.close(ctx)
		if leak, ok := errors.AsType[*LeakError](report.Err); report.Err != nil && (!ok || leak.Err != nil) {
			report.Status = SweepFailed
		}
	}
	if err != nil {
		report.fail(err)
	}
}

func (s *Swept) fail(err error) {
	s.Status, s.Err = SweepFailed, fmt.Errorf("sandbox %s: %w", s.ID, err)
}

// describe reads the entry, and learns which of its values are secret before it names any.
func (w sweeper) describe() (Swept, error) {
	err := w.entry.Load()
	record := w.entry.Record
	report := Swept{ID: w.entry.ID, Name: record.Name, Source: record.Source, Created: record.Created}
	if err != nil || !record.Armed() {
		return report, err
	}
	state, err := w.entry.State()
	w.r.obs.hide(state.Secrets()...)
	w.readVariables()
	survivors, _ := w.entry.Survivors()
	report.Objects = w.r.obs.objects(survivors)
	return report, err
}

// readVariables finds the secrets among the stored variables, and the ephemeral ones among those given.
// Mistakes pass, because one sweep's sources serve many modules.
func (w sweeper) readVariables() {
	module, err := source.Load(w.entry.Workdir(), w.entry.Record.Tofu)
	if err != nil {
		return
	}
	stored, _ := vars.Resolve(module, "", tfvars.File(w.entry.VarFile()))
	given, _ := vars.Resolve(module, "", append(slices.Clone(w.Vars), tfvars.Env(w.Env))...)
	w.r.obs.hide(slices.Concat(stored.Secrets(), given.Secrets())...)
	_, w.ephemeral, _ = vars.SplitEphemeral(given)
}

// prepare checks that destroying can do what it should.
func (w sweeper) prepare(hasObjects bool) error {
	if !hasObjects {
		return nil
	}
	for _, name := range w.entry.Record.Ephemeral {
		if _, given := w.ephemeral[name]; !given {
			return fmt.Errorf("it needs the ephemeral variable %s again: set %s, or pass it with -var", strings.TrimPrefix(name, "TF_VAR_"), name)
		}
	}
	return w.entry.Record.Account.Check(w.env)
}
