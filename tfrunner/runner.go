package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/memfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// varFileName names the private file that stands in for every source of variables.
const varFileName = "tfrunner.tfvars.json"

// A Runner runs Terraform on one root module, with init whenever it is needed.
// It is safe for concurrent use, and does one thing at a time. The caller must call Close.
type Runner struct {
	cfg    Config
	loader *load.Loader
	obs    *observer
	place  place

	turn      chan struct{} // holds a token while an operation runs
	deploying chan struct{} // likewise during Deploy, so that another does not make its plan stale
	life      context.Context
	endLife   context.CancelFunc
	close     func() error

	inputs   atomic.Pointer[inputs]
	warnings atomic.Pointer[[]Diagnostic]

	// These belong to whoever has the turn.
	tree        *source.Tree   // as initialized, with the installed modules; nil before init
	listing     schema.Listing // the schemas of tree, once listed
	listed      bool
	plans       savedPlans
	secretFiles memfile.Set    // the variable files that hold ephemeral values
	outputs     []string       // the names of those last applied, since the state leaves out null ones
	settled     tfplan.Outputs // of a state or an empty plan that was read since then, or nil
}

// A place is where Terraform runs: in a sandbox, or in the caller's directory.
type place interface {
	// Dir returns the directory that Terraform runs in.
	Dir() string
	// Report returns what the providers' proxies have learned since the last call.
	Report() providers.Report

	// receive takes in a module whose files the runner has just read.
	receive(in *load.Inputs) error
	// init initializes the directory, and returns its whole configuration.
	init(ctx context.Context) (*source.Tree, error)
	// terraform returns the settings for the next command.
	terraform() (engine.Terraform, error)
	// forPlan readies tf for a plan, its show and the schemas of its types. The caller must call done after them.
	forPlan(ctx context.Context, tf engine.Terraform) (_ engine.Terraform, done func())
	// explain adds what only this place knows to a command's failure.
	explain(failure *Error)
	// apply calls run, which applies plan and sends Terraform's output to the given file.
	apply(ctx context.Context, plan *tfplan.Plan, run func(log string) error) error
	// state reads the raw state.
	state(ctx context.Context) (statefile.State, error)
	destroy(ctx context.Context) error
	close(ctx context.Context) error
}

// newRunner returns a runner that has yet to be given its place and its module.
func newRunner(cfg Config) *Runner {
	r := &Runner{cfg: cfg}
	r.loader, r.obs = cfg.newLoader()
	r.turn, r.deploying = make(chan struct{}, 1), make(chan struct{}, 1)
	r.life, r.endLife = context.WithCancel(context.Background())
	r.close = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeoutCause(context.Background(), cfg.CloseTimeout, errors.New(setting.CloseTimeout+" has passed"))
		defer cancel()
		r.endLife()
		r.turn <- struct{}{}
		defer func() { <-r.turn }()
		defer r.secretFiles.Close()
		return r.place.close(ctx)
	})
	return r
}

// Close interrupts the operation that is running, if any, and lets Terraform save its state.
// It then destroys a sandbox and removes its copy; if objects may be left, the error is a [*LeakError].
// After [Open] it removes only private files. Further calls wait for the first, and return the same.
func (r *Runner) Close() error {
	if r == nil {
		return nil
	}
	return r.close()
}

// do runs one operation when it is the runner's turn, in a context that Close cancels too.
func (r *Runner) do(ctx context.Context, operation func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.life, func() { cancel(ErrClosed) })()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		if r.life.Err() == nil {
			return operation(ctx)
		}
	case <-ctx.Done():
	}
	if err := engine.ContextError(ctx); err != nil && !errors.Is(err, ErrClosed) {
		return err
	}
	return ErrClosed
}

// inTurn is [Runner.do] for an operation that has a result.
func inTurn[T any](ctx context.Context, r *Runner, operation func(context.Context) (T, error)) (result T, err error) {
	err = r.do(ctx, func(ctx context.Context) (err error) {
		result, err = operation(ctx)
		return err
	})
	return result, err
}

