package tfrepo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
)

// Changes are the differences between a work tree and an earlier commit. What they cannot tell counts as
// changed, and for nil Changes everything does. They are safe for concurrent use.
type Changes struct {
	// Unknown, if set, is why nothing can be told: there is no repository, or a shallow clone lacks the merge base.
	Unknown error

	top, base string
	changed   []string // absolute, as are the rest
	untracked []string
	ignored   []string // files, and whole directories
	shared    []string
}

// ChangedSince compares the work tree around dir, with its untracked files, to the merge base of ref and HEAD.
// The shared files are those that every module is run with, such as rules. It fails if ref names no commit.
func ChangedSince(ctx context.Context, dir, ref string, shared ...string) (*Changes, error) {
	top, err := git.Line(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return &Changes{Unknown: err}, ctx.Err()
	}
	commit, err := git.Commit(ctx, top, ref)
	if err != nil {
		return nil, err
	}
	c := &Changes{top: fspath.Real(top), shared: slices.Clone(shared)}
	if c.base, err = git.Line(ctx, top, "merge-base", commit, "HEAD"); err != nil {
		return &Changes{Unknown: fmt.Errorf("%s and HEAD have no commit in common, as in a shallow clone: %w", ref, err)}, ctx.Err()
	}
	if c.changed, err = c.list(ctx, "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", c.base, "--"); err != nil {
		return nil, err
	}
	if c.untracked, err = c.list(ctx, "ls-files", "-z", "--others", "--exclude-standard"); err != nil {
		return nil, err
	}
	c.changed = append(c.changed, c.untracked...)
	c.ignored, err = c.list(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	return c, err
}

func (c *Changes) list(ctx context.Context, args ...string) ([]string, error) {
	paths, err := git.Names(ctx, c.top, args...)
	for i, name := range paths {
		paths[i] = filepath.Join(c.top, name)
	}
	return paths, err
}

// touch reports whether a file, or any in a directory, has changed or is unknown to Git.
func (c *Changes) touch(path string) bool {
	link, target := filepath.Join(fspath.Real(filepath.Dir(path)), filepath.Base(path)), fspath.Real(path)
	return c.isNew(target) || slices.ContainsFunc(c.changed, func(changed string) bool {
		return changed == link || fspath.Contains(target, changed) || fspath.Contains(changed, target)
	})
}

// isNew reports whether Git has no earlier form of a file, given by its real path.
func (c *Changes) isNew(path string) bool {
	around := func(dir string) bool { return fspath.Contains(dir, path) }
	return !fspath.Contains(c.top, path) || slices.ContainsFunc(c.untracked, around) || slices.ContainsFunc(c.ignored, around)
}

var hunk = regexp.MustCompile(`(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// Lines returns a test of whether any of a file's lines from first to last has changed. Lines count from 1.
// The lines on either side of a deletion count as changed.
func (c *Changes) Lines(ctx context.Context, path string) (changed func(first, last int) bool, err error) {
	path = fspath.Real(path)
	inSubmodule := func(changed string) bool { return changed != path && fspath.Contains(changed, path) }
	if c == nil || c.Unknown != nil || c.isNew(path) || slices.ContainsFunc(c.changed, inSubmodule) {
		return func(int, int) bool { return true }, nil //nolint:nilerr // what cannot be told has changed
	}
	var diff []byte
	if slices.Contains(c.changed, path) {
		diff, err = git.Run(ctx, c.top, nil, "diff", "--unified=0", "--inter-hunk-context=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", c.base, "--", ":(literal)"+path)
	}
	var spans [][2]int
	for _, match := range hunk.FindAllStringSubmatch(string(diff), -1) {
		start, _ := strconv.Atoi(match[1])
		count, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		spans = append(spans, [2]int{start, start + cmp.Or(count, 2) - 1})
	}
	return func(first, last int) bool {
		return slices.ContainsFunc(spans, func(span [2]int) bool { return span[0] <= last && first <= span[1] })
	}, err
}
