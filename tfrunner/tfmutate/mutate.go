package tfmutate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate/internal/mutant"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// Options adjust [Run]. The zero value is fit for use.
type Options struct {
	// Files picks the test files to run, from those of the sandbox that it is given. The default is all.
	Files func(*tfrunner.Runner) []string
	// Changes, if set, limits the mutants to the lines that have changed.
	Changes *tfrepo.Changes
	// OnProgress is called after each mutant, one call at a time.
	OnProgress func(done, all int)
}

// Run tries the mutants of the module that cfg names, and of the local modules that it or its suite calls. Examples and
// test helpers are not changed. Config.Suite may be nil, and its Parallel is the number of mutants that run at once.
// Config.Coverage is told what the suite exercises of the module as it is, and where the survivors are.
//
// Survivors are no error. If the suite does not pass as it is, the error is [tfrunner.ErrTestFailed].
// Beside any error the result has no score, but may have Tests.
func Run(ctx context.Context, cfg tfrunner.Config, o Options) (_ *Result, err error) {
	suite := *cmp.Or(cfg.Suite, &tfrunner.Suite{})
	suite.Parallel, suite.MockedOnly, suite.Plans = cmp.Or(suite.Parallel, runtime.GOMAXPROCS(0)), true, true
	cfg.Suite, cfg.Keep = &suite, false

	result := &Result{}
	s, err := study(ctx, cfg, o, result)
	if err != nil || len(s.mutants) == 0 {
		return result, err
	}
	workers := make([]*worker, min(suite.Parallel, len(s.mutants)))
	for i := range workers {
		workers[i] = &worker{subject: s, cfg: cfg}
		defer func() { err = errors.Join(err, workers[i].runner.Close()) }()
	}
	verdicts, err := judgeAll(ctx, workers, s.mutants, o.OnProgress)
	if err != nil {
		return result, err
	}
	unsteady, err := workers[0].unsteady(ctx)
	if err != nil {
		return result, err
	}
	for i, v := range verdicts {
		m := s.mutants[i]
		for _, c := range v.claims {
			if unsteady[c.key()] && strings.HasPrefix(c.subject, m.Block) && strings.HasSuffix(c.subject, "."+m.Argument) {
				v.varying = c.subject
			}
		}
		v.claims = slices.DeleteFunc(v.claims, func(c runClaim) bool { return unsteady[c.key()] })
		switch {
		case v.fate == caught:
			result.Caught++
		case v.fate == uncounted, v.fate == survived && m.Constant && len(v.claims) == 0 && v.varying == "" && v.compared:
			result.Uncounted++
		default:
			found := s.survivor(m, v)
			result.Survivors = append(result.Survivors, found)
			cover.AddSurvivor(cover.In(cfg.Coverage), cover.Survivor{File: found.File, Line: found.Line, Change: found.Change})
		}
	}
	return result, nil
}

func judgeAll(ctx context.Context, workers []*worker, mutants []*mutant.Mutant, tell func(done, all int)) ([]verdict, error) {
	verdicts, todo := make([]verdict, len(mutants)), make(chan int, len(mutants))
	for i := range mutants {
		todo <- i
	}
	close(todo)
	var counting sync.Mutex
	done := 0
	group, ctx := errgroup.WithContext(ctx)
	for _, w := range workers {
		group.Go(func() (err error) {
			if err := w.open(ctx); err != nil {
				return err
			}
			for i := range todo {
				if verdicts[i], err = w.judge(ctx, mutants[i]); err != nil {
					return fmt.Errorf("try the mutant %q: %w", mutants[i].Change, err)
				}
				counting.Lock()
				if done++; tell != nil {
					tell(done, len(mutants))
				}
				counting.Unlock()
			}
			return nil
		})
	}
	return verdicts, group.Wait()
}

func (s *subject) survivor(m *mutant.Mutant, v verdict) Survivor {
	found := Survivor{File: filepath.Join(s.home, s.relative(m)), Line: s.lines[m], Change: m.Change, Diff: m.Diff(s.secrets)}

	switch i := slices.IndexFunc(v.claims, func(c runClaim) bool { return c.condition != "" }); {
	case i >= 0:
		found.Condition, found.TestFile, found.Run = v.claims[i].condition, v.claims[i].file, v.claims[i].run
	case m.Reach == mutant.Failing:
		found.Reason = "No run expects this to fail. Give it a bad input, with expect_failures."
	case v.fate == unreached && m.Reach == mutant.Planning:
		found.Reason = "No run plans this block."
	case v.fate == unreached:
		found.Reason = "No run plans this module."
	case len(v.claims) > 0:
		found.Reason = fmt.Sprintf("It changes %s in run %q, where that is unknown, secret, long or in a child module.", v.claims[0].subject, v.claims[0].run)
	case v.varying != "":
		found.Reason = fmt.Sprintf("It may change %s, which differs from run to run, as an id does. Assert that this equals the value that it comes from.", v.varying)
	case strings.HasPrefix(m.Block, "data."): // a suite's plans leave out the data sources that they have read
		found.Reason = fmt.Sprintf("It changes no resource or output, as a mock's answer ignores it. Assert on the arguments of %s itself.", m.Block)
	default:
		found.Reason = "It changes no resource or output in any run. Add a run with inputs for which it would, or assert on the data source that takes it."
	}
	return found
}
