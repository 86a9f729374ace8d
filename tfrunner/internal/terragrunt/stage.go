package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-zglob"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// Stage lays the unit out under top, an empty directory, as Terragrunt does in its cache: the source, the unit's own
// files over that, and the generated ones. It returns the directory of the root module.
func (u *Unit) Stage(ctx context.Context, top string) (string, error) {
	dir, err := u.stageSource(ctx, top)
	if err != nil {
		return "", fmt.Errorf("get the source of the Terragrunt unit %s: %w", u.Dir, err)
	}
	steps := []func(string) error{u.copyOwnFiles, u.generate, u.writeNulls, u.markDeployed}
	for _, step := range steps {
		if err := step(dir); err != nil {
			return "", fmt.Errorf("lay out the Terragrunt unit %s: %w", u.Dir, err)
		}
	}
	return dir, nil
}

// Home returns the directory in the checkout that has the root module's files: the source's if it is local, or else the unit's.
func (u *Unit) Home() string {
	if root, within, local := u.localSource(); local {
		return filepath.Join(root, within)
	}
	return u.Dir
}

// localSource splits a source on this machine at its double slash. A unit with no source is its own.
func (u *Unit) localSource() (root, within string, local bool) {
	root, within, _ = strings.Cut(strings.TrimPrefix(cmp.Or(u.config.Terraform.Source, "."), "file://"), "//")
	within = strings.TrimLeft(within, "/")
	return u.within(root), within, strings.HasPrefix(root, ".") || filepath.IsAbs(root) || !strings.Contains(root, ":") && exists(u.within(root))
}

func (u *Unit) stageSource(ctx context.Context, top string) (string, error) {
	root, within, local := u.localSource()
	if u.config.Terraform.Source == "" {
		return u.stageCalledModules(top)
	} else if !local {
		return u.download(ctx, top)
	}
	if !filepath.IsLocal(cmp.Or(within, ".")) {
		return "", fmt.Errorf("%s leads out of %s", within, root)
	}
	if _, err := os.Stat(filepath.Join(root, within)); err != nil {
		return "", err
	}
	staged := filepath.Join(top, filepath.Base(root))
	return filepath.Join(staged, within), u.copyTree(root, staged, ".", nil)
}

// stageCalledModules copies the local modules that a unit with no source calls, each to its place relative to the unit.
func (u *Unit) stageCalledModules(top string) (string, error) {
	tree, err := source.LoadTree(u.Dir, source.Options{Tofu: true, DataDir: top})
	if err != nil {
		return filepath.Join(top, filepath.Base(u.Dir)), nil //nolint:nilerr // generated files may mend it; else reading the copy reports it
	}
	for m := range tree.Modules() {
		if below, _ := filepath.Rel(tree.Dir, m.Dir); !filepath.IsLocal(below) {
			err = errors.Join(err, u.copyTree(m.Dir, replica.At(top, m.Dir).Dir, ".", nil))
		}
	}
	return replica.At(top, tree.Dir).Dir, err
}

func (u *Unit) copyOwnFiles(dir string) error { return u.copyTree(u.Dir, dir, ".", nil) }

// copyTree copies the directory name of from to the same place in to. It follows links, but not to the directories above.
func (u *Unit) copyTree(from, to, name string, above []fs.FileInfo) error {
	testcache.DependOn(filepath.Join(from, name))
	info, err := os.Stat(filepath.Join(from, name))
	switch {
	case errors.Is(err, fs.ErrNotExist): // a link that leads nowhere
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return replica.CopyFile(filepath.Join(from, name), filepath.Join(to, name))
	case !info.IsDir() || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return nil
	}
	if staged, err := os.Stat(to); err == nil && os.SameFile(staged, info) { // as when the cache is within the source
		return nil
	}
	entries, err := os.ReadDir(filepath.Join(from, name))
	if err == nil {
		err = os.MkdirAll(filepath.Join(to, name), 0o700)
	}
	for _, entry := range entries {
		if below := path.Join(name, entry.Name()); err == nil && u.isCopied(below) {
			err = u.copyTree(from, to, below, append(above, info))
		}
	}
	return err
}

