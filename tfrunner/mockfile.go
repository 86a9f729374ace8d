package tfrunner

import (
	"errors"
	"fmt"
	"os"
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
	for _, path := range paths {
		files, err := mockFiles(path)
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

func mockFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // reading it says what is wrong
	}
	testcache.DependOn(path)
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".tfmock.hcl") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("no .tfmock.hcl file in %s", path)
	}
	return files, err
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
