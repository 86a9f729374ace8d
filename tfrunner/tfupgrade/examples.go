package tfupgrade

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// An example is one of the old release's, with a copy that calls the new release.
type example struct {
	name     string
	tree     *source.Tree
	staged   string            // the copy's directory
	prefixes map[string]string // of the addresses in the module and in those that it calls, by their directories

	edited         []string // the variables that it would have to add or take out
	nulled, marked bool     // an output that it may read is now null, or sensitive
}

// A location says how the module writes an address that an example has.
type location struct {
	from, to string // the prefixes
	whole    bool   // the object is within a call of the module itself
	foreign  bool   // it is the example's own
}

// locate finds the module that holds an object. With no example, that is the root module.
func (e *example) locate(address tfaddr.Address) location {
	if e == nil {
		return location{whole: true}
	}
	tree, calls := e.tree, address.Module.Calls()
	for i, call := range calls {
		if tree = tree.Calls[call.Name]; tree == nil {
			break
		}
		if prefix, ours := e.prefixes[tree.Dir]; ours {
			return location{from: string(tfaddr.ModuleOf(calls[:i+1]...)) + ".", to: prefix, whole: prefix == ""}
		}
	}
	return location{to: e.name + ": ", foreign: true}
}

func (l location) rename(address string) string {
	if rest, found := strings.CutPrefix(address, l.from); found {
		return l.to + rest
	}
	return address
}

// block returns the address of an object's block.
func (l location) block(address tfaddr.Address) string {
	if l.foreign {
		return l.rename(address.Block().String())
	}
	return blockOf(l.rename(address.String()))
}

// stageExamples returns a caller for each example of the old release that calls the module, or a module within it.
func (c *check) stageExamples() (callers []*caller, err error) {
	dirs, _ := tfrepo.Examples(c.origin.top) // which fails if there are none
	prefixes, stage := map[string]string{}, ""
	for _, m := range slices.Backward(slices.Collect(c.old.Tree.All())) {
		if fspath.Contains(c.old.Tree.Dir, m.Dir) {
			prefixes[m.Dir] = m.Prefix()
		}
	}
	for _, d := range dirs {
		name, _ := filepath.Rel(c.origin.top, d.Path)
		tree, unread := c.read(d.Path)
		if unread != nil && fspath.Contains(c.origin.dir, d.Path) {
			c.result.Skipped = append(c.result.Skipped, Caller{Name: filepath.ToSlash(name), Error: unread.Error()})
		}
		if unread != nil || d.Skip != "" || d.Unit || tree.Dir == c.old.Tree.Dir || len(c.entrances(tree)) == 0 {
			continue
		}
		if stage == "" {
			if stage, err = c.stage(); err != nil {
				return nil, fmt.Errorf("put the new release under the old examples: %w", err)
			}
		}
		e := &example{name: filepath.ToSlash(name), tree: tree, staged: c.inStage(stage, tree.Dir), prefixes: prefixes}
		r := newRelease(tree)
		if _, err := r.prepare(c.sources(), nil, c.random); err != nil { // its plan shows the mistakes
			return nil, err
		}
		by := &caller{Caller: Caller{Name: e.name}, example: e, input: r.space.Required()}
		for _, called := range c.entrances(tree) {
			if called.Dir == c.old.Tree.Dir {
				c.readCall(e, r.calls[called], r.space.Forecast(by.input))
			}
			if err := c.bridge(e, called.Dir, c.inStage(stage, called.Dir)); err != nil {
				return nil, err
			}
		}
		callers = append(callers, by)
	}
	return callers, nil
}

// isReleased reports whether a path of the old release is part of the module, and not of its examples.
func (c *check) isReleased(path string) bool {
	below, _ := filepath.Rel(c.old.Tree.Dir, path)
	return filepath.IsLocal(below) && !slices.Contains(strings.Split(filepath.ToSlash(below), "/"), "examples")
}

// entrances returns the outermost calls in an example that lead into the module's directory.
func (c *check) entrances(tree *source.Tree) (all []*source.Tree) {
	for _, name := range sortedKeys(tree.Calls) {
		if child := tree.Calls[name]; child != nil && c.isReleased(child.Dir) {
			all = append(all, child)
		} else if child != nil {
			all = append(all, c.entrances(child)...)
		}
	}
	return all
}

func (c *check) inStage(stage, old string) string {
	below, _ := filepath.Rel(c.old.Tree.Dir, old)
	return filepath.Join(stage, below)
}

