package terragrunt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// IsTemplate reports whether the unit or stack in dir uses values that nothing gives it, as in a catalog for stacks.
func (v *View) IsTemplate(dir string) bool {
	unit, _ := readTraits(v.Path(filepath.Join(dir, unitFile)))
	stack, _ := readTraits(v.Path(filepath.Join(dir, stackFile)))
	return (unit.NeedsValues || stack.NeedsValues) && !strings.Contains(dir, stackDir) && !exists(v.Path(filepath.Join(dir, valuesFile)))
}

// Generate generates the stack in dir, and those within it, and returns the directories that their units would have in the checkout.
func (v *View) Generate(ctx context.Context, dir string, o Options) (units []string, err error) {
	if err := errors.Join(v.openTemplates(), v.detach(dir)); err != nil {
		return nil, fmt.Errorf("copy the stack: %w", err)
	}
	t, err := newTool(v, o)
	if err != nil {
		return nil, err
	}
	defer t.close()
	if _, _, err := t.run(ctx, dir, "stack", "generate", "--no-filters-file"); err != nil {
		return nil, err
	}
	v.Stacks = append(v.Stacks, dir)
	err = filepath.WalkDir(v.Path(dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if entry.Name() == configFile(filepath.Dir(path)) {
			units = append(units, v.original(filepath.Dir(path)))
		}
		_, err = v.copyOwnFile(path, v.original(path)) // those from a remote catalog are not yet rewritten
		return err
	})
	v.Units = append(v.Units, units...)
	return units, err
}

// openTemplates opens each unit, since a stack may copy any. It opens them throughout, since Terragrunt
// cannot copy a link to a directory from a source that has a double slash.
func (v *View) openTemplates() error {
	for ; v.whole < len(v.Units); v.whole++ {
		unit := v.Units[v.whole]
		err := fs.WalkDir(os.DirFS(unit), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || v.IsGenerated(unit) {
				return nil //nolint:nilerr // Terragrunt says so if it needs that
			} else if isCache(entry.Name()) || entry.Name() == stackDir {
				return fs.SkipDir
			}
			return v.open(filepath.Join(unit, name))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// detach gives the view its own copy of all that is in dir, since a stack may write anywhere in it. It leaves out earlier generations.
func (v *View) detach(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(dir, name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == stackDir || entry.Name() == cacheDir):
			if err := os.RemoveAll(v.Path(path)); err != nil {
				return err
			}
			return fs.SkipDir
		case entry.IsDir() && isCache(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return v.open(path)
		case entry.Type().IsRegular() && !isOwnFile(entry.Name()):
			if err := os.Remove(v.Path(path)); err != nil {
				return err
			}
			return replica.CopyFile(path, v.Path(path))
		}
		return nil
	})
}

// An Outline is what Terragrunt can tell of a unit before any other is applied. Its paths are absolute, and the checkout's.
type Outline struct {
	Needs    []string // the units and stacks that it depends on
	Sources  []Source // its local source, and perhaps one that this overrides
	Template string   // the directory that a stack copied it from, if that is local
	Files    []string // that its settings come from
	Reach    Reach    // of the files that are not listed
	Excluded bool     // from an apply of many units
	Deployed bool     // it may be
}

// A Source is a local source: the directory that is copied, and the module within that.
type Source struct{ Root, Module string }

// found is what `find --json` prints for a unit. Its paths start at the working directory.
type found struct {
	Type, Path            string
	Include               map[string]string
	Dependencies, Reading []string
	Exclude               struct {
		If      bool
		Actions []string
	}
}

// Survey returns the outline of each unit at or below dir, by its directory. It runs the run_cmd calls of their locals.
// An error is about the units that have none.
func (v *View) Survey(ctx context.Context, dir string, o Options) (map[string]*Outline, error) {
	t, err := newTool(v, o)
	if err != nil {
		return nil, err
	}
	defer t.close()
	text, warnings, err := t.run(ctx, dir, "find", "--json", "--dependencies", "--include", "--reading", "--exclude", "--no-filters-file")
	if err != nil {
		return nil, err
	}
	var all []found
	if err := json.Unmarshal([]byte(text), &all); err != nil {
		return nil, fmt.Errorf("read what `terragrunt find` printed for %s: %w", dir, err)
	}
	outlines := map[string]*Outline{}
	resolve := func(path string) string { return v.original(fspath.From(v.Path(dir), path)) }
	for _, f := range all {
		if f.Type == "unit" {
			outlines[resolve(f.Path)] = v.outline(f, resolve, o)
			v.Files[resolve(f.Path)] = outlines[resolve(f.Path)].Files
		}
	}
	if slices.ContainsFunc(warnings, func(text string) bool { return strings.HasPrefix(text, "Cycle detected") }) {
		err = errors.New("the unit is in a cycle of dependencies, or depends on one")
	}
	return outlines, err
}

func (v *View) outline(f found, resolve func(string) string, options Options) *Outline {
	u := &Unit{Dir: resolve(f.Path), view: v, options: options}
	o := &Outline{Files: []string{filepath.Join(u.Dir, configFile(v.Path(u.Dir)))}, Excluded: f.Exclude.If && slices.ContainsFunc(f.Exclude.Actions, func(action string) bool {
		return action == v.Command || action == "all" || action == "all_except_output"
	})}
	for _, path := range f.Dependencies {
		o.Needs = append(o.Needs, unitDir(resolve(path)))
	}
	marked := false
	for _, path := range slices.Concat(f.Reading, slices.Sorted(maps.Values(f.Include))) {
		_, escaped, isSource := strings.Cut(filepath.ToSlash(resolve(path)), sourceMark)
		if !isSource {
			o.Files = append(o.Files, resolve(path))
			continue
		}
		text, _ := url.QueryUnescape(escaped)
		u.config.Terraform.Source, marked = text, true
		u.redirect()
		if root, within, local := u.localSource(); local {
			o.Sources = append(o.Sources, Source{v.original(root), v.original(filepath.Join(root, within))})
		}
	}
	for dir := range ancestors(u.Dir) {
		if v.IsGenerated(dir) && IsStack(v.Path(dir)) {
			o.Files = append(o.Files, filepath.Join(dir, stackFile))
		}
	}
	for i, path := range o.Files {
		t, known := readTraits(v.Path(path))
		if !known && isOwnFile(filepath.Base(path)) || t.Source && !marked {
			t.Reach, t.Backend = AnyFile, true
		}
		o.Reach, o.Deployed = max(o.Reach, t.Reach), o.Deployed || t.Backend
		if known && t.From != path {
			o.Files[i] = t.From
			if i == 0 {
				o.Template = filepath.Dir(t.From)
			}
		}
	}
	own, _ := fs.Glob(os.DirFS(u.Dir), "*.tfstate")
	o.Deployed = o.Deployed || len(own)+len(u.cachedStates()) > 0
	return o
}

// IsDataFile reports whether a file is among [DataFiles].
func IsDataFile(path string) bool {
	return !slices.Contains([]string{".tf", ".tofu"}, filepath.Ext(path)) && filepath.Base(path) != unitFile
}