// outOfTurn gives up the turn while the caller's own code runs, since that may call the runner.
func (r *Runner) outOfTurn(callers func() error) (err error) {
	<-r.turn
	defer func() {
		if r.turn <- struct{}{}; r.life.Err() != nil {
			err = ErrClosed
		}
	}()
	return callers()
}

// Format prints the runner's directory alone, since its fields hold secrets.
func (r *Runner) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "Runner(%s)", r.Dir()) }

// Dir returns the directory that Terraform runs in, which for a sandbox is its copy of the module.
func (r *Runner) Dir() string { return r.place.Dir() }

// Binary returns the Terraform or OpenTofu that runs.
func (r *Runner) Binary() install.Binary { return r.loader.Engine }

// engine returns the settings that do not depend on the place.
func (r *Runner) engine() engine.Terraform {
	b := r.Binary()
	return engine.Terraform{Binary: b.Path, Version: b.Version, Tofu: b.OpenTofu, Dir: r.Dir(), VarFile: r.private(varFileName)}
}

// private returns a path in the private directory for variable files, plans and logs.
func (r *Runner) private(name string) string { return filepath.Join(r.loader.Scratch, name) }

// ready runs init, unless that is done, and returns the settings for the next command.
func (r *Runner) ready(ctx context.Context) (engine.Terraform, error) {
	if r.tree != nil {
		return r.place.terraform()
	}
	err := r.retry(ctx, func() error {
		return r.obs.command("init", func() (err error) {
			r.tree, err = r.place.init(ctx)
			return r.failure(ctx, "init", err)
		})
	})
	if err != nil {
		return engine.Terraform{}, err
	}
	r.listing, r.listed = nil, false
	if coverage := r.inputs.Load().coverage; coverage != nil { // which masks every argument if it cannot tell the sensitive ones
		if listing := r.schemas(ctx); listing != nil {
			coverage.Learn(listing, r.tree)
		}
	}
	return r.place.terraform()
}

// schemas reads those of the providers, once for a configuration. It is nil if they cannot be read.
func (r *Runner) schemas(ctx context.Context) schema.Listing {
	if r.listed {
		return r.listing
	}
	if tf, err := r.ready(ctx); err == nil {
		tf, done := r.place.forPlan(ctx, tf)
		defer done()
		data, _ := tf.Capture(ctx, tf.WithVars(schema.ListingArgs()...)...)
		r.listing, _ = schema.ParseListing(data)
	}
	r.listed = ctx.Err() == nil
	return r.listing
}

var networkFailure = regexp.MustCompile(`(?i)connection (refused|reset|timed out)|(i/o|handshake) timeout|Client\.Timeout|` +
	`no such host|could not resolve host|server misbehaving|temporary failure|network is unreachable|unexpected EOF|: EOF|` +
	`\b(429 Too Many|50[0234] (Internal|Bad|Service|Gateway))|(code|error): (429|50[0234])\b`)

func (p Retry) accepts(e *Error) bool {
	return e.Command == "init" && networkFailure.MatchString(oneLine(e.Error())) || p.Transient != nil && p.Transient(e)
}

// retry calls try until it succeeds or may not be called again, and returns its last error.
func (r *Runner) retry(ctx context.Context, try func() error) error {
	policy := r.cfg.Retry
	delay := cmp.Or(policy.Delay, time.Second)
	for attempt := 1; ; attempt++ {
		err := try()
		failed, ok := errors.AsType[*Error](err)
		if !ok || failed.cancelled() || attempt == cmp.Or(policy.Attempts, 3) || !policy.accepts(failed) {
			return err
		}
		wait := delay/2 + rand.N(delay) // so that runners which failed together do not try again together
		delay = min(2*delay, max(time.Minute, policy.Delay))
		r.obs.emit(Event{Kind: Retrying, Command: failed.Command, Message: fmt.Sprintf("%s failed; trying again in %v", failed.Command, wait.Round(time.Millisecond))})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}
