package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/memfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// varFileName names the private file that stands in for every source of variables.
const varFileName = "tfrunner.tfvars.json"

// A Runner runs Terraform on one root module, with init whenever it is needed.
// It is safe for concurrent use, and does one thing at a time. The caller must call Close.
type Runner struct {
	cfg   Config
	place place

	scratch string // a private directory for variable files, plans and logs
	obs     *observer
	binary  install.Binary

	turn      chan struct{} // holds a token while an operation runs
	deploying chan struct{} // likewise during Deploy, so that another does not make its plan stale
	life      context.Context
	endLife   context.CancelFunc
	close     func() error

	inputs   atomic.Pointer[inputs]
	warnings atomic.Pointer[[]Diagnostic]

	// These belong to whoever has the turn.
	tree        *source.Tree // as initialized, with the installed modules; nil before init
	plans       savedPlans
	secretFiles memfile.Set // the variable files that hold ephemeral values
	outputs     []string    // the names of those last applied, since the state leaves out null ones
}

// A place is where Terraform runs: in a sandbox, or in the caller's directory.
type place interface {
	// receive takes in a module whose files the runner has just read.
	receive(in *inputs) error
	// dir returns the directory that Terraform runs in.
	dir() string
	// init initializes that directory, and returns its whole configuration.
	init(ctx context.Context, in *inputs) (*source.Tree, error)
	// variables returns the variable file for commands.
	variables(in *inputs) []byte
	// terraform returns the settings for the next command.
	terraform(in *inputs) (engine.Terraform, error)
	// forPlan readies tf for a plan, its show and the schemas of its types. The caller must call done after them.
	forPlan(ctx context.Context, tf engine.Terraform) (_ engine.Terraform, done func())
	// survey notes in a new plan where its changes will land.
	survey(ctx context.Context, tf engine.Terraform, plan *tfplan.Plan, saved *savedPlan) error
	// savePlan and loadPlan carry a plan to another process.
	savePlan(ctx context.Context, plan *tfplan.Plan, path string) (digest string, err error)
	loadPlan(ctx context.Context, path, digest string) (*tfplan.Plan, error)
	// mark marks what the mocks have guessed and made up in a new plan or state.
	mark(plan *tfplan.Plan) error
	// locate gives diagnostics the line numbers of the caller's files.
	locate(raw []engine.Diagnostic) []engine.Diagnostic
	// isPrivate reports whether the place is a sandbox, which has a copy of the module and screens its own teardown.
	isPrivate() bool
	// proxiesAll reports whether every provider is behind a proxy, which learns its secrets.
	proxiesAll() bool
	// report returns what the providers' proxies have learned since the last call.
	report() providers.Report
	// explain adds what only this place knows to a command's failure.
	explain(in *inputs, failure *Error)
	// apply calls run, which applies plan and sends Terraform's output to the given file.
	apply(ctx context.Context, in *inputs, plan *tfplan.Plan, run func(log string) error) error
	// state reads the raw state.
	state(ctx context.Context) (statefile.State, error)
	destroy(ctx context.Context) error
	close(ctx context.Context) error
}

func newRunner(cfg Config, scratch string) *Runner {
	r := &Runner{cfg: cfg, scratch: scratch, obs: newObserver(cfg)}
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

// begin waits for the runner's turn, and returns a context that Close cancels too.
func (r *Runner) begin(ctx context.Context) (_ context.Context, end func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(r.life, func() { cancel(ErrClosed) })
	release := func() {
		detach()
		cancel(nil)
	}
	select {
	case r.turn <- struct{}{}:
		if r.life.Err() == nil {
			return ctx, func() { release(); <-r.turn }, nil
		}
		<-r.turn
	case <-ctx.Done():
	}
	err = engine.ContextError(ctx)
	release()
	if err == nil || errors.Is(err, ErrClosed) {
		err = ErrClosed
	}
	return nil, nil, err
}

// inTurn runs one operation.
func inTurn[T any](ctx context.Context, r *Runner, operation func(context.Context) (T, error)) (result T, err error) {
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return result, err
	}
	defer end()
	return operation(ctx)
}

// inSandbox is inTurn for an operation that only a sandbox has. Anywhere else it fails with the given error.
func inSandbox[T any](ctx context.Context, r *Runner, elsewhere error, operation func(context.Context, *sandboxed) (T, error)) (result T, err error) {
	s, ok := r.place.(*sandboxed)
	if !ok {
		return result, elsewhere
	}
	return inTurn(ctx, r, func(ctx context.Context) (T, error) { return operation(ctx, s) })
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
func (r *Runner) Dir() string { return r.place.dir() }

// Binary returns the Terraform or OpenTofu that runs.
func (r *Runner) Binary() install.Binary { return r.binary }

// engine returns the settings that do not depend on the place.
func (r *Runner) engine() engine.Terraform {
	return engine.Terraform{
		Binary: r.binary.Path, Version: r.binary.Version, Tofu: r.binary.OpenTofu,
		Dir: r.place.dir(), VarFile: r.private(varFileName),
	}
}

func (r *Runner) private(name string) string { return filepath.Join(r.scratch, name) }

// ready runs init, unless that is done, and returns the settings for the next command.
func (r *Runner) ready(ctx context.Context) (engine.Terraform, error) {
	in := r.inputs.Load()
	if r.tree == nil {
		err := r.retry(ctx, func() error {
			return r.obs.command("init", func() (err error) {
				r.tree, err = r.place.init(ctx, in)
				return r.failure(ctx, "init", err)
			})
		})
		if err != nil {
			return engine.Terraform{}, err
		}
		r.learnSchemas(ctx, in)
	}
	return r.place.terraform(in)
}

// writeVariables writes a variable file for the next commands. One with ephemeral values stays off the disk.
func (r *Runner) writeVariables(path string, content []byte) (err error) {
	if r.inputs.Load().ephemeral != nil {
		err = r.secretFiles.Write(path, content)
	} else {
		r.secretFiles.Remove(path)
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("render variables: %w", err)
	}
	return nil
}
