package tftest

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Sandbox is a private copy of a module, with its own state, that belongs to one test.
// Its methods stop the test on failure, so call them from the test's goroutine.
type Sandbox struct {
	t testing.TB
	*binding
}

// New returns a sandbox that is destroyed when the test ends. A teardown that fails, fails the test.
// A sandbox is always destroyed before those made earlier in its test or a parent test, so it may use their outputs.
func New(t testing.TB, cfg tfrunner.Config) *Sandbox {
	t.Helper()
	binding, err := start(t, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return &Sandbox{t, binding}
}

// For returns the same sandbox for use within a subtest, which its methods then log to and fail.
func (s *Sandbox) For(t testing.TB) *Sandbox { return &Sandbox{t, s.binding} }

// Runner returns the runner, for what this type leaves out. Do not close it.
func (s *Sandbox) Runner() *tfrunner.Runner { return s.runner }

// Plan makes a plan, runs the checks on it, and returns it.
func (s *Sandbox) Plan(checks ...tfplan.Check) *tfplan.Plan {
	s.t.Helper()
	start := time.Now()
	plan, err := s.runner.Plan(s.ctx)
	s.must(err)
	s.t.Logf("plan: %v (%v)", plan, since(start))
	s.must(plan.Check(checks...))
	return plan
}

// Apply makes a plan, runs the checks on it, applies exactly that plan, and returns the outputs.
func (s *Sandbox) Apply(checks ...tfplan.Check) tfplan.Outputs {
	s.t.Helper()
	outputs, err := s.deploy(checks)
	s.must(err)
	return outputs
}

func (s *Sandbox) deploy(checks []tfplan.Check) (tfplan.Outputs, error) {
	s.t.Helper()
	start := time.Now()
	var applied *tfplan.Plan
	remember := func(plan *tfplan.Plan) error {
		applied = plan
		return nil
	}
	outputs, err := s.runner.Deploy(s.ctx, append(slices.Clone(checks), remember)...)
	if err == nil {
		s.t.Logf("applied: %v (%v)", applied, since(start))
	}
	return outputs, err
}

// State reads the state, runs the checks on it, and returns it. Checks of attributes, presence,
// counts and outputs see what was applied.
func (s *Sandbox) State(checks ...tfplan.Check) *tfplan.Plan {
	s.t.Helper()
	state, err := s.runner.State(s.ctx)
	s.must(err)
	if len(state.Resources())+len(state.Outputs()) == 0 {
		s.t.Log("the state is empty")
	}
	s.must(state.Check(checks...))
	return state
}

// Destroy destroys now what the end of the test would. The sandbox can be applied again.
func (s *Sandbox) Destroy() {
	s.t.Helper()
	// Neither the deadline nor a signal should stop what they would start.
	s.must(s.runner.Destroy(context.WithoutCancel(s.ctx)))
}

// SetVars lays more sources of variables over the present ones, for the steps that follow.
func (s *Sandbox) SetVars(sources ...tfvars.Source) {
	s.t.Helper()
	s.must(s.runner.SetVars(s.ctx, sources...))
}

// SetModule puts another version of the module on the same state. See [tfrunner.Runner.SetModule].
func (s *Sandbox) SetModule(m tfrunner.Module) {
	s.t.Helper()
	s.must(s.runner.SetModule(s.ctx, m))
}

// Warnings returns the warnings about the variables, and those of the last Plan or Apply.
func (s *Sandbox) Warnings() []tfrunner.Diagnostic { return s.runner.Warnings() }

// Output returns the named output as a T. It stops the test if there is none, or it is of another type.
func Output[T any](s *Sandbox, name string) T {
	s.t.Helper()
	outputs, err := s.runner.Outputs(s.ctx)
	s.must(err)
	output, found := outputs[name]
	if len(outputs) == 0 {
		s.t.Fatalf("no output %q: the state has none; has the sandbox been applied?", name)
	} else if !found {
		s.t.Fatalf("no output %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(outputs))))
	}
	value, err := tfplan.As[T](output)
	if err != nil {
		s.t.Fatalf("output %q: %v", name, err)
	}
	return value
}

func (s *Sandbox) must(err error) {
	s.t.Helper()
	if err != nil && s.ctx.Err() != nil {
		s.t.Fatalf("stopped: %v", context.Cause(s.ctx))
	} else if err != nil {
		s.t.Fatal(err)
	}
}

func since(start time.Time) time.Duration { return time.Since(start).Round(10 * time.Millisecond) }
