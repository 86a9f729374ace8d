package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// MaxCalls limits the module calls in a tree, counted once for each route from the root.
const MaxCalls = 20_000

// A Tree is a module and the modules that it calls. Calls of one directory share a Module.
// Directories are absolute and free of symbolic links.
type Tree struct {
	*Module
	Key   string           // the names of the calls from the root, joined by dots; "" for the root
	Calls map[string]*Tree // by name; nil for a module that is not installed
	Suite *Suite           // of the root, if [Options] asked for it
}

// Options adjust [LoadTree].
type Options struct {
	Tofu    bool
	DataDir string // where init installed modules; the default is .terraform in the root module
	TestDir string // if set, the test files in it and in the root module are read too; see [Suite]

	// Reuse is a tree read earlier from the same files, or from those that these were copied from.
	// Its modules are not parsed again, and their ranges keep the earlier file names. Its suite is kept too.
	Reuse *Tree
	// Parsed, if not nil, holds the modules of earlier trees by directory, and gains those of this one.
	// The trees must agree on Tofu, and be loaded one at a time.
	Parsed map[string]*Module
}

// LoadTree reads the module in dir and those that it calls: local ones by their
// source, and the others from where init installed them, if it has.
func LoadTree(dir string, o Options) (*Tree, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("read module: %w", err)
	}
	l := loader{tofu: o.Tofu, modules: o.Parsed, open: map[string]bool{}}
	if l.modules == nil {
		l.modules = map[string]*Module{}
	}
	if l.installed, err = installedDirs(root, cmp.Or(o.DataDir, ".terraform")); err != nil {
		return nil, err
	}
	var suite *Suite
	if o.Reuse != nil {
		l.reuse(o.Reuse, root)
		suite = o.Reuse.Suite
	}
	tree, err := l.load(root, "")
	if err == nil && suite == nil && o.TestDir != "" {
		suite, err = readSuite(root, o.TestDir, o.Tofu)
	}
	if err == nil && suite != nil {
		err = l.addSuite(tree, *suite)
	}
	if err != nil {
		return nil, err
	}
	return tree, nil
}

// Prefix returns what the addresses of the module's blocks start with, such as "module.a.module.b.", or "" for the root.
func (t *Tree) Prefix() string {
	if t.Key == "" {
		return ""
	}
	return "module." + strings.ReplaceAll(t.Key, ".", ".module.") + "."
}

// IsLocal reports whether a module's source is a path relative to its caller.
func IsLocal(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/")
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// All yields t and every loaded tree below it, parents first and calls by name.
func (t *Tree) All() iter.Seq[*Tree] {
	return func(yield func(*Tree) bool) { t.walk(yield) }
}

func (t *Tree) walk(yield func(*Tree) bool) bool {
	if !yield(t) {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(t.Calls)) {
		if child := t.Calls[name]; child != nil && !child.walk(yield) {
			return false
		}
	}
	return true
}

// Modules yields each distinct module of the tree once, the root first.
func (t *Tree) Modules() iter.Seq[*Module] {
	return func(yield func(*Module) bool) {
		seen := map[*Module]bool{}
		for call := range t.All() {
			if !seen[call.Module] && !yield(call.Module) {
				return
			}
			seen[call.Module] = true
		}
	}
}

type loader struct {
	tofu      bool
	installed map[string]string  // directories by key
	modules   map[string]*Module // by directory
	open      map[string]bool    // the directories between the root and the current module
	calls     int
}

func (l *loader) reuse(earlier *Tree, root string) {
	for m := range earlier.Modules() {
		if m == earlier.Module && earlier.Suite != nil {
			m = earlier.Suite.plain
		}
		if rel, err := filepath.Rel(earlier.Dir, m.Dir); err == nil {
			moved := *m
			moved.Dir = filepath.Join(root, rel)
			l.modules[moved.Dir] = &moved
		}
	}
}

func (l *loader) load(dir, key string) (*Tree, error) {
	if l.modules[dir] == nil {
		m, err := Load(dir, l.tofu)
		if err != nil {
			return nil, err
		}
		l.modules[dir] = m
	}
	l.open[dir] = true
	defer delete(l.open, dir)

	tree := &Tree{Module: l.modules[dir], Key: key, Calls: map[string]*Tree{}}
	for _, call := range tree.OfType("module") {
		child, err := l.loadCall(tree, call)
		if err != nil {
			return nil, err
		}
		tree.Calls[call.Labels[0]] = child
	}
	return tree, nil
}

func (l *loader) loadCall(parent *Tree, call *Block) (*Tree, error) {
	if l.calls++; l.calls > MaxCalls {
		return nil, problem(call.DefRange, "Too many module calls", "The limit is %d.", MaxCalls)
	}
	key := strings.TrimPrefix(parent.Key+"."+call.Labels[0], ".")
	source := call.Literal("source")
	dir := l.installed[key]
	if IsLocal(source) {
		dir = filepath.Join(parent.Dir, strings.ReplaceAll(source, `\`, "/"))
	} else if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, problem(call.DefRange, "Unreadable module directory", "Cannot read %q: %v.", source, err)
	}
	if l.open[dir] {
		return nil, problem(call.DefRange, "Module calls itself", "The source %q leads back to this module.", source)
	}
	return l.load(dir, key)
}

// installedDirs returns the directories of the installed modules by key.
func installedDirs(root, dataDir string) (map[string]string, error) {
	installed, err := ReadManifest(filepath.Join(fspath.From(root, dataDir), "modules"))
	dirs := map[string]string{}
	for _, m := range installed {
		dirs[m.Key] = fspath.From(root, m.Dir)
	}
	return dirs, err
}

// Completed returns t with the modules that it lacks taken from installed, which is the same configuration after init.
func (t *Tree) Completed(installed *Tree) *Tree {
	if t == nil {
		return installed
	} else if installed == nil {
		return t
	}
	whole := *t
	whole.Calls = map[string]*Tree{}
	for name, child := range t.Calls {
		whole.Calls[name] = child.Completed(installed.Calls[name])
	}
	return &whole
}
