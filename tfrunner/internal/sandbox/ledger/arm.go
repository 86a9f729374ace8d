package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// Arm makes the present copy, with next and vars, the one that teardown uses. It comes before every apply.
// Saving the record is the one step that counts, so a kill leaves either the old generation or the new one.
func (e *Entry) Arm(next Record, vars []byte) error {
	previous := e.Record
	next.Generation = previous.Generation + 1
	e.Record = next
	steps := []func() error{
		e.keepEngine,
		e.KeepGoodState,
		func() error { return atomicfile.WriteDurably(e.VarFile(), vars) },
		e.Save,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			e.Record = previous
			return fmt.Errorf("record the sandbox before applying: %w", err)
		}
	}
	return errors.Join(e.discard(previous.appliedDir()), os.RemoveAll(e.path(previous.varsFile())))
}

// ClearTree makes room for a new copy of the module. If the present one was applied it is set aside,
// for teardown to go back to until the next Arm, and its directory is returned.
func (e *Entry) ClearTree() (applied string, err error) {
	if !e.Record.Armed() {
		return "", e.discard(treeDir)
	}
	applied = e.path(e.Record.appliedDir())
	if _, err := os.Stat(applied); err == nil {
		return applied, e.discard(treeDir)
	}
	return applied, os.Rename(e.Tree(), applied)
}

// Restore puts the copy that was last applied back in its place, and reports whether it had been set aside.
func (e *Entry) Restore() (bool, error) {
	applied := e.path(e.Record.appliedDir())
	if _, err := os.Stat(applied); err != nil {
		return false, nil //nolint:nilerr // nothing was set aside
	}
	if err := e.discard(treeDir); err != nil {
		return true, err
	}
	return true, os.Rename(applied, e.Tree())
}

// Engine returns the binary that was last applied with, or the entry's own link to it if that has gone.
func (e *Entry) Engine() string {
	if _, err := os.Stat(e.Record.Binary); err != nil {
		return e.path(engineFile)
	}
	return e.Record.Binary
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
