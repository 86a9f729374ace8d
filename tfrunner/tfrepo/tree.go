package tfrepo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
)

// A Tree is some directories, with their Terragrunt stacks generated and their units in order.
type Tree struct {
	// Dirs has the units of each stack in its place. Give each sandbox the settings from [Dir.Config].
	Dirs []Dir

	view     *terragrunt.View // nil if there is nothing of Terragrunt's
	options  terragrunt.Options
	outlines map[string]*terragrunt.Outline // by absolute path
	deployed []string
}

// Open asks Terragrunt about the units and stacks among dirs, if there are any, for sandboxes with the settings of cfg.
// It writes nothing in the checkout. The caller closes the tree, after its sandboxes.
//
// Of what a pattern found it skips the units that are excluded or are templates for a stack, and unless cfg has
// a Suite the modules that units take as their source. With a Suite, or with planOnly, no unit needs another.
func Open(ctx context.Context, cfg tfrunner.Config, dirs []Dir, planOnly bool) (*Tree, error) {
	t := &Tree{Dirs: slices.Clone(dirs), outlines: map[string]*terragrunt.Outline{}}
	var paths []string
	for _, d := range dirs {
		if d.Unit || d.stack {
			paths = append(paths, absolute(d.Path))
		}
	}
	if len(paths) == 0 {
		return t, nil
	}
	t.options = terragrunt.Options{Env: cfg.Env, Binary: cfg.Binary, Logger: cfg.Logger, Command: terragrunt.Command(cfg.Suite != nil, planOnly)}
	for _, m := range cfg.Mocks {
		t.options.Mock(m.Provider, m.Real, slices.Concat(stubbed(m.Resources), stubbed(m.DataSources), stubbed(m.Ephemerals)))
	}
	var err error
	if t.view, err = terragrunt.NewView(paths, t.options); err != nil {
		return nil, err
	}
	_, _ = sandbox.Watch(ctx, t.view.Root()) // so that a kill does not leave it; a sandbox reports a supervisor that cannot start
	t.generate(ctx)
	t.survey(ctx)
	t.skip(cfg.Suite == nil)
	t.link()
	if err := errors.Join(context.Cause(ctx), t.view.Save()); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func stubbed(stubs map[string]tfrunner.Stub) []string { return slices.Collect(maps.Keys(stubs)) }

// Close removes what Open generated.
func (t *Tree) Close() error {
	if t.view == nil {
		return nil
	}
	return t.view.Close()
}

// Config returns cfg for a sandbox of the directory.
func (d Dir) Config(cfg tfrunner.Config) tfrunner.Config {
	if cfg.Dir = d.Path; d.tree != nil {
		cfg.Deployed = slices.Concat(cfg.Deployed, d.tree.deployed)
		if d.Unit {
			cfg.Dir = d.tree.view.Path(absolute(d.Path))
		}
	}
	return cfg
}

const isTemplate = "a template, whose values come from a stack"

// generate puts the units of each stack in its place.
func (t *Tree) generate(ctx context.Context) {
	var all []Dir
	for _, d := range t.Dirs {
		path := absolute(d.Path)
		switch {
		case (d.Unit || d.stack) && t.view.IsGenerated(path): // its stack has listed it
			continue
		case (d.Unit || d.stack) && !d.named && t.view.IsTemplate(path):
			d.Skip = isTemplate
		case d.stack:
			units, err := t.view.Generate(ctx, path, t.options)
			if err == nil && len(units) == 0 {
				d.Skip = "its stack has no units"
			}
			for _, unit := range units {
				below, _ := filepath.Rel(path, unit)
				all = append(all, Dir{Path: filepath.Join(d.Path, below), Unit: true, root: d.root})
				if t.view.IsTemplate(unit) {
					all[len(all)-1].Skip = isTemplate
				}
			}
			if d.Err = err; len(units) > 0 && err == nil {
				continue
			}
		}
		all = append(all, d)
	}
	t.Dirs = all
}

// survey asks Terragrunt once for each argument that has units.
func (t *Tree) survey(ctx context.Context) {
	failures := map[string]error{}
	for i, d := range t.Dirs {
		path := absolute(d.Path)
		if _, asked := failures[d.root]; d.Unit && d.Skip == "" && !asked && t.outlines[path] == nil {
			var outlines map[string]*terragrunt.Outline
			outlines, failures[d.root] = t.view.Survey(ctx, absolute(d.root), t.options)
			maps.Copy(t.outlines, outlines)
		}
		if t.Dirs[i].tree, t.Dirs[i].outline = t, t.outlines[path]; d.Unit && t.outlines[path] == nil {
			t.Dirs[i].Err = failures[d.root]
		}
	}
}

// skip skips what is not meant to run by itself, and notes the modules that are deployed through a unit.
func (t *Tree) skip(sources bool) {
	templates, used := map[string]bool{}, map[string]string{}
	for _, d := range t.Dirs {
		if d.outline == nil {
			continue
		}
		if d.outline.Template != "" {
			templates[fspath.Real(d.outline.Template)] = true
		}
		for _, s := range d.outline.Sources {
			if used[fspath.Real(s.Module)] = "the source of " + d.Path; d.outline.Deployed && !slices.Contains(t.deployed, s.Module) {
				t.deployed = append(t.deployed, s.Module)
			}
		}
	}
	for i, d := range t.Dirs {
		switch {
		case d.named || d.Skip != "" || d.stack:
		case d.Unit && templates[fspath.Real(d.Path)]:
			t.Dirs[i].Skip = isTemplate
		case d.outline != nil && d.outline.Excluded:
			t.Dirs[i].Skip = "its exclude block leaves it out"
		case !d.Unit && sources:
			t.Dirs[i].Skip = used[fspath.Real(d.Path)]
		}
	}
}

// link finds the dependencies of each unit among those that run.
func (t *Tree) link() {
	at := map[string][]string{} // by real path, the unit that is there, or the units of the stack
	for _, d := range t.Dirs {
		if d.Unit && d.Skip == "" {
			at[fspath.Real(d.Path)] = []string{d.Path}
			for _, stack := range t.view.Stacks {
				if fspath.Contains(stack, absolute(d.Path)) && stack != absolute(d.Path) {
					at[fspath.Real(stack)] = append(at[fspath.Real(stack)], d.Path)
				}
			}
		}
	}
	applies := t.view.Command == terragrunt.Command(false, false)
	for i := range t.Dirs {
		d := &t.Dirs[i]
		if d.outline == nil || d.Skip != "" {
			continue
		}
		for _, path := range d.outline.Needs {
			found := at[fspath.Real(path)]
			d.after, d.outside = append(d.after, found...), d.outside || found == nil
		}
		if applies {
			d.Needs = slices.Compact(slices.Sorted(slices.Values(d.after)))
			t.view.Applied = append(t.view.Applied, absolute(d.Path))
		}
	}
	breakCycles(t.Dirs)
}

// breakCycles fails a unit of each cycle, which then needs nothing. Terragrunt sees only those within one argument.
func breakCycles(dirs []Dir) {
	index, done := indexOf(dirs), map[string]bool{}
	var visit func(route []string)
	visit = func(route []string) {
		d := &dirs[index[route[len(route)-1]]]
		for _, next := range d.Needs {
			if start := slices.Index(route, next); start >= 0 {
				d.Err, d.Needs = fmt.Errorf("the units depend on each other: %s → %s", strings.Join(route[start:], " → "), next), nil
			} else if !done[next] {
				visit(append(route, next))
			}
		}
		done[d.Path] = true
	}
	for _, d := range dirs {
		visit([]string{d.Path})
	}
}

func indexOf(dirs []Dir) map[string]int {
	index := make(map[string]int, len(dirs))
	for i, d := range dirs {
		index[d.Path] = i
	}
	return index
}
