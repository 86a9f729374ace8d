package cover

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
)

// A catalog lists what is counted in a tree of modules.
type catalog struct {
	modules map[*source.Module]*Module
	items   map[itemKey]int // the index among its module's items
	sites   []*forecast.Site
}

type itemKey struct {
	block   *source.Block
	measure string
}

// newCatalog lists the items of config, whose root module is to be known as dir.
func newCatalog(config *forecast.Config, dir string) catalog {
	c := catalog{modules: map[*source.Module]*Module{}, items: map[itemKey]int{}}
	examples := map[*source.Module]bool{}
	for tree := range config.Tree.All() {
		if _, done := examples[tree.Module]; !done {
			examples[tree.Module] = isExample(tree)
		}
	}
	for _, site := range config.Sites {
		measures := measuresOf(site)
		if site.Remote || examples[site.Module.Module] || measures == nil {
			continue
		}
		c.sites = append(c.sites, site)
		m := c.modules[site.Module.Module]
		if m == nil {
			relative, _ := filepath.Rel(config.Tree.Dir, site.Module.Dir)
			m = newModule(site.Module.Module, filepath.Join(dir, relative))
			c.modules[site.Module.Module] = m
		}
		for _, measure := range measures {
			if _, listed := c.items[itemKey{site.Block, measure}]; !listed { // a module may be called twice
				c.items[itemKey{site.Block, measure}] = len(m.Items)
				file := filepath.Join(m.Dir, filepath.Base(site.DefRange.Filename))
				m.Items = append(m.Items, Item{Measure: measure, File: file, Line: site.DefRange.Start.Line, Name: nameOf(site)})
			}
		}
	}
	return c
}

func measuresOf(site *forecast.Site) []string {
	switch site.Type {
	case "resource", "data", "module":
		return []string{Planned, Applied, Checked}
	case "dynamic":
		return []string{Dynamic}
	case "validation":
		return []string{Validations}
	case "variable":
		if site.Attrs["default"] != nil && site.Literal("ephemeral") != "true" { // no plan holds an ephemeral value
			return []string{Variables}
		}
	}
	return nil
}

func nameOf(site *forecast.Site) string {
	return strings.Join(append([]string{site.Name}, site.Path...), ".")
}

func newModule(m *source.Module, dir string) *Module {
	files := map[string]string{}
	for _, f := range m.Files {
		files[filepath.Join(dir, f.Name)] = withoutSecrets(m, f)
	}
	return &Module{Dir: dir, Digest: digest(m), Files: files}
}

func digest(m *source.Module) string {
	sum := sha256.New()
	for _, f := range m.Files {
		fmt.Fprintf(sum, "%q %d %s", f.Name, len(f.Bytes), f.Bytes)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// withoutSecrets returns the text of f with the defaults of sensitive variables masked. Every line keeps its number.
func withoutSecrets(m *source.Module, f *source.File) string {
	secret := map[string]bool{}
	for _, block := range m.OfType("variable") {
		secret[block.Labels[0]] = block.Literal("sensitive") == "true" || block.Literal("ephemeral") == "true"
	}
	var text strings.Builder
	done := 0
	for _, block := range f.Blocks {
		if attr := block.Attrs["default"]; attr != nil && block.Type == "variable" && secret[block.Labels[0]] {
			at := attr.Expr.Range()
			text.Write(f.Bytes[done:at.Start.Byte])
			text.WriteString(redact.Mark + strings.Repeat("\n", bytes.Count(at.SliceBytes(f.Bytes), []byte("\n"))))
			done = at.End.Byte
		}
	}
	text.Write(f.Bytes[done:])
	return text.String()
}

// isExample reports whether a module only serves to show or test another. It must be within a directory with
// a name such as "examples", which either belongs to a module or is left by one of its local calls.
func isExample(tree *source.Tree) bool {
	for dir := tree.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !slices.Contains([]string{"examples", "example", "tests", "test"}, filepath.Base(dir)) {
			continue
		}
		if owner, err := source.Load(filepath.Dir(dir), true); err == nil && len(owner.Files) > 0 {
			return true
		}
		for _, call := range tree.OfType("module") {
			if path := call.Literal("source"); source.IsLocal(path) && !Within(dir, filepath.Join(tree.Dir, path)) {
				return true
			}
		}
	}
	return false
}

// Within reports whether path is dir, or below it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
