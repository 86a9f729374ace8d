package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// Mocks reads mock files. A directory stands for the .tfmock.hcl files in it.
func Mocks(paths ...string) (specs []mockset.Spec, _ error) {
	for _, name := range paths {
		dir, files := "", []string{name}
		if entries, err := os.ReadDir(name); err == nil {
			testcache.DependOn(name)
			if dir, files = name, mockFiles(entries, ".tfmock.hcl"); files == nil {
				return nil, fmt.Errorf("no .tfmock.hcl file in %s", name)
			}
		}
		more, err := readMocks(source.ReadFile, dir, files)
		if err != nil {
			return nil, err
		}
		specs = append(specs, more...)
	}
	return specs, nil
}

// WithAutoMocks returns the given mocks after those in the module's *.auto.tfmock.hcl files, if anything is mocked at all.
func (m Module) WithAutoMocks(given []mockset.Spec) (specs []mockset.Spec, _ error) {
	if !slices.ContainsFunc(given, func(s mockset.Spec) bool { return !s.Real }) {
		return given, nil
	}
	dirs, list, read := []string{m.Dir}, os.ReadDir, source.ReadFile
	switch {
	case m.FS != nil:
		list = func(dir string) ([]fs.DirEntry, error) { return fs.ReadDir(m.FS, path.Clean(dir)) }
		read = func(name string) ([]byte, error) { return fs.ReadFile(m.FS, filepath.ToSlash(name)) }
	case m.Unit != nil && m.Unit.Home() != m.Unit.Dir:
		dirs = []string{m.Unit.Home(), m.Unit.Files()} // the unit's own override its source's
	case m.Unit != nil:
		dirs = []string{m.Unit.Files()}
	}
	for _, dir := range dirs {
		entries, _ := list(dir) // reading the module says what is wrong
		auto, err := readMocks(read, dir, mockFiles(entries, ".auto.tfmock.hcl"))
		if err != nil {
			return nil, err
		}
		specs = append(specs, auto...)
	}
	for i := range specs {
		specs[i].Shared = given[0].Shared
	}
	return append(specs, given...), nil
}

func mockFiles(entries []fs.DirEntry, suffix string) (names []string) {
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) && !strings.HasPrefix(entry.Name(), ".") { // as an editor's lock is
			names = append(names, entry.Name())
		}
	}
	return names
}

func readMocks(read func(string) ([]byte, error), dir string, names []string) (specs []mockset.Spec, _ error) {
	for _, name := range names {
		name = filepath.Join(dir, name)
		text, err := read(name)
		if err != nil {
			return nil, fmt.Errorf("read a mock file: %w", err)
		}
		spec, err := ParseMock(name, text)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// ParseMock parses the text of one mock file. The name is for messages.
func ParseMock(name string, text []byte) (mockset.Spec, error) {
	spec, diags := mockset.ParseFile(name, text)
	return spec, errors.Join(slices.Compact(diags.Errs())...)
}
