package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Sandbox returns a runner for a private copy of the module, with private state whatever its
// backend says. The caller's files are never written. Close destroys what the sandbox created,
// and a supervisor process does if this one dies first.
//
// Mistakes in the module's syntax or its variables are reported here, as an [*Error].
func Sandbox(ctx context.Context, cfg Config) (*Runner, error) {
	cfg, err := cfg.settled()
	if err := errors.Join(err, cfg.refuse("a sandbox has private state; use Open", "Backend", "BackendFiles")); err != nil {
		return nil, err
	}
	r := newRunner(cfg)
	m, err := r.loader.Locate(ctx, load.Module{Dir: cfg.Dir, FS: cfg.FS, Vars: cfg.Vars})
	if err != nil {
		return nil, err
	}
	r.obs.readEnv(r.loader.Env) // which a Terragrunt unit adds to
	options, err := r.sandboxOptions(m)
	if err != nil {
		return nil, err
	}
	s, err := sandbox.New(ctx, options)
	if err != nil {
		return nil, err
	}
	r.place, r.loader.Scratch = &sandboxed{s, r}, s.Scratch()
	if err = r.load(ctx, m); err == nil {
		err = s.CheckResumed(ctx, r.sandbox().module(), func() error { _, err := r.ready(ctx); return err })
	}
	if err != nil {
		r.secretFiles.Close()
		return nil, errors.Join(err, s.Discard())
	}
	return r, nil
}

func (r *Runner) sandboxOptions(m load.Module) (o sandbox.Options, err error) {
	cfg := r.cfg
	o = sandbox.Options{
		Name: cfg.Name, Source: m.Origin(), TestDir: r.loader.TestDir, Keep: cfg.Keep, Include: cfg.Include, Plain: cfg.PlainProviders,
		Served: served(cfg.Providers), Parallelism: cfg.Parallelism, CloseTimeout: cfg.CloseTimeout,
		AllowImports: cfg.AllowImports, AllowDeployed: cfg.AllowDeployed, SameAccount: cfg.SameAccount,
		Deployed: cfg.Deployed, SkipProvisioners: cfg.SkipProvisioners, Observer: teardownObserver{r.obs, r.failure},
	}
	for _, other := range cfg.Needs {
		switch {
		case other == nil || other.sandbox() == nil:
			return o, errors.New("use Config.Needs: one of them is not a sandbox")
		case other.life.Err() != nil:
			return o, fmt.Errorf("use Config.Needs: %w", ErrClosed)
		}
		o.Needs = append(o.Needs, other.sandbox().Sandbox)
	}
	if o.Mocks, err = m.WithAutoMocks(r.loader.Mocks); err != nil {
		return o, err
	}
	if o.Workspace, err = sandbox.Workspace(cfg.Workspace, r.loader.Env); err != nil {
		return o, err
	}
	if o.Env, err = sandbox.Env(r.loader.Env); err != nil {
		return o, err
	}
	if _, set := o.Env["GOGC"]; !set && !cfg.PlainProviders {
		o.Env["GOGC"] = "250" // Terraform otherwise spends a fifth of its time collecting garbage; more costs a large module too much memory
	}
	return o, nil
}

// ID returns the name that sweeps know a sandbox by. It is empty after [Open].
func (r *Runner) ID() string {
	if s := r.sandbox(); s != nil {
		return s.ID()
	}
	return ""
}

// A Handover is what another tool needs to run Terraform in a sandbox, until the sandbox's module
// changes or it is destroyed. It holds secrets.
type Handover struct {
	Binary  string
	Dir     string            // initialized, and set to use the sandbox's state
	VarFile string            // to pass as -var-file
	Env     map[string]string // the whole environment
}

// Handover lets another tool run Terraform in a sandbox. What that tool applies joins the
// sandbox's state and its journal, and is destroyed with it. It may import nothing real, and
// create nothing real from a module that looks deployed.
func (r *Runner) Handover(ctx context.Context) (Handover, error) {
	s := r.sandbox()
	if s == nil {
		return Handover{}, errors.New("only a sandbox can be handed over")
	}
	return inTurn(ctx, r, func(ctx context.Context) (Handover, error) {
		tf, err := r.ready(ctx)
		if err != nil {
			return Handover{}, err
		}
		env, err := s.Handover(ctx, s.module(), tf)
		return Handover{Binary: tf.Binary, Dir: tf.Dir, VarFile: tf.VarFile, Env: env}, err
	})
}

// Mocked returns the addresses of the providers that [Config.Mocks] stand in for. They are known once a command has run.
func (r *Runner) Mocked() (mocked []string) {
	if s := r.sandbox(); s != nil { // none once it is closed
		mocked, _ = inTurn(context.Background(), r, func(context.Context) ([]string, error) { return slices.Clone(s.Mocked()), nil })
	}
	return mocked
}

// sandboxed is the place of a runner from [Sandbox].
type sandboxed struct {
	*sandbox.Sandbox
	r *Runner
}

// sandbox returns the runner's place, or nil after [Open].
func (r *Runner) sandbox() *sandboxed {
	s, _ := r.place.(*sandboxed)
	return s
}

func (s *sandboxed) module() sandbox.Module { return s.r.inputs.Load().ForSandbox() }

func (s *sandboxed) receive(in *load.Inputs) error { return s.Receive(in.ForSandbox()) }

func (s *sandboxed) init(ctx context.Context) (*source.Tree, error) {
	tree, err := s.Init(ctx, s.module(), s.r.engine())
	if err != nil {
		return tree, err
	}
	if skipped := s.SkippedProvisioners(); len(skipped) > 0 && !s.r.cfg.SkipProvisioners {
		s.r.obs.warn("init", "The provisioners of mocked objects are skipped", strings.Join(skipped, ", "))
	}
	return tree, nil
}

func (s *sandboxed) terraform() (engine.Terraform, error) {
	if err := s.FollowVariables(s.module()); err != nil {
		return engine.Terraform{}, err
	}
	return s.Terraform(s.r.engine())
}

// forPlan has nothing to do, since a sandbox's providers are attached already.
func (*sandboxed) forPlan(_ context.Context, tf engine.Terraform) (engine.Terraform, func()) {
	return tf, func() {}
}

func (s *sandboxed) explain(failure *Error) {
	for i := range failure.Diagnostics {
		d := &failure.Diagnostics[i]
		message := d.Summary + " " + d.Detail
		if d.Severity == SeverityError {
			d.MockAdvice = s.r.obs.Mask(s.Mocks().Explain(s.r.tree, d.File, d.Line, message))
			d.Detail += d.MockAdvice
		}
		if in := s.r.inputs.Load(); in != nil {
			d.Detail += replica.ExplainUncopied(s.Dir(), in.Tree.Dir, message)
		}
	}
}

func (s *sandboxed) apply(ctx context.Context, plan *tfplan.Plan, run func(log string) error) error {
	return s.Apply(ctx, s.module(), s.r.engine(), plan, func(log string) (bool, error) {
		err := run(log)
		failed, _ := errors.AsType[*Error](err)
		return err == nil || failed != nil && !failed.killed && !failed.cancelled(), err
	})
}

func (s *sandboxed) state(context.Context) (statefile.State, error) { return s.State() }

func (s *sandboxed) destroy(ctx context.Context) error {
	defer func() { s.r.tree = nil }()
	defer s.Mocks().Destroyed()
	return s.r.obs.leakError(s.ID(), s.Destroy(ctx))
}

func (s *sandboxed) close(ctx context.Context) error { return s.r.obs.leakError(s.ID(), s.Close(ctx)) }
