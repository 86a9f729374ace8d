package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/supervisor"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
)

// ErrNotMocked is the error of a test file that needs what [TestOptions.MockedOnly] forbids.
var ErrNotMocked = errors.New("only what is mocked may run")

// Terms are those on which the engine may run a test file. They do not rest on what the file
// means to mock: the proxies see which calls reach a real provider. They are plain data.
type Terms struct {
	providers.Terms
	Mocked      []string // by the file itself, and to be kept from its provisioners
	Provisioned []string // the blocks that it applies with a destroy-time provisioner
}

// TestOptions adjust [Sandbox.TermsFor].
type TestOptions struct {
	InTurn     bool // files that reach anything real wait for each other
	MockedOnly bool // nothing outside the sandbox may be reached
}

const importsInSuite = "the engine would then destroy an object that it did not create; mock the provider, or give the run `command = plan`"

// TermsFor returns those for a file of the initialized module, or why it may not run at all.
func (s *Sandbox) TermsFor(m Module, f *source.TestFile, o TestOptions) (terms Terms, err error) {
	terms.Suite, terms.Types = true, map[string]string{}
	provisions := false
	for _, run := range f.Runs {
		target := s.tree.Target(run)
		if target == nil {
			return terms, fmt.Errorf("the module of run %q is not installed", run.Name)
		} else if !run.Applies() {
			continue
		}
		limits, err := s.unseenLimits(m, m.Tree.Target(run), target, importsInSuite)
		if err != nil {
			return terms, err
		}
		if maps.Copy(terms.Types, limits.Types); hasImports(target) {
			terms.Imports = limits.Imports
		}
		provisions = provisions || len(s.provisioned(target, false)) > 0
		terms.Provisioned = union(terms.Provisioned, s.provisioned(target, true))
	}
	if provisions {
		terms.Mocked = mockedBy(f, s.tree, s.standIns.module.Tofu)
	}
	if o.MockedOnly {
		if terms.Closed = s.standIns.module.Outside(); provisions {
			return terms, fmt.Errorf("it applies a provisioner, and %w", ErrNotMocked)
		} else if !s.ProxiesAll() {
			return terms, fmt.Errorf("the calls to %s cannot be watched, and %w", s.bypassing[0], ErrNotMocked)
		}
	}
	if o.InTurn {
		if terms.Turn = providers.AtFirstCall; provisions || !s.ProxiesAll() {
			terms.Turn = providers.AtOnce
		}
	}
	return terms, nil
}

// mockedBy returns the providers for which a test file has a mock_provider block, and no provider block.
func mockedBy(f *source.TestFile, tree *source.Tree, tofu bool) (addresses []string) {
	for _, mock := range f.OfType("mock_provider") {
		alsoReal := slices.ContainsFunc(f.OfType("provider"), func(b *source.Block) bool { return b.Labels[0] == mock.Labels[0] })
		if address, err := providers.Resolve(mock.Labels[0], tree, tofu); err == nil && !alsoReal && !guard.IsStateOnly(address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Test runs the engine's test command on the given terms, once the sandbox is armed. Several may run at once.
// Public holds the values of variables that the journal may store. Refused tells what the proxies kept from real providers.
func (s *Sandbox) Test(ctx context.Context, tf engine.Terraform, c engine.Command, terms Terms, public []string) (refused, err error) {
	tf.Launcher = func(ctx context.Context, p engine.Process) (engine.Exit, error) {
		result, err := opTest.call(ctx, s, testRequest{p, terms, public})
		s.note(result.Launched.Report)
		if len(result.Refusals) > 0 {
			first := result.Refusals[0]
			if refused = errors.New(first.Text); first.Closed {
				refused = fmt.Errorf("%w: %w", refused, ErrNotMocked)
			}
		}
		exit := result.Launched.Exit
		exit.Crashed = exit.Crashed || errors.Is(err, supervisor.ErrGone)
		return exit, err
	}
	_, err = tf.Run(ctx, c)
	return refused, err
}

// Handover arms the sandbox for another tool, and returns the environment in which that must run Terraform.
func (s *Sandbox) Handover(ctx context.Context, m Module, tf engine.Terraform) (map[string]string, error) {
	limits, err := s.unseenLimits(m, m.Tree, s.tree, "teardown would not know to spare what another tool imports")
	if err == nil {
		err = s.Arm(ctx, m, tf)
	}
	if err != nil {
		return nil, err
	}
	return opHandOver.call(ctx, s, handoverRequest{tf.WithEnv(map[string]string{"TF_WORKSPACE": s.entry.Record.WorkspaceName()}).Env, limits})
}
