package tfmutate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate/internal/mutant"
)

type fate int

const (
	uncounted fate = iota
	caught
	survived
	unreached // no run can see it, so it survives without one
)

type verdict struct {
	fate     fate
	claims   []runClaim
	varying  string // the mutated argument, if it differs from run to run anyway
	compared bool   // the plans of some run had the block, and could be compared
}

// A runClaim is a claim about one run.
type runClaim struct {
	claim
	file, run string
}

func (c runClaim) key() [3]string { return [3]string{c.file, c.run, c.subject} }

// A worker tries one mutant at a time in a sandbox of its own.
type worker struct {
	*subject
	cfg    tfrunner.Config
	runner *tfrunner.Runner
	engine engine.Terraform

	onFailure atomic.Pointer[func(tfrunner.TestStatus)]
}

func (w *worker) open(ctx context.Context) (err error) {
	cfg, suite := w.cfg, *w.cfg.Suite
	cfg.Suite, cfg.Coverage, suite.Parallel = &suite, &tfcover.Profile{}, 1
	cover.Mute(cover.In(cfg.Coverage)) // what a mutant exercises is no coverage of the module
	cfg.OnEvent = func(e tfrunner.Event) {
		if stop := w.onFailure.Load(); stop != nil && e.Kind == tfrunner.TestRunFinished && (e.Status == tfrunner.TestFailed || e.Status == tfrunner.TestErrored) {
			(*stop)(e.Status)
		}
	}
	if w.runner, err = tfrunner.Sandbox(ctx, cfg); err == nil {
		w.engine, err = engineOf(ctx, w.runner)
	}
	return err
}

func (w *worker) judge(ctx context.Context, m *mutant.Mutant) (v verdict, err error) {
	files := w.witnesses(m)
	if len(files) == 0 && m.Reach == mutant.Failing { // a module is as valid without a condition
		return verdict{fate: unreached}, nil
	}
	path := filepath.Join(w.runner.Dir(), w.relative(m))
	text, err := os.ReadFile(path) // which may name this sandbox, where the subject's names another
	if err != nil {
		return v, err
	} else if len(text) != len(m.File.Bytes) {
		return v, fmt.Errorf("the sandboxes' copies of %s differ", w.relative(m))
	}
	if err := atomicfile.Write(path, m.Apply(text)); err != nil { // which replaces a link, and does not follow it
		return v, err
	}
	defer func() { err = errors.Join(err, atomicfile.Write(path, text)) }()
	if len(files) == 0 {
		return w.ifValid(ctx, unreached, nil)
	}

	results, failed, err := w.test(ctx, files)
	switch {
	case ctx.Err() != nil:
		return v, engine.ContextError(ctx)
	case errors.Is(err, tfrunner.ErrNotMocked):
		return verdict{fate: uncounted}, nil
	case failed == tfrunner.TestFailed:
		return verdict{fate: caught}, nil
	case failed == tfrunner.TestErrored && failsInAnAssert(results):
		return verdict{fate: caught}, nil
	case failed == tfrunner.TestErrored, errors.Is(err, tfrunner.ErrTestFailed):
		return w.ifValid(ctx, caught, nil)
	case err != nil:
		return w.ifValid(ctx, uncounted, err)
	}
	v = w.compare(results, m)
	v.fate = survived
	return v, nil
}

// test runs the files until one of their runs does not pass, and returns the status of that.
func (w *worker) test(ctx context.Context, files []string) (results []tfrunner.TestFile, failed tfrunner.TestStatus, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.onFailure.Store(new(func(status tfrunner.TestStatus) {
		failed = cmp.Or(failed, status)
		cancel()
	}))
	defer w.onFailure.Store(nil)
	results, err = w.runner.Test(ctx, files...)
	return results, failed, err
}

