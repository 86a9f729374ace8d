package tftest

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// ApplyUnits applies the Terragrunt units and stacks at and below cfg.Dir, each in a sandbox, and runs the checks on each plan.
// A unit is applied after its dependencies, gets their outputs, and is destroyed before them.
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

	applied := map[string]*Sandbox{}
	var apply func(tfrepo.Dir)
	apply = func(d tfrepo.Dir) {
		t.Helper()
		name, _ := filepath.Rel(cfg.Dir, d.Path)
		if name = filepath.ToSlash(name); d.Skip == "" && d.Err != nil {
			t.Fatalf("%s: %v", name, d.Err)
		} else if d.Skip != "" || !d.Unit || applied[name] != nil {
			return
		}
		for _, path := range d.Needs {
			apply(tree.Dirs[slices.IndexFunc(tree.Dirs, func(other tfrepo.Dir) bool { return other.Path == path })])
		}
		t.Logf("unit %s", name)
		own := d.Config(cfg)
		own.Name = ""
		applied[name] = New(t, own) // which needs every earlier sandbox of the test
		applied[name].Apply(checks...)
	}
	for _, d := range tree.Dirs {
		apply(d)
	}
	if len(applied) == 0 {
		t.Fatalf("no Terragrunt unit in %s", cfg.Dir)
	} else if err := unused(); err != nil {
		t.Error(err)
	}
	return applied
}
