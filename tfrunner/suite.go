package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// ErrTestFailed means that [Runner.Test] ran every file to its end, and that one did not pass.
var ErrTestFailed = errors.New("a test failed")

var (
	firstWithTest            = version.Must(version.NewVersion("1.6"))
	firstWithTestParallelism = version.Must(version.NewVersion("1.12")) // of Terraform; OpenTofu has no such flag
)

// A Suite says how [Runner.Test] runs a module's .tftest.hcl files.
type Suite struct {
	// Directory holds test files, beside those in the module's own. It is relative to the module, and "tests" by default.
	Directory string
	// Parallel limits the files that run at once. The default is the number of cores.
	Parallel int
	// ParallelReal lets files that use real providers or provisioners run at once too. Their objects' names must differ.
	ParallelReal bool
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
func (r *Runner) TestFiles() (names []string) {
	if s := r.inputs.Load().tree.Suite; s != nil {
		for _, f := range s.Files {
			names = append(names, f.Name)
		}
	}
	return names
}

// Test runs the named test files, or all, with the engine's own test command, and returns its verdicts in the order of
// [Runner.TestFiles]. It needs [Config.Suite]. The engine destroys each file's objects, and Close destroys any that it leaves.
//
// If the only fault is that a file did not pass, the error is [ErrTestFailed]. Beside another error, the results
// hold what is known, and the runs that never started count as skipped.
func (r *Runner) Test(ctx context.Context, files ...string) ([]TestFile, error) {
	return inTurn(ctx, r, func(ctx context.Context) (results []TestFile, err error) {
		chosen, err := r.chooseTests(files)
		if err != nil {
			return nil, err
		}
		tf, err := r.ready(ctx)
		if err != nil {
			return nil, err
		}
		commands, err := r.scheduleTests(ctx, chosen)
		if err != nil {
			return nil, err
		}
		err = r.obs.command("test", func() (err error) {
			results, err = r.runTests(ctx, tf, commands)
			return err
		})
		if err == nil && slices.ContainsFunc(results, TestFile.failed) {
			err = ErrTestFailed
		}
		return results, err
	})
}

func (r *Runner) chooseTests(names []string) ([]*source.TestFile, error) {
	in := r.inputs.Load()
	switch {
	case in.tree.Suite == nil:
		return nil, errors.New("the sandbox was made without a Suite, so it has not read the test files")
	case r.binary.Version.Core().LessThan(firstWithTest):
		return nil, fmt.Errorf("%s cannot run test files; they need version %s or later", r.binary, firstWithTest.Original())
	case len(in.tree.Suite.Files) == 0:
		return nil, fmt.Errorf("%s finds no test file in %s or its directory %q", r.binary, in.origin(), in.tree.Suite.Dir)
	}
	for _, name := range names {
		if known := r.TestFiles(); !slices.Contains(known, name) {
			return nil, fmt.Errorf("no test file %q%s", name, suggest.Hint(name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(in.tree.Suite.Files), func(f *source.TestFile) bool {
		return len(names) > 0 && !slices.Contains(names, f.Name)
	}), nil
}

// scheduleTests divides the files among commands, once it has found that none would harm what it did not create.
func (r *Runner) scheduleTests(ctx context.Context, files []*source.TestFile) ([][]*source.TestFile, error) {
	s, in := r.sandbox, r.inputs.Load()
	effects := map[*source.TestFile]suite.Effects{}
	for _, f := range files {
		e := suite.EffectsOf(r.tree, f, r.binary.OpenTofu, s.Mocked())
		effects[f] = e
		switch deployed := guard.RefuseDeployed(e.Deployed(in.tree, f)); {
		case e.Imports:
			return nil, fmt.Errorf("cannot run %s: it applies import blocks on a real provider, and the engine would then destroy objects "+
				"that it did not create; mock the provider, or give those runs `command = plan`", f.Name)
		case deployed != nil && !r.cfg.AllowDeployed:
			return nil, fmt.Errorf("cannot run %s: %w", f.Name, deployed)
		case e.WritesRoot && in.unappliable() != nil:
			return nil, fmt.Errorf("cannot run %s: %w", f.Name, in.unappliable())
		}
	}
	alone := func(f *source.TestFile) bool { return !r.cfg.Suite.ParallelReal && !effects[f].Isolated() }
	return suite.Schedule(files, r.cfg.Suite.Parallel, alone), s.Arm(ctx, in.forSandbox(), r.engine(nil))
}

// runTests runs the commands at once, each on its own files.
func (r *Runner) runTests(ctx context.Context, tf engine.Terraform, commands [][]*source.TestFile) ([]TestFile, error) {
	in := r.inputs.Load()
	varFile := r.private("test-" + varFileName)
	if err := r.secretFiles.Write(varFile, in.suite.file); err != nil { // any run's module may take a value as ephemeral
		return nil, fmt.Errorf("render variables: %w", err)
	}
	tf = tf.WithEnv(in.suite.env)
	args := []string{"test", "-json", "-no-color", "-test-directory=" + r.cfg.Suite.Directory, "-var-file=" + varFile}
	if r.cfg.Parallelism > 0 && !tf.Tofu && !tf.Version.Core().LessThan(firstWithTestParallelism) {
		args = append(args, engine.Parallelism(r.cfg.Parallelism))
	}
	coverage := suite.NewCoverage(in.coverage, in.tree, in.home(), in.vars)
	if coverage != nil {
		args = append(args, "-verbose")
	}

	var observing sync.Mutex // the observer takes one thing at a time
	var running sync.WaitGroup
	results, errs := make([]*suite.Results, len(commands)), make([]error, len(commands))
	for i, files := range commands {
		results[i] = suite.NewResults(files, testEvents{r.obs}, coverage)
		command := engine.Command{Args: slices.Clone(args), Log: r.private(fmt.Sprintf("test-%d.log", i))}
		for _, f := range files {
			command.Args = append(command.Args, "-filter="+filepath.FromSlash(f.Name))
		}
		command.OnMessage = func(m engine.Message) {
			observing.Lock()
			defer observing.Unlock()
			if m.Diagnostic == nil && m.Text != "" {
				r.obs.logger.Debug(r.obs.mask(m.Text), "command", "test")
			}
			results[i].Add(suite.Parse(m))
		}
		command.Expected = func(m engine.Message) bool { return results[i].Expected(suite.Parse(m)) }
		running.Go(func() {
			_, errs[i] = tf.Run(ctx, command)
			_ = os.Remove(command.Log) // else it goes with its directory
		})
	}
	running.Wait()

	r.hearProviders()
	var all []TestFile
	var failure error // of one command, since a fault in the configuration is in each one's
	for i := range commands {
		files, err := r.finishTests(ctx, results[i], errs[i])
		all, failure = append(all, files...), cmp.Or(failure, err)
	}
	slices.SortFunc(all, func(a, b TestFile) int { return cmp.Compare(a.Name, b.Name) })
	return all, errors.Join(failure, coverage.Err())
}
