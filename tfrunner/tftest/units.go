package tftest

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// ApplyUnits applies the Terragrunt units and stacks at and below cfg.Dir, each in a sandbox, and runs the checks on each plan.
// A unit is applied after its dependencies, gets their outputs, and is destroyed before them.
// Other units are applied side by side, and the checks run on one plan at a time.
//
// The rest of cfg goes to every sandbox, as [tfrunner.Share] has it. The sandboxes are returned by their
// slash-separated paths from cfg.Dir. Finding no unit fails the test.
func ApplyUnits(t testing.TB, cfg tfrunner.Config, checks ...tfplan.Check) map[string]*Sandbox {
	t.Helper()
	dirs, err := tfrepo.Roots(filepath.Join(cfg.Dir, "..."))
	if err != nil {
		t.Fatal(err)
	}
	tree, err := tfrepo.Open(t.Context(), cfg, dirs, false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tree.Close() }) // it is in the system's temporary directory
	cfg, unused := tfrunner.Share(cfg)

	var checking sync.Mutex
	check := func(plan *tfplan.Plan) error {
		checking.Lock()
		defer checking.Unlock()
		return plan.Check(checks...)
	}
	applied, runners := map[string]*Sandbox{}, map[string]*tfrunner.Runner{}
	for _, round := range inRounds(tree.Dirs) {
		var deploys []func() error
		for _, d := range round {
			name, _ := filepath.Rel(cfg.Dir, d.Path)
			name = filepath.ToSlash(name)
			own := d.Config(cfg)
			own.Name = ""
			for _, path := range d.Needs {
				own.Needs = append(slices.Clip(own.Needs), runners[path])
			}
			s, err := &Sandbox{t: t}, d.Err
			if err == nil {
				s.binding, err = start(t, own, slices.Collect(maps.Values(runners))...)
			}
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			applied[name], runners[d.Path] = s, s.runner
			deploys = append(deploys, func() error {
				if _, err := s.runner.Deploy(s.ctx, check); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				t.Logf("applied %s", name)
				return nil
			})
		}
		var group errgroup.Group
		group.SetLimit(2 * runtime.GOMAXPROCS(0)) // they often wait
		for _, deploy := range deploys {
			group.Go(deploy)
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	if len(applied) == 0 {
		t.Fatalf("no Terragrunt unit in %s", cfg.Dir)
	} else if err := unused(); err != nil {
		t.Error(err)
	}
	return applied
}

// inRounds returns the units that run, each in the first round after those that it needs.
func inRounds(dirs []tfrepo.Dir) (rounds [][]tfrepo.Dir) {
	waiting := slices.DeleteFunc(slices.Clone(dirs), func(d tfrepo.Dir) bool { return d.Skip != "" || !d.Unit && d.Err == nil })
	for done := map[string]bool{}; len(waiting) > 0; { // Open has broken any cycle
		round := slices.DeleteFunc(slices.Clone(waiting), func(d tfrepo.Dir) bool {
			return slices.ContainsFunc(d.Needs, func(path string) bool { return !done[path] })
		})
		for _, d := range round {
			done[d.Path] = true
		}
		rounds, waiting = append(rounds, round), slices.DeleteFunc(waiting, func(d tfrepo.Dir) bool { return done[d.Path] })
	}
	return rounds
}
