package initcache

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sync/errgroup"
)

// An incoming is a package on its way into the store.
type incoming struct {
	dir     string
	private bool       // init unpacked and checked these files for us alone, so they can be moved
	early   *earlyCopy // begun before init, of the package that it was likely to choose; may be nil
}

// admitAll takes into the store the packages that init installed for the root module
// in dir. The caller must have excluded others from their addresses.
func (c *cache) admitAll(dir string, lock lockFile, early earlyCopies) (map[string]selection, error) {
	selected := map[string]selection{}
	for address, entry := range lock {
		in := incoming{dir: installDir(dir, address, entry.Version), early: early[address]}
		info, err := os.Lstat(in.dir)
		in.private = err == nil && info.IsDir() // what comes from a mirror or a plugin cache is linked
		p, err := c.admit(in, address, entry)
		if err != nil {
			return nil, fmt.Errorf("store provider %s %s: %w", address, entry.Version, err)
		}
		selected[address] = selection{p, entry}
	}
	return selected, nil
}

// findAny returns a package of the store that a lock file's entry allows.
func (c *cache) findAny(address string, lock lockEntry) (Provider, bool) {
	for _, hash := range lock.Hashes {
		if p, found := c.findPackage(address, lock.Version, hash); found {
			return p, true
		}
	}
	return Provider{}, false
}

// admit puts a package in the store, unless it is there. A link would do no good: whoever
// changed the mirror would change the store, and whoever damaged the store would damage the mirror.
func (c *cache) admit(in incoming, address string, lock lockEntry) (Provider, error) {
	if p, found := c.findAny(address, lock); found {
		return p, nil
	}
	staged, hash, err := c.stage(in, lock)
	defer os.RemoveAll(staged)
	if err != nil {
		return Provider{}, err
	}
	if !slices.Contains(lock.Hashes, hash) {
		return Provider{}, fmt.Errorf("its checksum %s is not one of those in the lock file", hash)
	}
	binary, err := findExecutable(staged, address)
	if err != nil {
		return Provider{}, err
	}

	// A damaged package is replaced in its place, where sandboxes have it linked and pinned.
	entry := c.packageEntry(address, lock.Version, hash)
	files := filepath.Join(entry, filesDir)
	if info, err := os.Lstat(entry); err == nil && !info.IsDir() {
		_ = os.Remove(entry) // a failure shows in the next step
	}
	if err := errors.Join(os.MkdirAll(entry, 0o700), os.RemoveAll(files), os.Rename(staged, files)); err != nil {
		return Provider{}, err
	}
	record := packageRecord{seal(filepath.Join(files, filepath.Base(binary)))}
	if err := c.record(filepath.Join(entry, recordFile), record); err != nil {
		return Provider{}, err
	}
	if p, found := c.findPackage(address, lock.Version, hash); found {
		return p, nil
	}
	return Provider{}, fmt.Errorf("cannot use %s; remove it", entry)
}

// stage returns a directory beside the store's entries that holds the package read-only, and the package's checksum.
//
// Init always adds the checksum of what it installed to the lock file. So if that has one alone,
// and the files cannot have changed since init read them, they need not be read again.
func (c *cache) stage(in incoming, lock lockEntry) (dir, hash string, err error) {
	src, err := filepath.EvalSymlinks(in.dir)
	if err != nil {
		return "", "", err
	}
	switch {
	case in.early != nil && in.early.src == src && in.early.wait() == nil && in.early.stamp == stamp(src):
		dir = in.early.dir
	case in.private:
		if dir, err = c.stagingDir(); err == nil {
			err = transfer(src, dir, moveReadOnly)
		}
	default:
		copied := c.startCopy(src)
		hash, err = dirhash.HashDir(src, "", dirhash.Hash1)
		if err = errors.Join(err, copied.wait()); err == nil && stamp(src) != copied.stamp {
			err = fmt.Errorf("%s changed while it was being copied", src)
		}
		return copied.dir, hash, err
	}
	if err != nil {
		return dir, "", err
	}
	if sums := lock.contentHashes(); len(sums) == 1 {
		return dir, sums[0], nil
	}
	hash, err = dirhash.HashDir(dir, "", dirhash.Hash1)
	return dir, hash, err
}

// contentHashes returns the checksums of unpacked packages, and leaves out those of archives.
func (e lockEntry) contentHashes() []string {
	return slices.DeleteFunc(slices.Clone(e.Hashes), func(hash string) bool { return !strings.HasPrefix(hash, "h1:") })
}

func (c *cache) stagingDir() (string, error) {
	if err := os.MkdirAll(c.path(packagesDir), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(c.path(packagesDir), "new")
}

// An earlyCopy is a copy of a package that is made while its checksum is still being computed.
type earlyCopy struct {
	src, stamp string // the package, without links, and how it looked beforehand
	dir        string
	wait       func() error
}

func (c *cache) startCopy(src string) *earlyCopy {
	src, err := filepath.EvalSymlinks(src)
	if err != nil {
		return &earlyCopy{wait: func() error { return err }}
	}
	e := &earlyCopy{src: src, stamp: stamp(src)}
	e.dir, err = c.stagingDir()
	var group errgroup.Group
	group.Go(func() error {
		if err != nil {
			return err
		}
		return transfer(src, e.dir, copyReadOnly)
	})
	e.wait = sync.OnceValue(group.Wait)
	return e
}

// earlyCopies are by provider address.
type earlyCopies map[string]*earlyCopy

// discard removes those that did not enter the store.
func (all earlyCopies) discard() {
	for _, e := range all {
		_ = e.wait() // whoever needed the copy has seen its error
		os.RemoveAll(e.dir)
	}
}

// transfer puts each file of the package src in dst.
func transfer(src, dst string, put func(src, dst string) error) error {
	names, err := dirhash.DirFiles(src, "")
	for _, name := range names {
		to := filepath.Join(dst, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), put(filepath.Join(src, name), to)); err != nil {
			return err
		}
	}
	return err
}

func moveReadOnly(src, dst string) error {
	info, err := os.Lstat(src)
	if err != nil || !info.Mode().IsRegular() || os.Rename(src, dst) != nil { // as when the store is on another disk
		return copyReadOnly(src, dst)
	}
	return os.Chmod(dst, info.Mode().Perm()&0o555)
}

func copyReadOnly(src, dst string) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(dst, os.O_CREATE|os.O_EXCL|os.O_WRONLY, info.Mode().Perm()&0o555)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)

	// A child that is being forked holds the file open too, and a file that is open for writing cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(err, out.Close())
}
