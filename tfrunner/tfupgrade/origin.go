package tfupgrade

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
)

// An origin is where the old release is on disk.
type origin struct {
	name     string // as the user knows it
	top      string // holds all of the release
	dir      string // the module, within top; it may not exist
	exported bool   // it is a copy of ours
}

const unshallow = "this is a shallow clone: run \"git fetch --unshallow --tags\", or check out with fetch-depth: 0"

// findOrigin finds the old release of the module in dir. One in Git is written below scratch.
func findOrigin(ctx context.Context, dir, from, scratch string) (o origin, err error) {
	if info, err := os.Stat(from); err == nil && info.IsDir() {
		if _, err := git.Commit(ctx, dir, from); err == nil {
			return o, fmt.Errorf("%s is both a directory and a Git reference: write ./%[1]s or %[1]s^{commit}", from)
		}
		return origin{name: from, top: fspath.Real(from), dir: fspath.Real(from)}, nil
	}
	top, err := git.Line(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil && from != "" {
		return o, fmt.Errorf("the old release %q is no directory, and cannot be read from Git: %w", from, err)
	} else if err != nil {
		return o, fmt.Errorf("name the directory of the old release, since it cannot be read from Git: %w", err)
	}
	o = origin{name: from, exported: true}
	if from == "" {
		o.name, err = latestTag(ctx, dir)
	}
	var commit string
	if err == nil {
		commit, err = git.Commit(ctx, dir, o.name)
	}
	if err != nil {
		if shallow, _ := git.Line(ctx, dir, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			err = fmt.Errorf("%w\n%s", err, unshallow)
		}
		return o, err
	}
	below, err := git.Line(ctx, dir, "rev-parse", "--show-prefix")
	o.top = filepath.Join(scratch, commit)
	o.dir = filepath.Join(o.top, below)
	if _, missing := os.Stat(o.top); err == nil && missing != nil {
		err = git.Export(ctx, top, commit, o.top)
	}
	return o, err
}

// latestTag returns the nearest tag that HEAD descends from. One like a version wins over others, such as "latest".
func latestTag(ctx context.Context, dir string) (string, error) {
	for _, pattern := range []string{"*[0-9].[0-9]*", "*"} {
		if tag, err := git.Line(ctx, dir, "describe", "--tags", "--abbrev=0", "--match", pattern); err == nil {
			return tag, nil
		}
	}
	return "", errors.New("no tag leads to this commit, so name the old release")
}

// borrowLock gives an exported release the lock file in dir, if it has none. Otherwise a lock file that Git ignores
// would take each caller back from the newest providers to older ones.
func (o origin) borrowLock(dir string) error {
	const name = ".terraform.lock.hcl"
	text, unread := os.ReadFile(filepath.Join(dir, name))
	if _, missing := os.Lstat(filepath.Join(o.dir, name)); !o.exported || unread != nil || missing == nil {
		return nil //nolint:nilerr // there is nothing to borrow
	}
	return os.WriteFile(filepath.Join(o.dir, name), text, 0o600)
}
