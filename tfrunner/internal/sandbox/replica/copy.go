// Package replica makes the private copy of a module that a sandbox runs in.
//
// The copy keeps each file's position relative to the root module, so relative paths and
// symbolic links lead where they do in place, but never out of the copy. It holds the root
// module, the local modules that it calls, and the outside paths that their text or their variables name.
package replica

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// A Replica is a place for a copy.
type Replica struct {
	Top string // holds all of the copy
	Dir string // the root module, within Top
}

// At returns the replica under top for the module in dir, an absolute path.
func At(top, dir string) Replica {
	return Replica{Top: top, Dir: filepath.Join(top, dir[len(filepath.VolumeName(dir)):])}
}

// Fill copies what tree needs, and the include paths, which are relative to the root module.
// It never enters the directory avoid. It returns the files that it wrote, relative to Top.
func (r Replica) Fill(tree *source.Tree, include []string, avoid string) ([]string, error) {
	c := r.newCopier(tree.Module, tree.Dir, avoid)
	for _, path := range include {
		path = fspath.From(tree.Dir, path)
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("copy %s: %w", setting.Include, err)
		}
		if err := c.copy(path, everything); err != nil {
			return nil, err
		}
	}
	for _, n := range needs(tree) {
		if err := c.copy(n.path, n.extent); err != nil {
			return nil, err
		}
	}
	return c.written, nil
}

// An extent says how much of a directory is copied.
type extent int

const (
	nameOnly extent = iota + 1
	topFiles
	everything
)

type copier struct {
	Replica
	root        string
	avoid       string
	privateVars bool // variable files may hold ephemeral values, which are never stored
	keep        bool // leave what is in the copy already
	done        map[string]extent
	written     []string
}

// newCopier returns a copier for the root module m, whose files are in dir.
func (r Replica) newCopier(m *source.Module, dir, avoid string) *copier {
	isEphemeral := func(v *source.Block) bool { return v.Literal("ephemeral") == "true" }
	return &copier{Replica: r, root: dir, avoid: avoid, privateVars: slices.ContainsFunc(m.OfType("variable"), isEphemeral), done: map[string]extent{}}
}

// keeps reports whether dst is to stay as it is.
func (c *copier) keeps(dst string) bool {
	if !c.keep {
		return false
	}
	_, err := os.Lstat(dst)
	return err == nil
}

// copy copies path, and the links that lead to it. What is missing or
// unreadable is left out, so that it fails only if used, as it does in place.
func (c *copier) copy(path string, e extent) error {
	path, err := c.follow(path)
	if errors.Is(err, errUnreachable) {
		return nil
	}
	if err == nil {
		err = c.copyResolved(path, e)
	}
	return err
}

var errUnreachable = errors.New("unreachable path")

// follow resolves the symbolic links in path, and makes each again within the copy.
func (c *copier) follow(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", errUnreachable
	}
	if resolved == path {
		return path, nil
	}
	parent, err := c.follow(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	if link := filepath.Join(parent, filepath.Base(path)); link != resolved && c.done[link] == 0 {
		c.done[link] = everything
		return resolved, c.link(link, resolved)
	}
	return resolved, nil
}

func (c *copier) link(link, target string) error {
	dst, err := c.prepare(link)
	if err != nil || c.keeps(dst) {
		return err
	}
	if _, err := c.prepare(target); err != nil {
		return err
	}
	relative, err := filepath.Rel(filepath.Dir(link), target)
	if err != nil {
		return err
	}
	return os.Symlink(relative, dst)
}

func (c *copier) copyResolved(path string, e extent) error {
	info, err := os.Lstat(path)
	if err != nil || c.done[path] >= e || path == c.avoid || path == filepath.Join(c.root, "terraform.tfstate") {
		return nil //nolint:nilerr // it has vanished since it was listed
	}
	dst, err := c.prepare(path)
	if err != nil {
		return err
	}
	testcache.DependOn(path)
	if info.IsDir() {
		c.done[path] = e
		return c.copyDir(path, dst, e)
	}
	c.done[path] = everything
	if !info.Mode().IsRegular() || c.keeps(dst) {
		return nil
	}
	if err = CopyFile(path, dst); errors.Is(err, fs.ErrPermission) {
		return nil
	}
	c.written = append(c.written, dst[len(c.Top)+1:])
	return err
}