// isCopied leaves out hidden files, but for the lock file and include_in_copy, and leaves out exclude_from_copy.
func (u *Unit) isCopied(name string) bool {
	matches := func(pattern string) bool {
		matched, _ := zglob.Match(path.Clean(pattern), name) // one that is invalid matches nothing
		return matched
	}
	leadsTo := func(pattern string) bool {
		pattern = path.Clean(pattern)
		return matches(pattern) || strings.HasPrefix(pattern, name+"/") || strings.HasPrefix(name, pattern+"/")
	}
	base := path.Base(name)
	hidden := strings.HasPrefix(base, ".") && base != ".terraform.lock.hcl"
	return base != ".terragrunt-cache" && !slices.ContainsFunc(u.config.Terraform.Exclude, matches) &&
		(!hidden || slices.ContainsFunc(u.config.Terraform.Include, leadsTo))
}

// generated is a generate block.
type generated struct {
	Path, Contents string
	Disable        bool
	IfExists       string `json:"if_exists"`
	IfDisabled     string `json:"if_disabled"`
	CommentPrefix  string `json:"comment_prefix"`
	Unsigned       bool   `json:"disable_signature"`
}

const signature = "Generated by Terragrunt."

func (u *Unit) generate(dir string) error {
	for _, name := range slices.Sorted(maps.Keys(u.config.Generate)) {
		if err := u.config.Generate[name].write(dir); err != nil {
			return fmt.Errorf("generate %q: %w", name, err)
		}
	}
	return nil
}

func (g generated) write(dir string) error {
	if !filepath.IsLocal(g.Path) {
		if g.Disable {
			return nil
		}
		return fmt.Errorf("%s is outside the module, and a sandbox writes only its own copy", g.Path)
	}
	target := filepath.Join(dir, g.Path)
	present, err := os.ReadFile(target)
	found := err == nil
	firstLine, _, _ := strings.Cut(string(present), "\n")
	signed := strings.Contains(firstLine, signature)
	switch {
	case g.Disable && found && (g.IfDisabled == "remove" || g.IfDisabled == "remove_terragrunt" && signed):
		return os.Remove(target)
	case g.Disable, found && g.IfExists == "skip":
		return nil
	case found && g.IfExists != "overwrite" && (g.IfExists != "overwrite_terragrunt" || !signed):
		return fmt.Errorf("%s exists, and if_exists is %q", g.Path, g.IfExists)
	}
	text := g.Contents
	if !g.Unsigned {
		text = g.CommentPrefix + signature + "\n" + text
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return os.WriteFile(target, []byte(text), 0o600)
}

// markDeployed gives the module the signs of being deployed that the unit has: a backend for its remote_state
// block, and any state that Terragrunt keeps in its cache. A sandbox uses neither.
func (u *Unit) markDeployed(dir string) error {
	if state := u.config.RemoteState; state != nil {
		text := fmt.Sprintf("terraform {\n  backend %q {}\n}\n", state.Backend)
		return os.WriteFile(filepath.Join(dir, "remote_state_override.tf"), []byte(text), 0o600)
	}
	_, within, local := u.localSource()
	if !local {
		within = subdirectory(u.config.Terraform.Source)
	}
	cache := filepath.Join(u.Dir, ".terragrunt-cache")
	states, _ := fs.Glob(os.DirFS(cache), path.Join("*", "*", within, "terraform.tfstate"))
	inWorkspaces, _ := fs.Glob(os.DirFS(cache), path.Join("*", "*", within, "terraform.tfstate.d", "*", "terraform.tfstate"))
	for i, name := range slices.Concat(states, inWorkspaces) {
		if err := replica.CopyFile(filepath.Join(cache, name), filepath.Join(dir, fmt.Sprintf("terragrunt-cache-%d.tfstate", i+1))); err != nil {
			return err
		}
	}
	return nil
}
