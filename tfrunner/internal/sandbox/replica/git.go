package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
)

// mayRunGit matches the blocks that run programs, and any mention of Git.
var mayRunGit = regexp.MustCompile(`\b(provisioner|external|shell_\w+|git(_\w+)?)\b`)

// AddGit gives the copy a Git repository that looks like the one around original, the directory that it was
// copied from, if the modules in tree may look for one. It has refs and an index of its own, and only
// borrows the objects, so nothing done to it reaches the caller's.
func (r Replica) AddGit(ctx context.Context, tree *source.Tree, original string) error {
	wanted := slices.ContainsFunc(slices.Collect(tree.Modules()), func(m *source.Module) bool {
		return slices.ContainsFunc(m.Files, func(f *source.File) bool { return mayRunGit.Match(f.Bytes) })
	})
	if !wanted {
		return nil
	}
	out, err := git.Run(ctx, original, nil, "rev-parse", "--show-cdup", "--absolute-git-dir", "--git-common-dir")
	places := strings.Split(string(out), "\n")
	if err != nil || len(places) < 3 {
		return ctx.Err() // there is no Git or no repository, as the module would find in place
	}
	repo := repository{top: filepath.Join(original, places[0]), own: places[1], common: places[2]}
	if !filepath.IsAbs(repo.common) {
		repo.common = filepath.Join(original, repo.common)
	}
	top := filepath.Join(r.Dir, places[0])
	if !fspath.Contains(r.Top, top) {
		return nil
	}
	if err := errors.Join(repo.copyTo(ctx, filepath.Join(top, ".git")), repo.hideDifferences(ctx, top)); err != nil {
		return fmt.Errorf("copy the Git repository: %w", err)
	}
	return nil
}

// A repository is a work tree, with the directory of its HEAD and index, and the one that all work trees share.
type repository struct{ top, own, common string }

func (repo repository) copyTo(ctx context.Context, dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	config, err := repo.config(ctx)
	errs := []error{
		err, atomicfile.Write(filepath.Join(dir, "config"), config),
		atomicfile.Write(filepath.Join(dir, "objects", "info", "alternates"), []byte(filepath.Join(repo.common, "objects")+"\n")),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		CopyFiles(repo.common, dir, outside("refs", "packed-refs", "reftable", "shallow", "info")),
		CopyFiles(repo.own, dir, outside("HEAD", "index", "sharedindex")),
	}
	// A ref that is being written has a lock file, which may go while it is copied.
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, fs.ErrNotExist) })...)
}

// outside returns a test for the paths that start with none of the given names.
func outside(names ...string) func(path string) bool {
	return func(path string) bool {
		return strings.HasSuffix(path, ".lock") || !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(path, name) })
	}
}

// config returns a configuration that includes the repository's, which may hold a token and so is not copied.
// Git takes its format and its work tree from the including file alone.
func (repo repository) config(ctx context.Context) ([]byte, error) {
	path := filepath.Join(repo.common, "config")
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)
	text := fmt.Appendf(nil, "[include]\npath = \"%s\"\n[core]\nbare = false\nfsmonitor = false\n[gc]\nauto = 0\n", quoted)

	format, err := git.Run(ctx, repo.top, nil, "config", "--file", path, "--list")
	for line := range strings.Lines(string(format)) {
		if strings.HasPrefix(line, "core.repositoryformatversion=") || strings.HasPrefix(line, "extensions.") {
			section, setting, _ := strings.Cut(line, ".")
			text = fmt.Appendf(text, "[%s]\n%s", section, setting)
		}
	}
	return text, err
}

// hideDifferences tells Git to overlook the files that were not copied or were edited for the sandbox,
// unless the caller has changed them. So the copy is dirty only if the checkout is.
func (repo repository) hideDifferences(ctx context.Context, top string) error {
	theirs, err := git.Run(ctx, repo.top, nil, "ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	ours, err := git.Run(ctx, top, nil, "ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	for name := range bytes.SplitAfterSeq(theirs, []byte{0}) {
		changed[string(name)] = true
	}
	var names []byte
	for name := range bytes.SplitAfterSeq(ours, []byte{0}) {
		if !changed[string(name)] {
			names = append(names, name...)
		}
	}
	_, err = git.Run(ctx, top, names, "update-index", "-z", "--skip-worktree", "--stdin")
	return err
}
