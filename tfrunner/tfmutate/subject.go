package tfmutate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/literals"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate/internal/mutant"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A subject is a module whose suite has passed, with its mutants. It is read from a sandbox's copy, which is the same in all.
type subject struct {
	tree    *source.Tree
	home    string // the directory by which the caller knows the root module
	secrets literals.Secrets
	mutants []*mutant.Mutant
	lines   map[*mutant.Mutant]int // where each starts in the caller's file

	files   []testFile
	invalid map[string]bool // what validate says of the module as it is, such as that it lacks a provider's configuration
}

// A testFile is what one file showed of the module as it is.
type testFile struct {
	name    string
	plans   []*tfplan.Plan // by run; nil for one that failed as it should
	modules map[*source.Module]bool
	planned map[block]bool
	expects bool // some run expects a failure
	blind   bool // one of those may have planned anything first
}

type block struct {
	module *source.Module
	name   string
}

// study runs the suite on the module as it is, and puts its verdicts in result.
func study(ctx context.Context, cfg tfrunner.Config, o Options, result *Result) (_ *subject, err error) {
	runner, err := tfrunner.Sandbox(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	files := runner.TestFiles()
	if o.Files != nil {
		if files = o.Files(runner); len(files) == 0 {
			return &subject{}, nil
		}
	}
	if err := testMocked(ctx, runner, files, result); err != nil {
		return nil, err
	}

	s := &subject{home: runner.Home(), lines: map[*mutant.Mutant]int{}}
	tf, err := engineOf(ctx, runner)
	if err != nil {
		return nil, err
	}
	if s.invalid, err = validate(ctx, tf, cfg.Suite); err != nil {
		return nil, err
	}
	if s.tree, err = source.LoadTree(runner.Dir(), source.Options{Tofu: tf.Tofu, TestDir: testDirectory(cfg.Suite)}); err != nil {
		return nil, err
	}
	listed, _ := tf.Capture(ctx, tf.WithVars(schema.ListingArgs()...)...)
	schemas, _ := schema.ParseListing(listed) // without them more mutants turn out invalid, and more is masked
	s.secrets = literals.Find(s.tree, schemas)

	roots := []*source.Tree{s.tree.WithoutSuite()}
	for _, f := range result.Tests {
		roots = append(roots, s.learn(f)...)
	}
	return s, s.keep(ctx, mutant.All(own(roots), roots, schemas), cfg.FS == nil, o)
}

// testMocked runs those of the files that need nothing real.
func testMocked(ctx context.Context, runner *tfrunner.Runner, files []string, result *Result) (err error) {
	if result.Tests, err = runner.Test(ctx, files...); !errors.Is(err, tfrunner.ErrNotMocked) {
		return err
	}
	refusal, mocked := err, []string{}
	for _, name := range files {
		if len(files) > 1 {
			_, err = runner.Test(ctx, name)
		}
		if errors.Is(err, tfrunner.ErrNotMocked) {
			result.NotMocked = append(result.NotMocked, name)
		} else {
			mocked = append(mocked, name)
		}
	}
	if result.Tests = nil; len(mocked) == 0 {
		return fmt.Errorf("mutants need a test file that mocks its providers, or %s: %w", setting.Mocks, refusal)
	}
	result.Tests, err = runner.Test(ctx, mocked...)
	return err
}

// learn notes what a file planned, and returns the trees that its runs name.
func (s *subject) learn(result tfrunner.TestFile) (targets []*source.Tree) {
	f := testFile{name: result.Name, modules: map[*source.Module]bool{}, planned: map[block]bool{}}
	written := s.tree.Suite.Files[slices.IndexFunc(s.tree.Suite.Files, func(f *source.TestFile) bool { return f.Name == result.Name })]
	for i, run := range written.Runs {
		plan, target := result.Runs[i].Plan, s.tree.Target(run)
		if f.plans = append(f.plans, plan); target == nil {
			continue
		}
		if !slices.ContainsFunc(targets, func(t *source.Tree) bool { return t.Module == target.Module }) && s.isLocal(run) {
			targets = append(targets, target)
		}
		for m := range target.Modules() {
			f.modules[m] = true
		}
		expected := run.Attrs["expect_failures"]
		f.expects = f.expects || expected != nil
		if plan == nil {
			f.blind = f.blind || expected == nil || slices.ContainsFunc(expected.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() != "var" })
			continue
		}
		for _, c := range plan.Resources() {
			address, in := c.Address.Block(), target
			for _, call := range address.Module.Calls() {
				if in != nil {
					in = in.Calls[call.Name]
				}
			}
			if address.Module = ""; in != nil {
				f.planned[block{in.Module, address.String()}] = true
			}
		}
	}
	s.files = append(s.files, f)
	return targets
}

func (s *subject) isLocal(run source.Run) bool {
	return !slices.ContainsFunc(run.OfType("module"), func(b *source.Block) bool { return !source.IsLocal(b.Literal("source")) })
}

// own returns the modules that are worth changing: the roots and their local modules, but for examples.
func own(roots []*source.Tree) (modules []*source.Module) {
	seen := map[string]bool{}
	for todo := slices.Clone(roots); len(todo) > 0; todo = todo[1:] {
		tree := todo[0]
		if seen[tree.Dir] {
			continue
		}
		if seen[tree.Dir] = true; !cover.IsExample(tree) {
			modules = append(modules, tree.Module)
		}
		for _, call := range tree.OfType("module") {
			if child := tree.Calls[call.Labels[0]]; child != nil && source.IsLocal(call.Literal("source")) {
				todo = append(todo, child)
			}
		}
	}
	return modules
}

// keep takes the mutants that are in the caller's own files, and on the lines that o asks for.
func (s *subject) keep(ctx context.Context, all []*mutant.Mutant, onDisk bool, o Options) (err error) {
	changed := map[*source.File]func(first, last int) bool{}
	for _, m := range all {
		ends := make([]engine.Diagnostic, 2)
		for i, line := range []int{m.At.Start.Line, m.At.End.Line} {
			ends[i].Range.Filename, ends[i].Range.Start.Line = s.relative(m), line
		}
		ends = replica.InOriginalLines(s.tree.Dir, ends)
		file := filepath.Join(s.home, s.relative(m))
		if _, missing := os.Stat(file); missing != nil && onDisk { // Terragrunt made it
			continue
		}
		if changed[m.File] == nil {
			if changed[m.File], err = o.Changes.Lines(ctx, file); err != nil {
				return err
			}
		}
		if changed[m.File](ends[0].Range.Start.Line, ends[1].Range.Start.Line) {
			s.mutants, s.lines[m] = append(s.mutants, m), ends[0].Range.Start.Line
		}
	}
	return nil
}

// relative returns the path of a mutant's file from the root module.
func (s *subject) relative(m *mutant.Mutant) string {
	path, _ := filepath.Rel(s.tree.Dir, filepath.Join(m.Module.Dir, m.File.Name))
	return path
}

// witnesses returns the test files that can tell m from the module.
func (s *subject) witnesses(m *mutant.Mutant) (names []string) {
	for _, f := range s.files {
		if f.modules[m.Module] && (m.Reach == mutant.AnyRun || m.Reach == mutant.Failing && f.expects ||
			m.Reach == mutant.Planning && (f.blind || f.planned[block{m.Module, m.Block}])) {
			names = append(names, f.name)
		}
	}
	return names
}
