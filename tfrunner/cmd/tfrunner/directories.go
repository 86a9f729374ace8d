package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
)

// A directory is one that an argument names, or that a pattern such as ./... finds something in.
type directory struct {
	path  string
	named bool // by an argument of its own

	config, unit, tests bool // it holds configuration files, a terragrunt.hcl, test files
}

var configFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

// findDirectories expands the arguments in their order, and lists no directory twice.
// A pattern passes over the names that Go's does, and node_modules.
func findDirectories(args []string) ([]directory, error) {
	var all []directory
	index := map[string]int{}
	add := func(d directory) {
		if i, seen := index[realPath(d.path)]; seen {
			all[i].named = all[i].named || d.named
			return
		}
		index[realPath(d.path)] = len(all)
		all = append(all, d)
	}
	for _, arg := range args {
		root, pattern := cutPattern(arg)
		if err := checkDirectory(root); err != nil {
			return nil, err
		}
		if !pattern {
			d, err := readDirectory(root)
			if err != nil {
				return nil, err
			}
			d.named = true
			add(d)
		} else if err := walkDirectories(root, add); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// cutPattern returns the directory of an argument, and whether the argument also means those below it.
func cutPattern(arg string) (dir string, pattern bool) {
	if filepath.Base(arg) == "..." {
		return filepath.Dir(filepath.Clean(arg)), true
	}
	return filepath.Clean(arg), false
}

func checkDirectory(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case err != nil && strings.Contains(dir, "="):
		return unexpectedArgument(dir)
	case err != nil && strings.Contains(filepath.ToSlash(dir), ":/"):
		return fmt.Errorf("%s is not a local directory; to test a remote module, call it from a small root module", dir)
	case err != nil:
		return fmt.Errorf("find the module's directory: %w", err)
	case !info.IsDir() && source.IsTestFile(info.Name(), true):
		return fmt.Errorf(`%s is a test file; name its module's directory, and pick the file with "test -filter"`, dir)
	case !info.IsDir():
		return fmt.Errorf("%s is a file; name the module's directory", dir)
	}
	return nil
}

// walkDirectories visits root and every directory below it, parents first.
func walkDirectories(root string, visit func(directory)) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if base := entry.Name(); name != "." && (base[0] == '.' || base[0] == '_' || slices.Contains([]string{"testdata", "vendor", "node_modules"}, base)) {
			return fs.SkipDir
		}
		d, err := readDirectory(filepath.Join(root, name))
		visit(d)
		return err
	})
}

func readDirectory(path string) (directory, error) {
	d := directory{path: path, unit: terragrunt.IsUnit(path)}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		d.config = d.config || !entry.IsDir() && configFile.MatchString(entry.Name())
		d.tests = d.tests || !entry.IsDir() && source.IsTestFile(entry.Name(), true)
	}
	return d, err
}

// realPath returns the one path that all the names of a directory share.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	return absolute
}

const sharedSettings = "its terragrunt.hcl holds settings for the units below it"

// isParentOfUnits reports whether d has a terragrunt.hcl that is only there to be included, as in the older layout.
func (d directory) isParentOfUnits(all []directory) bool {
	return d.unit && !d.config && !d.named && slices.ContainsFunc(all, func(other directory) bool {
		below, err := filepath.Rel(d.path, other.path)
		return other.unit && err == nil && below != "." && filepath.IsLocal(below)
	})
}
