package tfrepo

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/load"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
)

// A Dir is a directory that an argument names, or that a pattern finds something in.
type Dir struct {
	Path string
	Skip string // why there is nothing to run in it; "" if there is
	Unit bool   // it has a terragrunt.hcl

	// These are set by [Open].
	Needs []string // the paths of the units whose outputs it is given
	Err   error    // why it cannot run, if that is known already

	named                bool   // by an argument of its own
	config, tests, stack bool   // it holds configuration files, test files, a terragrunt.stack.hcl
	root                 string // the directory of the argument that found it

	tree    *Tree
	outline *terragrunt.Outline
	after   []string // the units that it depends on, even if it does not need them applied
	outside bool     // it also depends on one that does not run
}

var configFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

// expand returns the directories of the arguments in their order, parents first, and none twice.
func expand(args []string) ([]Dir, error) {
	var all []Dir
	index := map[string]int{}
	var root string
	add := func(d Dir) {
		d.root = root
		path := fspath.Real(d.Path)
		if i, seen := index[path]; seen {
			all[i].named = all[i].named || d.named
			return
		}
		index[path] = len(all)
		all = append(all, d)
	}
	for _, arg := range args {
		var pattern bool
		root, pattern = fspath.CutPattern(arg)
		if err := load.CheckDir(root); err != nil {
			return nil, err
		}
		if !pattern {
			d, err := readDir(root)
			if err != nil {
				return nil, err
			}
			d.named = true
			add(d)
		} else if err := walk(root, add); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// walk visits root and every directory below it, parents first.
func walk(root string, visit func(Dir)) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if base := entry.Name(); name != "." && (base[0] == '.' || base[0] == '_' || slices.Contains([]string{"testdata", "vendor", "node_modules"}, base)) {
			return fs.SkipDir
		}
		d, err := readDir(filepath.Join(root, name))
		visit(d)
		return err
	})
}

func readDir(path string) (Dir, error) {
	testcache.DependOn(path) // so that a new module is not hidden by a cached pass
	d := Dir{Path: path, Unit: terragrunt.IsUnit(path), stack: terragrunt.IsStack(path)}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		d.config = d.config || !entry.IsDir() && configFile.MatchString(entry.Name())
		d.tests = d.tests || !entry.IsDir() && source.IsTestFile(entry.Name(), true)
	}
	return d, err
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // with no working directory, what uses the path fails
	return path
}
