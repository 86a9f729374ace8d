// Package ledger keeps each sandbox on disk with all that destroying it needs.
//
// An entry is a directory. Its owner holds owner.lock for as long as it lives. Its supervisor,
// or a sweep, holds busy.lock, so that another sweep can wait for them.
package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// The contents of an entry.
const (
	recordFile    = "record.json"
	stateFile     = "terraform.tfstate"
	removedFile   = "removed.json" // the record of an entry that is being removed
	goodStateFile = "good.tfstate" // the last state that was whole
	journalFile   = "objects.jsonl"
	engineFile    = "engine"  // the binary, in case the original goes away
	treeDir       = "tree"    // the copy of the module
	scratchDir    = "scratch" // saved plans and the like
	ownerLock     = "owner.lock"
	busyLock      = "busy.lock"
)

const lockRetry = 20 * time.Millisecond

// ErrLive is returned by [Entry.Claim] while the entry's owner is running.
var ErrLive = errors.New("the sandbox is in use")

// An Entry is one sandbox in the ledger.
type Entry struct {
	ID     string
	Dir    string
	Record Record // as last loaded or saved

	held *flock.Flock
}

// At returns the entry in a directory, not yet loaded.
func At(dir, workspace string) *Entry {
	return &Entry{ID: filepath.Base(dir), Dir: dir, Record: Record{Workspace: workspace}}
}

// Create adds an entry with an empty state, owned by this process. Its record is saved by the first Arm.
func Create(ctx context.Context, record Record) (*Entry, error) {
	root, err := home.Dir("sandboxes")
	if err != nil {
		return nil, err
	}
	id := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
	e := &Entry{ID: id, Dir: filepath.Join(root, id), Record: record}
	err = e.guarded(ctx, func() error {
		if err := os.Mkdir(e.Dir, 0o700); err != nil {
			return err
		}
		e.held = flock.New(e.path(ownerLock))
		return e.held.Lock()
	})
	if err != nil {
		return nil, fmt.Errorf("create sandbox: %w", err)
	}
	if err := e.ClearState(); err != nil {
		return nil, errors.Join(err, e.Remove())
	}
	return e, nil
}

var validID = regexp.MustCompile(`^\d{8}-\d{6}-[a-z2-7]{8}$`)

// List returns the entries, not yet loaded.
func List() ([]*Entry, error) {
	root, err := home.Dir("sandboxes")
	if err != nil {
		return nil, err
	}
	names, err := os.ReadDir(root)
	var entries []*Entry
	for _, name := range slices.Backward(names) {
		if name.IsDir() && validID.MatchString(name.Name()) {
			entries = append(entries, At(filepath.Join(root, name.Name()), ""))
		}
	}
	return entries, err
}

// guarded runs f under the lock of the whole ledger, so that an entry that is being
// created, or whose owner is being probed for, is never mistaken for a dead or a live one.
func (e *Entry) guarded(ctx context.Context, f func() error) error {
	lock := flock.New(filepath.Dir(e.Dir) + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// Live reports whether the entry's owner is running. The error is [fs.ErrNotExist] if the entry is gone.
func (e *Entry) Live(ctx context.Context) (live bool, err error) {
	err = e.guarded(ctx, func() error {
		probe := flock.New(e.path(ownerLock), flock.SetFlag(os.O_RDONLY))
		defer probe.Close()
		free, err := probe.TryLock()
		if errors.Is(err, fs.ErrNotExist) {
			_, err = os.Stat(e.Dir)
			return err
		}
		live = !free
		return err
	})
	return live, err
}

// Claim takes an entry whose owner is gone, once its supervisor or another sweep has finished with it.
// The error is [fs.ErrNotExist] if they removed it.
func (e *Entry) Claim(ctx context.Context) error {
	busy := flock.New(e.path(busyLock))
	for {
		live, err := e.Live(ctx)
		if err != nil {
			return err
		}
		if live {
			return ErrLive
		}
		if claimed, err := busy.TryLock(); claimed || err != nil {
			e.held = busy
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetry):
		}
	}
}

// Supervise makes this process the supervisor of an entry that its owner holds.
func (e *Entry) Supervise(ctx context.Context) error {
	e.held = flock.New(e.path(busyLock))
	_, err := e.held.TryLockContext(ctx, lockRetry)
	return err
}

// Unlock ends the supervision.
func (e *Entry) Unlock() error { return e.held.Close() }

// Adopt makes this process the owner of an entry that it has claimed.
func (e *Entry) Adopt(ctx context.Context) error {
	return e.guarded(ctx, func() error {
		claim := e.held
		e.held = flock.New(e.path(ownerLock))
		return errors.Join(e.held.Lock(), claim.Close())
	})
}

// Release lets go of the entry and leaves it on disk, for a sweep or a later run.
func (e *Entry) Release() error {
	return errors.Join(os.RemoveAll(e.socketDir()), os.RemoveAll(e.Scratch()), e.held.Close())
}

// Remove deletes the entry. Its record is renamed first, so that what a kill leaves is known to be litter.
func (e *Entry) Remove() error {
	if err := os.Rename(e.path(recordFile), e.path(removedFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, e.Release())
	}
	os.Remove(e.path(stateFile))   // before removedFile goes
	if runtime.GOOS == "windows" { // where an open lock file cannot be deleted
		return errors.Join(e.Release(), removeAll(e.Dir))
	}
	return errors.Join(os.RemoveAll(e.socketDir()), removeAll(e.Dir), e.Release())
}

// removeAll tries again after making directories writable, as those that a provider unpacked may not be.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

func (e *Entry) path(name string) string { return filepath.Join(e.Dir, name) }

// Tree returns the directory that holds the copy of the module.
func (e *Entry) Tree() string { return e.path(treeDir) }

// Workdir returns the root module's directory within the copy of a loaded entry.
func (e *Entry) Workdir() string { return filepath.Join(e.Tree(), e.Record.Workdir) }

// VarFile returns the path of the variables for teardown.
func (e *Entry) VarFile() string { return e.path(e.Record.varsFile()) }

// Scratch returns the directory for files that matter only to the present owner.
func (e *Entry) Scratch() string { return e.path(scratchDir) }

// JournalPath returns the path of the journal.
func (e *Entry) JournalPath() string { return e.path(journalFile) }

// Sockets makes and returns an empty private directory for Unix sockets, which goes when the entry is released. Its name is one letter.
func (e *Entry) Sockets(name string) (string, error) {
	dir := filepath.Join(e.socketDir(), name)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// socketDir leaves room for the names below it within the 104 bytes that a socket's path may have.
func (e *Entry) socketDir() string {
	if dir := e.path("s"); len(dir) <= 58 || runtime.GOOS == "windows" {
		return dir
	}
	return "/tmp/tfrunner-" + e.ID
}