func (c *copier) copyDir(dir, dst string, e extent) error {
	if err := os.MkdirAll(dst, 0o700); err != nil || e == nameOnly {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	for _, entry := range entries {
		var err error
		switch path := filepath.Join(dir, entry.Name()); {
		case c.leftOut(dir, entry.Name()):
		case entry.Type() == fs.ModeSymlink:
			err = c.copy(path, c.linkExtent(path, e))
		case e == everything || !entry.IsDir():
			err = c.copyResolved(path, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// linkExtent keeps a link to the surrounding repository from bringing all of it.
func (c *copier) linkExtent(link string, e extent) extent {
	if target, _ := filepath.EvalSymlinks(link); e == everything && !fspath.Contains(target, c.root) {
		return everything
	}
	return nameOnly
}

// stateName matches a state file, its backups and lock, and the directory of workspaces.
var stateName = regexp.MustCompile(`\.tfstate(\.d|\.lock\.info|(\.\d+)?\.backup)?$`)

// leftOut reports whether a directory's entry is copied only if the configuration names it.
// The sandbox is given its variables already resolved, so it must not load the automatic files again.
func (c *copier) leftOut(dir, name string) bool {
	bare := strings.TrimSuffix(name, ".json")
	automatic := bare == "terraform.tfvars" || strings.HasSuffix(bare, ".auto.tfvars")
	return name == ".git" || name == ".terraform" || stateName.MatchString(name) ||
		automatic && dir == c.root || c.privateVars && strings.HasSuffix(bare, ".tfvars")
}

// prepare returns the place of path in the copy, having made the directory for it.
func (c *copier) prepare(path string) (string, error) {
	relative, err := filepath.Rel(c.root, path)
	dst := filepath.Join(c.Dir, relative)
	if err != nil || !fspath.Contains(c.Top, dst) {
		return "", fmt.Errorf("cannot copy %s: it lies too far outside the module in %s", path, c.root)
	}
	return dst, os.MkdirAll(filepath.Dir(dst), 0o700)
}

// CopyFile replaces dst by a copy of src with the same time and mode, but writable by its owner.
func CopyFile(src, dst string) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.Create(dst)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()|0o200), out.Close(), os.Chtimes(dst, time.Time{}, info.ModTime()))
}

// CopyFiles copies the regular files under src to the same places under dst.
// It passes over each file and directory for which skip, given its relative path, returns true.
func CopyFiles(src, dst string, skip func(path string) bool) error {
	return filepath.WalkDir(src, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == src {
			return err
		}
		relative := path[len(src)+1:]
		skipped := skip != nil && skip(relative)
		if skipped && entry.IsDir() {
			return fs.SkipDir
		}
		if skipped || !entry.Type().IsRegular() {
			return nil
		}
		target := filepath.Join(dst, relative)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		return CopyFile(path, target)
	})
}

// Inherit brings over from old, the Top of an earlier copy, the files that providers wrote there:
// those that Fill did not, as listed in copied. They belong to the state rather than to the module.
func (r Replica) Inherit(old string, copied []string) error {
	wasCopied := make(map[string]bool, len(copied))
	for _, path := range copied {
		wasCopied[path] = true
	}
	return CopyFiles(old, r.Top, func(path string) bool {
		name := filepath.Base(path)
		if wasCopied[path] || name == ".git" || strings.HasPrefix(name, ".terraform") || strings.HasSuffix(name, overrideSuffix) {
			return true
		}
		info, err := os.Lstat(filepath.Join(r.Top, path))
		return err == nil && !info.IsDir()
	})
}
