package tfupgrade

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// doubtNested lists the changed modules that the old release publishes under modules/, and does not call itself.
func (c *check) doubtNested(old *source.Tree) {
	called := map[string]bool{}
	for m := range old.Modules() {
		called[m.Dir] = true
	}
	dirs, _ := tfrepo.Modules(filepath.Join(old.Dir, "modules", "...")) // which fails if there is no such directory
	for _, d := range dirs {
		below, _ := filepath.Rel(old.Dir, d.Path)
		if name := filepath.ToSlash(below); !called[d.Path] && !d.Unit && !unreleased.MatchString(name) && c.mayBreak(d.Path, filepath.Join(c.module, below)) {
			c.found.add(declared(doubt, kindUntested, name, "has changed, and the module does not call it", "Check it too, as ./... does."))
		}
	}
}

// mayBreak reports whether the text of two releases of a module leaves a break possible.
func (c *check) mayBreak(oldDir, nextDir string) bool {
	oldTree, err := c.read(oldDir)
	nextTree, unread := c.read(nextDir)
	if err != nil || unread != nil {
		return err == nil // one that could not be read had no callers
	}
	old, next, found := newRelease(oldTree), newRelease(nextTree), findings{}
	c.compareTexts(old, next, found)
	return len(compare(old, next).goals) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(found)), func(e *entry) bool { return e.severity == breaking })
}
