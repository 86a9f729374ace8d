package replica

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// Inputs are the files that a module may read in a sandbox, whether or not they exist.
type Inputs struct {
	tree   *source.Tree
	copied []need // what a copy holds
	read   []need // what the text is seen to read
}

// InputsOf returns those of a module with the given variables, as JSON, and include paths.
// They are not complete if it reads a file, or calls a module, whose place cannot be told.
func InputsOf(tree *source.Tree, variables []byte, include []string) (in *Inputs, complete bool) {
	in = &Inputs{tree: tree}
	if in.read, complete = readNeeds(tree); !complete {
		return nil, false
	}
	for _, path := range include {
		in.read = append(in.read, need{fspath.From(tree.Dir, path), everything})
	}
	for m := range tree.Modules() {
		for _, call := range m.OfType("module") {
			if from := call.Literal("source"); from == "" || filepath.IsAbs(from) {
				return nil, false
			}
		}
	}
	followed, _ := follow(eval.Root(tree, variables), "", nameOnly)
	in.copied = withLinks(slices.Concat(in.read, needs(tree), followed))
	return in, true
}

// withLinks returns the needs, and what the symbolic links among their files lead to.
func withLinks(queue []need) (all []need) {
	seen := map[need]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if seen[n] || n.extent == nameOnly {
			continue
		}
		seen[n], all = true, append(all, n)
		if target, err := filepath.EvalSymlinks(n.path); err == nil && target != n.path {
			queue = append(queue, need{target, n.extent})
			continue
		}
		_ = filepath.WalkDir(n.path, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil: // what cannot be read is not copied
			case entry.Type() == fs.ModeSymlink:
				target, _ := os.Readlink(path) // which may be another link, or have been deleted
				if !filepath.IsAbs(target) {
					target = filepath.Join(filepath.Dir(path), target)
				}
				queue = append(queue, need{target, everything})
			case entry.IsDir() && path != n.path && (n.extent == topFiles || entry.Name() == ".git" || entry.Name() == ".terraform"):
				return fs.SkipDir
			}
			return nil //nolint:nilerr // see the first case
		})
	}
	return all
}

// covers reports whether path is one of the need's files, or a directory on the way to them.
func (n need) covers(path string) bool {
	return fspath.Contains(path, n.path) || n.extent == everything && fspath.Contains(n.path, path) || filepath.Dir(path) == n.path
}

// Reads reports whether the module's text is seen to read path, which is absolute.
func (in *Inputs) Reads(path string) bool {
	return slices.ContainsFunc(in.read, func(n need) bool { return n.covers(path) })
}

// Has reports whether the module may read path, which is absolute. A module that merely lies
// below another, as an example does, is no part of it, unless that one runs programs or mentions it.
func (in *Inputs) Has(path string) bool {
	return in.Reads(path) || slices.ContainsFunc(in.copied, func(n need) bool { return n.covers(path) && !in.inOtherModule(n.path, path) })
}

// inOtherModule reports whether top is a module of the tree, and path belongs to one below it that it has no use for.
func (in *Inputs) inOtherModule(top, path string) bool {
	modules := slices.Collect(in.tree.Modules())
	if !slices.ContainsFunc(modules, func(m *source.Module) bool { return m.Dir == top }) {
		return false
	}
	for dir := filepath.Dir(path); dir != top && fspath.Contains(top, dir); dir = filepath.Dir(dir) {
		if other, err := source.Load(dir, true); err != nil || len(other.Files) == 0 {
			continue
		}
		if s := in.tree.Suite; s != nil && s.Dir != "." && fspath.Contains(filepath.Join(top, s.Dir), dir) {
			return false
		}
		name := []byte(filepath.ToSlash(dir[len(top)+1:]))
		uses := func(f *source.File) bool { return bytes.Contains(f.Bytes, name) || mayRunGit.Match(f.Bytes) }
		return !slices.ContainsFunc(modules, func(m *source.Module) bool { return m.Dir == dir || slices.ContainsFunc(m.Files, uses) })
	}
	return false
}