// failsInAnAssert reports whether some run got as far as its asserts, which only a valid module does.
func failsInAnAssert(results []tfrunner.TestFile) bool {
	return slices.ContainsFunc(results, func(f tfrunner.TestFile) bool {
		return slices.ContainsFunc(f.Runs, func(run tfrunner.TestRun) bool {
			return slices.ContainsFunc(run.Diagnostics, func(d tfrunner.Diagnostic) bool {
				return d.Severity == tfrunner.SeverityError && source.IsTestFile(filepath.Base(d.File), true)
			})
		})
	})
}

// ifValid returns the given fate and error if the mutant in the copy is valid.
func (w *worker) ifValid(ctx context.Context, f fate, otherwise error) (verdict, error) {
	faults, err := validate(ctx, w.engine, w.cfg.Suite)
	for fault := range faults {
		if !w.invalid[fault] {
			return verdict{fate: uncounted}, nil
		}
	}
	return verdict{fate: f}, cmp.Or(otherwise, err)
}

// compare returns how the plans in results differ from those of the module as it is. m may be nil.
func (s *subject) compare(results []tfrunner.TestFile, m *mutant.Mutant) (v verdict) {
	m = cmp.Or(m, &mutant.Mutant{})
	for _, result := range results {
		f := s.files[slices.IndexFunc(s.files, func(f testFile) bool { return f.name == result.Name })]
		v.compared = v.compared || f.planned[block{m.Module, m.Block}]
		for i, run := range result.Runs {
			if run.Plan != nil && f.plans[i] != nil {
				for _, c := range claimsOf(f.plans[i], run.Plan, m.Block) {
					c.subject = f.plans[i].Mask(c.subject)
					if f.plans[i].Mask(c.condition) != c.condition {
						c.condition = ""
					}
					v.claims = append(v.claims, runClaim{c, result.Name, run.Name})
				}
			}
		}
	}
	return v
}

// unsteady runs the suite once more on the module as it is, and returns what differs from one time to the next, as the
// values that a mock makes up do.
func (w *worker) unsteady(ctx context.Context) (map[[3]string]bool, error) {
	var files []string
	for _, f := range w.files {
		files = append(files, f.name)
	}
	results, err := w.runner.Test(ctx, files...)
	if errors.Is(err, tfrunner.ErrTestFailed) {
		return nil, errors.New("the suite passed once and then failed with no change, so its verdicts on mutants mean nothing")
	}
	unsteady := map[[3]string]bool{}
	for _, c := range w.compare(results, nil).claims {
		unsteady[c.key()] = true
	}
	return unsteady, err
}

// engineOf returns the settings for commands that only read the sandbox's copy.
func engineOf(ctx context.Context, runner *tfrunner.Runner) (engine.Terraform, error) {
	h, err := runner.Handover(ctx)
	binary := runner.Binary()
	return engine.Terraform{Binary: h.Binary, Version: binary.Version, Tofu: binary.OpenTofu, Dir: h.Dir, Env: h.Env, VarFile: h.VarFile}, err
}

func testDirectory(suite *tfrunner.Suite) string {
	return cmp.Or(suite.Directory, source.DefaultTestDir)
}

// validate returns the errors that the engine's validate command finds, each as its file and text.
func validate(ctx context.Context, tf engine.Terraform, suite *tfrunner.Suite) (map[string]bool, error) {
	exit, err := engine.Launch(ctx, engine.Process{
		Path: tf.Binary, Args: tf.WithVars("validate", "-json", "-test-directory="+testDirectory(suite)), Dir: tf.Dir, Env: tf.Env,
	})
	var report struct{ Diagnostics []engine.Diagnostic }
	if err = cmp.Or(err, engine.ContextError(ctx), json.Unmarshal(exit.Stdout, &report)); err != nil {
		return nil, fmt.Errorf("validate: %w", err)
	}
	faults := map[string]bool{}
	for _, d := range report.Diagnostics {
		if d.Severity == "error" {
			faults[d.Range.Filename+"\n"+d.Summary+"\n"+d.Detail] = true
		}
	}
	return faults, nil
}