// stage copies the new release, and around it all else that the old one has. It returns the module's directory in the copy.
func (c *check) stage() (string, error) {
	top, err := os.MkdirTemp(c.scratch, "stage")
	if err != nil {
		return "", err
	}
	copied := replica.At(top, c.next.Tree.Dir)
	if _, err := copied.Fill(c.next.Tree, c.cfg.Include, c.scratch); err != nil {
		return "", err
	}
	return copied.Dir, filepath.WalkDir(c.origin.top, func(path string, entry fs.DirEntry, err error) error {
		dst := c.inStage(copied.Dir, path)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".terraform"):
			return fs.SkipDir
		case entry.IsDir() && entry.Name() == "examples" && !fspath.Contains(path, c.old.Tree.Dir):
			return os.RemoveAll(dst)
		case entry.IsDir() || c.isReleased(path) || exists(dst):
			return nil
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			return errors.Join(err, os.MkdirAll(filepath.Dir(dst), 0o700), os.Symlink(target, dst))
		}
		return errors.Join(os.MkdirAll(filepath.Dir(dst), 0o700), replica.CopyFile(path, dst))
	})
}

// readCall notes what an example passes to the module.
func (c *check) readCall(e *example, call *forecast.Site, f *forecast.Forecast) {
	passed := inputs.Input{}
	for name, attr := range call.Attrs {
		if c.old.sites["var."+name] == nil {
			continue
		}
		if values := f.Values(call, attr); len(values) > 0 && c.old.sites["var."+name].Variable.Convert(values[0]).IsWhollyKnown() {
			passed[name] = values[0]
		}
		if c.next.sites["var."+name] == nil {
			e.edited = append(e.edited, name)
		}
	}
	_, added := c.adapt(nil)
	c.written, e.edited = append(c.written, passed), append(e.edited, added...)
	c.old.space.Offer(passed)
}

// The files that let an old example call a module of the new release.
const (
	bridgeFile   = "zzz_upgrade_tfrunner.tf"
	overrideFile = "zzz_upgrade_tfrunner_override.tf"
)

// bridge gives a staged module the variables and outputs that it has lost, and defaults for those that it newly
// requires, so that none of them hides what the upgrade does to an example's objects. Each is a finding already.
func (c *check) bridge(e *example, oldDir, dir string) error {
	_ = errors.Join(os.Remove(filepath.Join(dir, bridgeFile)), os.Remove(filepath.Join(dir, overrideFile))) // those for an earlier example
	oldTree, err := c.read(oldDir)
	nextTree, unread := c.read(dir)
	if err != nil || unread != nil || len(nextTree.Files) == 0 {
		return err // the example's plan shows what is wrong with the new one
	}
	old, next, found := newRelease(oldTree), newRelease(nextTree), findings{}
	compareDeclarations(old, next, found)
	var added, overrides strings.Builder
	for _, key := range sortedKeys(found) {
		f := found[key]
		switch was, is := old.sites[f.Subject], next.sites[f.Subject]; {
		case f.severity != breaking:
			continue
		case f.Kind == kindVariable && is == nil:
			fmt.Fprintf(&added, "variable %q {\n  default = null\n}\n", was.Labels[0])
		case f.Kind == kindVariable && is.Attrs["default"] == nil:
			if _, err := next.prepare(nil, nil, c.random); err != nil {
				return err
			}
			if value, isNew := next.newlyRequired(old).With(c.added)[is.Labels[0]]; isNew {
				fmt.Fprintf(&overrides, "variable %q {\n  default = %s\n}\n", is.Labels[0], hclwrite.TokensForValue(value).Bytes())
			}
		case f.Kind == kindOutput && is == nil:
			value := next.keptExpression(oldTree.Module, was.Attrs["value"])
			e.nulled = e.nulled || value == "null"
			fmt.Fprintf(&added, "output %q {\n  value = %s\n}\n", was.Labels[0], value)
		case f.Kind == kindOutput:
			e.marked = true
		}
		if below, _ := filepath.Rel(c.old.Tree.Dir, oldDir); below != "." {
			f.Subject += " of " + filepath.ToSlash(below)
			c.found.add(f)
		}
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, bridgeFile), []byte(added.String()), 0o600),
		os.WriteFile(filepath.Join(dir, overrideFile), []byte(overrides.String()), 0o600))
}

// keptExpression returns the text of an old expression if the release has the resources that it reads, each repeated
// as it was, and otherwise "null".
func (r *release) keptExpression(old *source.Module, attr *hcl.Attribute) string {
	if attr == nil || strings.HasSuffix(attr.Range.Filename, ".json") || slices.ContainsFunc(attr.Expr.Variables(), func(reference hcl.Traversal) bool {
		is := r.sites[source.RefOf(reference).String()]
		return is == nil || is.Type == "module" || is.Type == "resource" && !slices.ContainsFunc(old.OfType("resource"), func(was *source.Block) bool {
			return slices.Equal(was.Labels, is.Labels) && (was.Attrs["count"] == nil) == (is.Attrs["count"] == nil) && (was.Attrs["for_each"] == nil) == (is.Attrs["for_each"] == nil)
		})
	}) {
		return "null"
	}
	return string(sourceOf(old, attr.Expr))
}
