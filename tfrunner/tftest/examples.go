package tftest

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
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
	examples, err := findExamples(cfg.Dir)
	if err != nil {
		t.Fatal(err)
	} else if len(examples) == 0 {
		t.Fatalf("no module lies within a directory named examples in %s", cfg.Dir)
	}
	cfg, unused := tfrunner.Share(cfg)
	var finished atomic.Int64
	t.Cleanup(func() {
		// An example that failed, or that -run left out, may be the one that uses the rest.
		if err := unused(); err != nil && int(finished.Load()) == len(examples) {
			t.Error(err)
		}
	})
	for _, example := range examples {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			own := cfg
			own.Dir, own.Name = filepath.Join(cfg.Dir, example), ""
			run(New(t, own))
			finished.Add(1)
		})
	}
}

var configFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

// findExamples returns the examples under root, as slash-separated paths from it.
func findExamples(root string) ([]string, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	var found []string
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch dir := path.Dir(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir():
			testcache.DependOn(filepath.Join(root, name)) // so that a new example is not hidden by a cached pass
		case configFile.MatchString(entry.Name()) && strings.Contains("/"+filepath.Base(root)+"/"+dir+"/", "/examples/"):
			found = append(found, dir)
		}
		return nil
	})
	slices.Sort(found)
	found = slices.Compact(found)

	called := map[string]bool{}
	for _, dir := range found {
		module, err := source.Load(filepath.Join(root, dir), true)
		if err != nil {
			continue // its subtest reports that
		}
		for _, call := range module.OfType("module") {
			if from := call.Literal("source"); source.IsLocal(from) {
				called[path.Join(dir, from)] = true
			}
		}
	}
	return slices.DeleteFunc(found, func(dir string) bool { return called[dir] }), err
}
