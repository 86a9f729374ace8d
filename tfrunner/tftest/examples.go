package tftest

import (
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// PlanExamples plans each example module as a parallel subtest, and runs the checks on each plan.
//
// It searches cfg.Dir, which may be a repository or its examples directory, and gives the rest
// of cfg to every sandbox, as [tfrunner.Share] does. An example is a module within a directory named
// "examples" that is not called by another example. Finding none fails the test.
func PlanExamples(t *testing.T, cfg tfrunner.Config, checks ...tfplan.Check) {
	t.Helper()
	eachExample(t, cfg, func(s *Sandbox) { s.Plan(checks...) })
}

// ApplyExamples is [PlanExamples], but also applies each plan.
func ApplyExamples(t *testing.T, cfg tfrunner.Config, checks ...tfplan.Check) {
	t.Helper()
	eachExample(t, cfg, func(s *Sandbox) { s.Apply(checks...) })
}

func eachExample(t *testing.T, cfg tfrunner.Config, run func(*Sandbox)) {
	t.Helper()
	if cfg.FS != nil || cfg.Dir == "" {
		t.Fatal("examples are found on disk: set Config.Dir, and not FS")
	}
	examples, err := tfrepo.Examples(cfg.Dir)
	if err != nil {
		t.Fatal(err)
	}
	examples = slices.DeleteFunc(examples, func(d tfrepo.Dir) bool { return d.Skip != "" })
	cfg, unused := tfrunner.Share(cfg)
	var finished atomic.Int64
	t.Cleanup(func() {
		// An example that failed, or that -run left out, may be the one that uses the rest.
		if err := unused(); err != nil && int(finished.Load()) == len(examples) {
			t.Error(err)
		}
	})
	for _, example := range examples {
		name, _ := filepath.Rel(cfg.Dir, example.Path)
		t.Run(filepath.ToSlash(name), func(t *testing.T) {
			t.Parallel()
			own := cfg
			own.Dir, own.Name = example.Path, ""
			run(New(t, own))
			finished.Add(1)
		})
	}
}
