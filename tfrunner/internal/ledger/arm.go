package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/home"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// Arm makes the present copy, whose configuration is tree, the one that teardown uses, together with
// e.Record and vars. It comes before every apply. The watchdog keeps env, which is never stored.
func (e *Entry) Arm(tree *source.Tree, vars []byte, env []string) error {
	if _, err := e.State(); e.Record.Armed() && err != nil {
		return err
	}
	overlay := e.path(overlayDir + ".new")
	steps := []func() error{
		func() error { return e.Watch(env) },
		e.keepEngine,
		func() error { return os.RemoveAll(overlay) },
		func() error { return os.Mkdir(overlay, 0o700) },
		func() error { return replica.Replica{Top: e.Tree(), Dir: tree.Dir}.WriteTeardown(tree, overlay) },
		func() error { return e.discard(appliedDir) },
		func() error { return e.discard(overlayDir) },
		func() error { return os.Rename(overlay, e.path(overlayDir)) },
		func() error { return atomicfile.WriteDurably(e.path(varsFile), vars) },
		e.Save,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return fmt.Errorf("record the sandbox before applying: %w", err)
		}
	}
	return nil
}

// ClearTree makes room for a new copy of the module. If the present one was applied it is set aside,
// for teardown to go back to until the next Arm, and its directory is returned.
func (e *Entry) ClearTree() (applied string, err error) {
	if !e.Record.Armed() {
		return "", e.discard(treeDir)
	}
	if _, err := os.Stat(e.path(appliedDir)); err == nil {
		return e.path(appliedDir), e.discard(treeDir)
	}
	return e.path(appliedDir), os.Rename(e.Tree(), e.path(appliedDir))
}

// discard removes a directory in such a way that no part of it is ever left under its name.
func (e *Entry) discard(name string) error {
	trash := e.path("trash")
	if err := removeAll(trash); err != nil {
		return err
	}
	if err := os.Rename(e.path(name), trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return removeAll(trash)
}

// keepEngine links the binary into the entry. From another file system it goes by way of one shared copy.
func (e *Entry) keepEngine() error {
	binary, err := filepath.EvalSymlinks(e.Record.Binary)
	if err != nil {
		return err
	}
	if err := os.Link(binary, e.path(engineFile)); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	dir, err := home.Dir("engines")
	if err != nil {
		return err
	}
	shared := filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(binary+e.Record.Version))))
	if os.Link(shared, e.path(engineFile)) == nil {
		return nil
	}
	if err := replica.CopyFile(binary, e.path(engineFile)); err != nil {
		return err
	}
	_ = os.Link(e.path(engineFile), shared) // another process may have been first
	return nil
}
