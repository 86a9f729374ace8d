package tfrepo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// Modules returns the directories that args name, and the modules and Terragrunt units that their patterns find.
func Modules(args ...string) ([]Dir, error) {
	all, err := expand(args)
	skipSharedSettings(all)
	return slices.DeleteFunc(all, func(d Dir) bool { return !d.isModule() }), err
}

func (d Dir) isModule() bool { return d.named || d.config || d.Unit }

// Roots is [Modules], but of those that a pattern finds it skips the ones that are not meant to be applied by themselves:
// a module that another calls, and a helper of a suite. It fails if that leaves none.
// It also returns Terragrunt stacks, for [Open] to generate.
func Roots(args ...string) ([]Dir, error) {
	all, err := expand(args)
	if err != nil {
		return nil, err
	}
	skipSharedSettings(all)
	all = slices.DeleteFunc(all, func(d Dir) bool { return !d.isModule() && !d.stack })
	skipChildren(all)
	if !slices.ContainsFunc(all, func(d Dir) bool { return d.Skip == "" }) {
		return nil, fmt.Errorf("no root module or Terragrunt unit in %s", strings.Join(args, ", "))
	}
	return all, nil
}

// Examples is [Roots] for what lies within a directory named "examples", which may be root or one below it.
func Examples(root string) ([]Dir, error) {
	all, err := Modules(filepath.Join(root, "..."))
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(d Dir) bool {
		below, _ := filepath.Rel(root, d.Path)
		return !slices.Contains(strings.Split(filepath.ToSlash(below), "/"), "examples") && filepath.Base(absolute(root)) != "examples"
	})
	skipChildren(all)
	if !slices.ContainsFunc(all, func(d Dir) bool { return d.Skip == "" }) {
		return nil, fmt.Errorf("no module lies within a directory named examples in %s", root)
	}
	return all, nil
}

// Suites returns the modules, units and stacks that args name, each of which may have test files of its own and in testDirectory.
// It also returns, as skipped, the directories with test files that no module takes for its own.
func Suites(testDirectory string, args ...string) ([]Dir, error) {
	all, err := expand(args)
	skipSharedSettings(all)
	var found []Dir
	taken := map[string]bool{}
	for _, d := range all {
		tests, _ := readDir(filepath.Join(d.Path, testDirectory))
		switch {
		case d.isModule() || d.stack || tests.tests && !tests.config:
			taken[fspath.Real(tests.Path)] = true
		case d.tests && !taken[fspath.Real(d.Path)]:
			d.Skip = "test files of no module; name their directory with " + setting.TestDirectory
		default:
			continue
		}
		found = append(found, d)
	}
	return found, err
}

// OtherTestFiles returns the test files below dir that are no part of its own suite, as paths from dir.
func OtherTestFiles(dir, testDirectory string) (names []string, err error) {
	own, err := source.TestFiles(dir, testDirectory, true)
	if err != nil {
		return nil, err
	}
	err = walk(dir, func(d Dir) {
		below, _ := filepath.Rel(dir, d.Path)
		files, _ := source.TestFiles(d.Path, ".", true) // the walk reports a directory that cannot be read
		for _, name := range files {
			if name = filepath.ToSlash(filepath.Join(below, name)); !slices.Contains(own, name) {
				names = append(names, name)
			}
		}
	})
	return names, err
}

// skipSharedSettings skips each terragrunt.hcl that is only there to be included, as in the older layout.
func skipSharedSettings(all []Dir) {
	aboveUnit := map[string]bool{}
	for _, d := range all {
		for dir := fspath.Real(d.Path); d.Unit && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			aboveUnit[filepath.Dir(dir)] = true
		}
	}
	for i, d := range all {
		if d.Unit && !d.config && !d.named && aboveUnit[fspath.Real(d.Path)] {
			all[i].Skip = "its terragrunt.hcl holds settings for the units below it"
		}
	}
}

// skipChildren skips the modules that another calls, and the helpers in a suite's directory.
func skipChildren(all []Dir) {
	reasons, parsed := map[string]string{}, map[string]*source.Module{}
	for _, d := range all {
		if len(all) == 1 || !d.config {
			continue
		}
		tree, err := source.LoadTree(d.Path, source.Options{Tofu: true, TestDir: source.DefaultTestDir, Parsed: parsed})
		if err != nil {
			continue // its own run reports that
		}
		for _, child := range tree.WithoutSuite().Calls {
			if child != nil {
				reasons[child.Dir] = "called by " + d.Path
			}
		}
		for _, child := range tree.Calls {
			if child != nil && fspath.Contains(filepath.Join(tree.Dir, source.DefaultTestDir), filepath.Dir(child.Dir)) {
				reasons[child.Dir] = "a helper of the suite in " + d.Path
			}
		}
	}
	for i, d := range all {
		if !d.named && !d.Unit {
			all[i].Skip = reasons[fspath.Real(d.Path)]
		}
	}
}
