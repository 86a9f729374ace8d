package tfrunner

import (
	"context"
	"errors"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Open returns a runner for the directory itself, on the module's own backend, with its state locked
// during each command. Nothing is destroyed unless the caller asks, and Close removes only private files.
//
// Mistakes in the module's syntax or its variables are reported here, as an [*Error]. A required
// variable that is missing fails only a plan, since applying a saved one does not need it.
func Open(ctx context.Context, cfg Config) (*Runner, error) {
	cfg, err := cfg.settled()
	misplaced := cfg.refuse("Open works on real state in place; use Sandbox",
		"AllowDeployed", "AllowImports", "Deployed", "FS", "Keep", "Mocks", "Name", "Needs", "SameAccount", "SkipProvisioners", "Suite")
	if err := errors.Join(err, misplaced, engine.RefuseCLIArgs(engine.Overlay(cfg.Env))); err != nil {
		return nil, err
	}
	r := newRunner(cfg)
	c, err := checkout.New(ctx, checkout.Options{
		Env: engine.BaseEnv(cfg.Env), Workspace: cfg.Workspace, Backend: cfg.Backend, BackendFiles: cfg.BackendFiles,
		Include: cfg.Include, Served: served(cfg.Providers), Plain: cfg.PlainProviders, Warn: r.obs.warn,
	})
	if err != nil {
		return nil, err
	}
	r.place, r.loader.Scratch, r.loader.InPlace = opened{c, r}, c.Scratch(), true
	if err := r.load(ctx, load.Module{Dir: cfg.Dir, Vars: cfg.Vars}); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// opened is the place of a runner from [Open].
type opened struct {
	*checkout.Checkout
	r *Runner
}

func (o opened) receive(in *load.Inputs) error { return o.Receive(in.Tree) }

func (o opened) init(ctx context.Context) (*source.Tree, error) {
	return o.Init(ctx, o.r.inputs.Load().Tree, o.r.engine())
}

func (o opened) terraform() (engine.Terraform, error) { return o.Terraform(o.r.engine()) }

func (o opened) forPlan(ctx context.Context, tf engine.Terraform) (engine.Terraform, func()) {
	return o.AttachForPlan(ctx, tf)
}

// explain says what to do about a remote run that cannot be saved, and so can be neither checked nor reviewed.
func (opened) explain(failure *Error) {
	for _, d := range failure.Diagnostics {
		if d.Summary == "Saving a generated plan is currently not supported" {
			failure.Diagnostics = []Diagnostic{{
				Severity: SeverityError, Summary: "This workspace's remote runs cannot save a plan",
				Detail: "tfrunner checks and applies only saved plans. Use a cloud block with Terraform 1.6 or later in place of backend \"remote\",\n" +
					"or set the workspace's execution mode to local.",
			}}
			return
		}
	}
}

func (o opened) apply(_ context.Context, plan *tfplan.Plan, run func(log string) error) error {
	saved, _, err := o.saved(plan)
	if err == nil {
		err = o.stale(o.CheckFiles(saved)) // again, since the caller may have waited for an approval
	}
	if err != nil {
		return err
	}
	if err := run(o.r.private("log")); !isEmptyRemotePlan(err) {
		return err
	}
	return nil
}

// isEmptyRemotePlan reports whether err is the refusal to apply a remote plan that has nothing to do.
func isEmptyRemotePlan(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(failure.Diagnostics, func(d Diagnostic) bool { return d.Summary == "Saved plan has no changes" })
}

func (o opened) state(ctx context.Context) (statefile.State, error) {
	tf, err := o.r.ready(ctx)
	if err != nil {
		return statefile.State{}, err
	}
	return o.State(ctx, tf)
}

func (o opened) destroy(ctx context.Context) error {
	if err := o.r.readyToPlan(ctx); err != nil {
		return err
	}
	return o.r.retry(ctx, func() error {
		tf, err := o.r.ready(ctx)
		if err != nil {
			return err
		}
		return o.r.run(ctx, tf, o.r.private("log"), append(o.r.stateFlags("destroy"), "-auto-approve", "-var-file="+tf.VarFile))
	})
}

func (o opened) close(context.Context) error { return o.Close() }
