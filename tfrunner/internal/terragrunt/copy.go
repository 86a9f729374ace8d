package terragrunt

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-zglob"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// A copier copies a directory by Terragrunt's rules.
type copier struct {
	from, to         string
	include, exclude []string // what the patterns match, as paths within from
}

// copyTree copies a directory, with the unit's include_in_copy and exclude_from_copy, and more patterns to include.
func (u *Unit) copyTree(from, to string, more ...string) error {
	c := copier{from, to, matches(from, slices.Concat(u.config.Terraform.Include, more)), matches(from, u.config.Terraform.Exclude)}
	return c.copy(".", nil)
}

func matches(dir string, patterns []string) (names []string) {
	for _, pattern := range patterns {
		paths, _ := zglob.Glob(filepath.ToSlash(filepath.Join(dir, pattern))) // it is an error to match nothing
		for _, match := range paths {
			if name, err := filepath.Rel(dir, match); err == nil && !strings.Contains(name, cacheDir) {
				names = append(names, filepath.ToSlash(name))
			}
		}
	}
	return names
}

// copy follows links, but not to the directories above.
func (c copier) copy(name string, above []fs.FileInfo) error {
	from, to := filepath.Join(c.from, name), filepath.Join(c.to, name)
	testcache.DependOn(from)
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a link that leads nowhere
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return replica.CopyFile(from, to)
	case !info.IsDir() || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return nil
	case sameFile(c.to, from): // as when the cache is within the source
		return nil
	}
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.MkdirAll(to, 0o700)
	}
	for _, entry := range entries {
		if below := path.Join(name, entry.Name()); err == nil && c.takes(below) {
			err = c.copy(below, append(above, info))
		}
	}
	return err
}

// takes leaves out what is excluded, and what is hidden or within a hidden directory unless it is included or a lock file.
// Terragrunt compares the starts of paths as text, so to exclude "test" excludes "tests" too.
func (c copier) takes(name string) bool {
	if path.Base(name) == cacheDir || slices.ContainsFunc(c.exclude, func(match string) bool { return strings.HasPrefix(name, match) }) {
		return false
	}
	hidden := strings.Contains("/"+name, "/.") && path.Base(name) != ".terraform.lock.hcl"
	return !hidden || slices.ContainsFunc(c.include, func(match string) bool {
		return strings.HasPrefix(match, name) || strings.HasPrefix(name, match+"/")
	})
}
