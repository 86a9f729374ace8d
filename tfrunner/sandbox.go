package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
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
	if err := errors.Join(err, refuse(cfg.openOnly(), "a sandbox has private state; use Open")); err != nil {
		return nil, err
	}
	if cfg, err = cfg.withUnit(ctx); err != nil {
		return nil, err
	}
	if cfg, err = cfg.withAutoMocks(); err != nil {
		return nil, err
	}
	m := Module{Dir: cfg.Dir, FS: cfg.FS, Vars: cfg.Vars}
	options, err := sandboxOptions(cfg)
	if err != nil {
		return nil, err
	}
	s := &sandboxed{}
	options.Source, options.Observer = m.origin(), s
	if s.Sandbox, err = sandbox.New(ctx, options); err != nil {
		return nil, err
	}
	s.r = newRunner(cfg, s.Scratch())
	s.r.place = s
	if err = s.r.load(ctx, m); err == nil {
		err = s.CheckResumed(ctx, s.r.inputs.Load().forSandbox(), func() error { _, err := s.r.ready(ctx); return err })
	}
	if err != nil {
		s.r.secretFiles.Close()
		return nil, errors.Join(err, s.Discard())
	}
	return s.r, nil
}

func sandboxOptions(cfg Config) (o sandbox.Options, err error) {
	o = sandbox.Options{
		Name: cfg.Name, TestDir: cfg.Suite.directory(), Keep: cfg.Keep, Include: cfg.Include, Plain: cfg.PlainProviders,
		Served: served(cfg.Providers), Mocks: mockSpecs(cfg.Mocks), Parallelism: cfg.Parallelism, CloseTimeout: cfg.CloseTimeout,
		AllowImports: cfg.AllowImports, AllowDeployed: cfg.AllowDeployed, SameAccount: cfg.SameAccount,
		Deployed: cfg.Deployed, SkipProvisioners: cfg.SkipProvisioners,
	}
	for _, other := range cfg.Needs {
		var needed *sandboxed
		if other != nil {
			needed, _ = other.place.(*sandboxed)
		}
		switch {
		case needed == nil:
			return o, errors.New("use Config.Needs: one of them is not a sandbox")
		case other.life.Err() != nil:
			return o, fmt.Errorf("use Config.Needs: %w", ErrClosed)
		}
		o.Needs = append(o.Needs, needed.Sandbox)
	}
	if o.Workspace, err = sandboxWorkspace(cfg); err != nil {
		return o, err
	}
	if o.Env, err = sandboxEnv(cfg.Env); err != nil {
		return o, err
	}
	if _, set := o.Env["GOGC"]; !set && !cfg.PlainProviders {
		o.Env["GOGC"] = "250" // Terraform otherwise spends a fifth of its time collecting garbage; more costs a large module too much memory
	}
	return o, nil
}

var workspaceName = regexp.MustCompile(`^[\w~$&+=@-][\w~$&+=@.-]*$`)

// sandboxWorkspace returns the workspace that cfg or the environment asks for, or "" for the default one.
// The one selected in the checkout does not count, since that is where real objects are.
func sandboxWorkspace(cfg Config) (string, error) {
	name := cmp.Or(cfg.Workspace, overlay(cfg.Env)["TF_WORKSPACE"], "default")
	if !workspaceName.MatchString(name) {
		return "", fmt.Errorf("%q cannot be the name of a workspace", name)
	}
	if name == "default" {
		return "", nil
	}
	return name, nil
}

// ID returns the name that sweeps know a sandbox by. It is empty after [Open].
func (r *Runner) ID() string {
	if s, ok := r.place.(*sandboxed); ok {
		return s.ID()
	}
	return ""
}

// sandboxed is the place of a runner from [Sandbox], and the observer of its teardown.
type sandboxed struct {
	*sandbox.Sandbox
	r *Runner
}

func (in *inputs) forSandbox() sandbox.Module {
	m := sandbox.Module{Tree: in.tree, Place: in.tree.Dir, Stored: in.stored, Ephemeral: in.ephemeral, Unappliable: in.unappliable()}
	if in.FS != nil {
		m.Place = path.Join("/fs", in.Dir)
	}
	return m
}

func (s *sandboxed) dir() string { return s.Dir() }

func (*sandboxed) variables(in *inputs) []byte { return in.allVariables() }

func (s *sandboxed) receive(in *inputs) error { return s.Receive(in.forSandbox()) }

func (s *sandboxed) init(ctx context.Context, in *inputs) (*source.Tree, error) {
	tree, err := s.Init(ctx, in.forSandbox(), s.r.engine())
	if err != nil {
		return tree, err
	}
	if skipped := s.SkippedProvisioners(); len(skipped) > 0 && !s.r.cfg.SkipProvisioners {
		s.r.obs.diagnose("init", []Diagnostic{{Severity: SeverityWarning, Summary: "The provisioners of mocked objects are skipped", Detail: strings.Join(skipped, ", ")}})
	}
	return tree, nil
}

func (s *sandboxed) locate(raw []engine.Diagnostic) []engine.Diagnostic {
	return replica.InOriginalLines(s.Dir(), raw)
}

func (*sandboxed) isPrivate() bool { return true }

func (s *sandboxed) proxiesAll() bool { return s.ProxiesAll() }

func (s *sandboxed) terraform(in *inputs) (engine.Terraform, error) {
	if err := s.FollowVariables(in.forSandbox()); err != nil {
		return engine.Terraform{}, err
	}
	return s.Terraform(s.r.engine())
}

// forPlan has nothing to do, since a sandbox's providers are attached already.
func (*sandboxed) forPlan(_ context.Context, tf engine.Terraform) (engine.Terraform, func()) {
	return tf, func() {}
}

func (*sandboxed) survey(context.Context, engine.Terraform, *tfplan.Plan, *savedPlan) error {
	return nil
}

var errSandboxPlan = errors.New("a sandbox's plans stay with its private state; use Open to plan in one process and apply in another")

func (*sandboxed) savePlan(context.Context, *tfplan.Plan, string) (string, error) {
	return "", errSandboxPlan
}

func (*sandboxed) loadPlan(context.Context, string, string) (*tfplan.Plan, error) {
	return nil, errSandboxPlan
}

func (s *sandboxed) report() providers.Report { return s.Report() }

func (s *sandboxed) explain(in *inputs, failure *Error) {
	for i, d := range failure.Diagnostics {
		if d.Severity == SeverityError {
			advice := s.r.obs.mask(s.Mocks().Explain(s.r.tree, d.File, d.Line, d.Summary+" "+d.Detail))
			failure.Diagnostics[i].Detail, failure.Diagnostics[i].MockAdvice = d.Detail+advice, advice
		}
		if missing := s.uncopied(in, d.Summary+" "+d.Detail); missing != "" {
			failure.Diagnostics[i].Detail += "\n" + missing + notCopied
		}
	}
}

func (s *sandboxed) apply(ctx context.Context, in *inputs, plan *tfplan.Plan, run func(log string) error) error {
	if err := in.refuseUnit(plan, s.Mocked()); err != nil {
		return err
	}
	return s.Apply(ctx, in.forSandbox(), s.r.engine(), plan, func(log string) (bool, error) {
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

func (s *sandboxed) Hide(secrets ...string) { s.r.obs.hide(secrets...) }

func (s *sandboxed) Mask(text string) string { return s.r.obs.mask(text) }

func (s *sandboxed) Destroying(ctx context.Context, destroy func(func(engine.Message)) error) error {
	return s.r.obs.command("destroy", func() error { return s.r.failure(ctx, "destroy", destroy(s.r.obs.listen("destroy"))) })
}
