package tfrunner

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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// LoadMocks reads mock files, in the form of Terraform's own .tfmock.hcl, for [Config.Mocks].
// A directory stands for the .tfmock.hcl files in it. Each file mocks the providers of the types that it names.
func LoadMocks(paths ...string) (mocks []Mock, err error) {
	for _, name := range paths {
		files, err := mockFiles(name)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			text, err := source.ReadFile(file)
			if err != nil {
				return nil, fmt.Errorf("read a mock file: %w", err)
			}
			m, err := ParseMock(file, text)
			if err != nil {
				return nil, err
			}
			mocks = append(mocks, m)
		}
	}
	return mocks, nil
}

func mockFiles(name string) (files []string, err error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return []string{name}, nil //nolint:nilerr // reading it says what is wrong
	}
	testcache.DependOn(name)
	entries, err := os.ReadDir(name)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".tfmock.hcl") {
			files = append(files, filepath.Join(name, entry.Name()))
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("no .tfmock.hcl file in %s", name)
	}
	return files, err
}

// withAutoMocks returns c with the mocks of the *.auto.tfmock.hcl files in Dir before its own, if it has any of its own.
func (c Config) withAutoMocks() (Config, error) {
	if !slices.ContainsFunc(c.Mocks, func(m Mock) bool { return !m.Real }) {
		return c, nil
	}
	if c.unit == nil {
		return c.withMocksIn(c.Dir)
	}
	c, err := c.withMocksIn(c.unit.Files())
	if err != nil || c.unit.Home() == c.unit.Dir {
		return c, err
	}
	return c.withMocksIn(c.unit.Home()) // the source's, which the unit's own override
}

func (c Config) withMocksIn(dir string) (Config, error) {
	entries, _ := os.ReadDir(dir) // reading the module says what is wrong
	read := func(name string) ([]byte, error) { return source.ReadFile(filepath.Join(dir, name)) }
	if c.FS != nil {
		entries, _ = fs.ReadDir(c.FS, path.Clean(dir))
		read = func(name string) ([]byte, error) { return fs.ReadFile(c.FS, path.Join(dir, name)) }
	}
	var auto []Mock
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasSuffix(name, ".auto.tfmock.hcl") || strings.HasPrefix(name, ".") { // as an editor's lock is
			continue
		}
		text, err := read(entry.Name())
		if err != nil {
			return c, fmt.Errorf("read a mock file: %w", err)
		}
		m, err := ParseMock(filepath.Join(dir, entry.Name()), text)
		if err != nil {
			return c, err
		}
		m.shared = c.Mocks[0].shared
		auto = append(auto, m)
	}
	c.Mocks = append(auto, c.Mocks...)
	return c, nil
}

// ParseMock is [LoadMocks] for the text of one file, such as an embedded one. The name is for messages.
func ParseMock(name string, text []byte) (Mock, error) {
	spec, diags := mockset.ParseFile(name, text)
	if diags.HasErrors() {
		return Mock{}, errors.Join(slices.Compact(diags.Errs())...)
	}
	m := Mock{Resources: map[string]Stub{}, DataSources: map[string]Stub{}, Ephemerals: map[string]Stub{}, RemoteStates: spec.RemoteStates}
	for t, stub := range spec.Stubs {
		m.byKind()[t.Kind][t.Name] = Stub{Values: stub.Values, KnownInPlan: stub.KnownInPlan && t.Kind == mock.Resource}
	}
	return m, nil
}
