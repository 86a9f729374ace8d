package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// A Suite is a root module's test files.
//
// In a tree that has one, the root module has more blocks than its files do: a block of type [TestFileBlock] for each test
// file, and a module block for each run that names a module, under the key that init installs it by. So whatever walks
// the tree for providers, types, paths or remote modules finds those of the tests too.
type Suite struct {
	Dir   string      // the test directory, relative to the root module
	Files []*TestFile // by name

	plain *Module // the root module without those blocks, as a helper module may call it
}

// TestFileBlock is the type of the block that holds a whole test file.
const TestFileBlock = "test_file"

// A TestFile is one .tftest.hcl file or its like.
type TestFile struct {
	Name string // relative to the root module, with slashes
	*Block
	Runs []Run
}

// A Run is a run block.
type Run struct {
	Name string
	*Block
	Call string // the key in the root's Calls of the module that it runs; "" for the root module
}

// IsTestFile reports whether the engine takes a file of this name for a test file.
func IsTestFile(name string, tofu bool) bool {
	ext := path.Ext(name)
	kind := path.Ext(strings.TrimSuffix(name, ext))
	return (ext == ".hcl" || ext == ".json") && (kind == ".tftest" || kind == ".tofutest" && tofu) && !strings.HasPrefix(name, ".")
}

// DefaultTestDir is where a module has test files, beside those in its own directory, unless it is told otherwise.
const DefaultTestDir = "tests"

// TestFiles returns the sorted names of the test files in dir and in its test directory, relative to dir.
// With tofu set, a .tofutest file shadows its .tftest twin.
func TestFiles(dir, testDir string, tofu bool) ([]string, error) {
	var names []string
	for _, within := range slices.Compact([]string{".", path.Clean(filepath.ToSlash(testDir))}) {
		testcache.DependOn(filepath.Join(dir, within))
		entries, err := os.ReadDir(filepath.Join(dir, within))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("list test files: %w", err)
		}
		for _, entry := range entries {
			if !entry.IsDir() && IsTestFile(entry.Name(), tofu) {
				names = append(names, path.Join(within, entry.Name()))
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		ext := path.Ext(name)
		stem, shadowable := strings.CutSuffix(name, ".tftest"+ext)
		_, twin := slices.BinarySearch(names, stem+".tofutest"+ext)
		return shadowable && twin
	}), nil
}

func readSuite(dir, testDir string, tofu bool) (*Suite, error) {
	names, err := TestFiles(dir, testDir, tofu)
	if err != nil {
		return nil, err
	}
	suite := &Suite{Dir: testDir}
	for _, name := range names {
		f, err := readTestFile(dir, name)
		if err != nil {
			return nil, err
		}
		suite.Files = append(suite.Files, f)
	}
	return suite, nil
}

func readTestFile(dir, name string) (*TestFile, error) {
	data, err := ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, fmt.Errorf("read test file: %w", err)
	}
	f := &TestFile{Name: name, Block: &Block{Type: TestFileBlock}}
	parsed, diags := Parse(filepath.Join(dir, name), data)
	if !diags.HasErrors() {
		diags = f.decode(parsed.Body)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	prefix := "test." + strings.ReplaceAll(strings.TrimSuffix(name, ".tftest.hcl"), "/", ".") + "."
	for _, b := range f.OfType("run") {
		run := Run{Name: b.Labels[0], Block: b}
		if len(b.OfType("module")) > 0 {
			run.Call = prefix + run.Name
		}
		f.Runs = append(f.Runs, run)
	}
	return f, nil
}

// addSuite adds to the root of a tree its test files, and the modules that they run.
func (l *loader) addSuite(root *Tree, suite Suite) error {
	suite.plain = root.Module
	extended := *root.Module
	extended.Blocks = slices.Clone(extended.Blocks)
	root.Module, root.Suite = &extended, &suite
	for _, f := range suite.Files {
		extended.Blocks = append(extended.Blocks, f.Block)
		if l.tofu { // whose init installs these even if no module uses them
			extended.Blocks = append(extended.Blocks, f.OfType("provider")...)
		}
		for _, run := range f.Runs {
			if run.Call == "" {
				continue
			}
			call := *run.OfType("module")[0]
			call.Labels = []string{run.Call}
			extended.Blocks = append(extended.Blocks, &call)
			var err error
			if root.Calls[run.Call], err = l.loadCall(root, &call); err != nil {
				return err
			}
		}
	}
	extended.index()
	return nil
}

// Target returns the tree that a run of t's suite plans or applies, as a root. It is nil for a module that is not installed.
func (t *Tree) Target(run Run) *Tree {
	if run.Call == "" {
		return t.WithoutSuite()
	}
	return t.Calls[run.Call].under("")
}

// WithoutSuite returns the tree as it is without its test files and their modules.
func (t *Tree) WithoutSuite() *Tree {
	if t.Suite == nil {
		return t
	}
	plain := &Tree{Module: t.Suite.plain, Calls: map[string]*Tree{}}
	for _, call := range plain.OfType("module") {
		plain.Calls[call.Labels[0]] = t.Calls[call.Labels[0]]
	}
	return plain
}

// under returns a copy of t that has the given key.
func (t *Tree) under(key string) *Tree {
	if t == nil {
		return nil
	}
	moved := &Tree{Module: t.Module, Key: key, Calls: map[string]*Tree{}}
	for name, child := range t.Calls {
		moved.Calls[name] = child.under(strings.TrimPrefix(key+"."+name, "."))
	}
	return moved
}

// Applies reports whether the run applies, and does not merely plan.
func (r Run) Applies() bool {
	command := r.Attrs["command"]
	return command == nil || hcl.ExprAsKeyword(command.Expr) != "plan"
}
