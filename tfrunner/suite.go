package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
)

var (
	// ErrTestFailed means that [Runner.Test] ran every file to its end, and that one did not pass.
	ErrTestFailed = errors.New("a test failed")
	// ErrNotMocked means that a test file needs what [Suite.MockedOnly] forbids.
	ErrNotMocked = sandbox.ErrNotMocked

	errNoSuite = errors.New("only a sandbox that was made with a Suite has read the test files")
)

// A Suite says how [Runner.Test] runs a module's .tftest.hcl files.
type Suite struct {
	// Directory holds test files, beside those in the module's own. It is relative to the module, and "tests" by default.
	Directory string
	// Parallel limits the files that run at once. The default is the number of cores.
	Parallel int
	// ParallelReal lets files that use real providers or provisioners run at once too. Their objects' names must differ.
	ParallelReal bool
	// Rules are checked on each run's plan once the files have run, and a run that breaks one fails.
	// [rules.Gate.Unmatched] then tells of those that matched nothing.
	Rules *rules.Gate
	// Plans fills in [TestRun.Plan], as Rules does too.
	Plans bool
	// MockedOnly refuses provisioners, and every provider that would reach outside the sandbox, with [ErrNotMocked].
	MockedOnly bool
}

// settled checks s, and returns a copy with the defaults filled in.
func (s *Suite) settled() (*Suite, error) {
	if s == nil {
		return nil, nil
	}
	if s.Parallel < 0 {
		return nil, errors.New("a count in Config is negative")
	}
	c := *s
	c.Directory, c.Parallel = path.Clean(filepath.ToSlash(cmp.Or(c.Directory, "tests"))), cmp.Or(c.Parallel, runtime.GOMAXPROCS(0))
	if !filepath.IsLocal(c.Directory) {
		return nil, fmt.Errorf("the test directory %s is not within the module: give a relative path that starts at the module", c.Directory)
	}
	return &c, nil
}

// directory returns "" if there is no suite.
func (s *Suite) directory() string {
	if s == nil {
		return ""
	}
	return s.Directory
}

// TestFiles returns the sorted names of the test files that the engine reads, such as "tests/main.tftest.hcl".
// There are none without [Config.Suite].
func (r *Runner) TestFiles() []string { return suite.Names(r.inputs.Load().tree) }

// Test runs the named test files, or all, with the engine's own test command, and returns its verdicts in the order of
// [Runner.TestFiles]. It needs [Config.Suite]. The engine destroys each file's objects, and Close destroys any that it leaves.
//
// If the only fault is that a file did not pass, the error is [ErrTestFailed]. Beside another error, the results
// hold what is known, and the runs that never started count as skipped.
func (r *Runner) Test(ctx context.Context, files ...string) ([]TestFile, error) {
	return inSandbox(ctx, r, errNoSuite, func(ctx context.Context, s *sandboxed) (results []TestFile, err error) {
		job, err := s.testJob(ctx, files)
		if err != nil {
			return nil, err
		}
		err = r.obs.command("test", func() error {
			outcome, err := job.Run(ctx)
			if err == nil {
				results, err = r.testResults(ctx, outcome)
			}
			return errors.Join(err, job.Coverage.Err(), s.Mocks().CheckEffect())
		})
		if err == nil && slices.ContainsFunc(results, TestFile.failed) {
			err = ErrTestFailed
		}
		return results, err
	})
}

// Mocked returns the addresses of the providers that [Config.Mocks] stand in for. They are known once a command has run.
func (r *Runner) Mocked() []string {
	mocked, _ := inSandbox(context.Background(), r, nil, func(_ context.Context, s *sandboxed) ([]string, error) { return slices.Clone(s.Mocked()), nil })
	return mocked // none once it is closed
}

// testJob readies the sandbox for running the named files.
func (s *sandboxed) testJob(ctx context.Context, files []string) (job suite.Job, err error) {
	r, in := s.r, s.r.inputs.Load()
	if r.cfg.Suite == nil {
		return job, errNoSuite
	}
	job = suite.Job{
		Options: suite.Options(*r.cfg.Suite), Sandbox: s.Sandbox, Module: in.forSandbox(), Parallelism: r.cfg.Parallelism,
		VarFile: r.private("test-" + varFileName), Variables: in.suite,
		Coverage: suite.NewCoverage(in.coverage, in.tree, in.home(), in.vars), Observer: testObserver{s},
	}
	if job.Files, err = suite.Choose(in.tree, files, r.binary.Version); err != nil {
		return job, fmt.Errorf("%s: %s %w", in.origin(), r.binary, err)
	}
	if job.Terraform, err = r.ready(ctx); err != nil {
		return job, err
	}
	job.Tree = r.tree
	return job, r.secretFiles.Write(job.VarFile, in.suite.File) // any run's module may take a value as ephemeral
}
