package cover

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/literals"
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
	examples, secrets := map[*source.Module]bool{}, literals.Find(config.Tree, nil)
	for tree := range config.Tree.All() {
		if _, done := examples[tree.Module]; !done {
			examples[tree.Module] = IsExample(tree)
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
			m = &Module{Dir: filepath.Join(dir, relative), Digest: digest(site.Module.Module)}
			m.Files = texts(site.Module.Module, m.Dir, secrets)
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

// texts returns the files of m, which is to be known as dir, without their secrets.
func texts(m *source.Module, dir string, secrets literals.Secrets) map[string]string {
	files := map[string]string{}
	for _, f := range m.Files {
		files[filepath.Join(dir, f.Name)] = secrets.Mask(f, 0, len(f.Bytes))
	}
	return files
}

func digest(m *source.Module) string {
	sum := sha256.New()
	for _, f := range m.Files {
		fmt.Fprintf(sum, "%q %d %s", f.Name, len(f.Bytes), f.Bytes)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// IsExample reports whether a module only serves to show or test another. It must be within a directory with
// a name such as "examples", which either belongs to a module or is left by one of its local calls.
func IsExample(tree *source.Tree) bool {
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
