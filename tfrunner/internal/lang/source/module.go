// Package source reads a module's configuration files into blocks, as Terraform selects and merges them.
// It judges only syntax and what merging needs; all else is for Terraform to reject.
// What it returns is never modified afterward, and may be shared between goroutines.
package source

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// A Module is the configuration in one directory.
type Module struct {
	Dir    string
	Files  []*File  // by name
	Blocks []*Block // with override files merged in
	Locals hcl.Attributes

	HasTofuFiles bool // whether or not they were read

	named map[[2]string]*Block // by the kind and name of a [Ref]
}

// A File is one configuration file.
type File struct {
	Name     string // within the module's directory
	Bytes    []byte
	Override bool
	Blocks   []*Block // as written
}

// IsJSON reports whether the file is in JSON syntax.
func (f *File) IsJSON() bool { return IsJSON(f.Name) }

// OfType returns the module's top-level blocks of one type.
func (m *Module) OfType(typ string) []*Block { return ofType(m.Blocks, typ) }

// Load reads the module in dir. With tofu set it also reads .tofu files, which shadow their .tf twins.
// A fault in the files is returned as [hcl.Diagnostics]. A directory with no configuration gives an empty module.
func Load(dir string, tofu bool) (*Module, error) {
	files, hasTofu, err := list(dir, tofu)
	if err != nil {
		return nil, fmt.Errorf("read module: %w", err)
	}

	faults := make([]hcl.Diagnostics, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		group.Go(func() (err error) {
			path := filepath.Join(dir, f.Name)
			if f.Bytes, err = ReadFile(path); err == nil {
				faults[i] = f.parse(path)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("read module: %w", err)
	}
	if diags := slices.Concat(faults...); diags.HasErrors() {
		return nil, diags
	}

	blocks, diags := merge(files)
	if diags.HasErrors() {
		return nil, diags
	}
	m := &Module{Dir: dir, Files: files, Blocks: blocks, HasTofuFiles: hasTofu}
	m.index()
	return m, nil
}

func (f *File) parse(path string) hcl.Diagnostics {
	parsed, diags := Parse(path, f.Bytes)
	if diags.HasErrors() {
		return diags
	}
	var top Block
	diags = top.decode(parsed.Body)
	f.Blocks = top.Blocks
	return diags
}

// list selects the configuration files in dir, in the order that they are merged.
func list(dir string, tofu bool) (files []*File, hasTofu bool, _ error) {
	testcache.DependOn(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, false, err
	}
	present := make(map[string]bool, len(entries))
	for _, entry := range entries {
		present[entry.Name()] = !entry.IsDir()
	}

	for _, entry := range entries {
		name := entry.Name()
		bare := strings.TrimSuffix(name, ".json")
		ext, json := filepath.Ext(bare), name[len(bare):]
		stem := strings.TrimSuffix(bare, ext)

		hasTofu = hasTofu || ext == ".tofu" && stem != ""
		shadowed := tofu && present[stem+".tofu"+json]
		isConfig := ext == ".tf" && !shadowed || ext == ".tofu" && tofu
		if isConfig && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			files = append(files, &File{Name: name, Override: stem == "override" || strings.HasSuffix(stem, "_override")})
		}
	}
	return files, hasTofu, nil
}
