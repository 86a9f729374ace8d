package initcache

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sync/errgroup"
)

const platform = runtime.GOOS + "_" + runtime.GOARCH

// A Provider is a verified package in the store. Its files never change.
type Provider struct {
	Address  string // in full, such as registry.terraform.io/hashicorp/aws
	Version  string
	Binary   string // absolute path of the executable
	Hash     string // the package's "h1:" checksum, as in a lock file
	CacheDir string // for what is derived from the package, and dropped with it
}

// installDir returns the place where Terraform looks for a package of the root module in dir.
func installDir(dir, address, version string) string {
	return unpackedDir(filepath.Join(dir, dataDir, "providers"), address, version)
}

// unpackedDir returns the place of a package in a mirror or plugin cache.
func unpackedDir(root, address, version string) string {
	return filepath.Join(root, filepath.FromSlash(address), version, platform)
}

func (c *cache) packageEntry(address, version, hash string) string {
	return c.path(packagesDir, path.Base(address)+"-"+digest(address, version, platform, hash))
}

// A packageRecord says how a package's files looked when their checksum was last found right.
type packageRecord struct{ Seal string }

// seal returns a text that changes with a stored package, even if its program is given back its old time.
func seal(binary string) string { return digest(stamp(filepath.Dir(binary)), changeTime(binary)) }

// findPackage returns a package if the store has it intact. It reads the
// files only if they have been touched, as by restoring a CI job's cache.
func (c *cache) findPackage(address, version, hash string) (Provider, bool) {
	entry := c.packageEntry(address, version, hash)
	var record packageRecord
	binary, err := findExecutable(filepath.Join(entry, filesDir), address)
	if err != nil || readJSON(filepath.Join(entry, recordFile), &record) != nil {
		return Provider{}, false
	}
	if record.Seal != seal(binary) && !reverify(entry, binary, hash) {
		return Provider{}, false
	}
	p := Provider{Address: address, Version: version, Binary: binary, Hash: hash, CacheDir: filepath.Join(entry, "derived")}
	return p, os.MkdirAll(p.CacheDir, 0o700) == nil
}

// reverify reports whether a package still has its checksum, and if so seals it again.
func reverify(entry, binary, hash string) bool {
	if info, err := os.Stat(binary); err == nil && info.Mode()&0o100 == 0 {
		_ = os.Chmod(binary, 0o555) // some archives lose the mode; a failure shows when it is run
	}
	record := packageRecord{seal(binary)}
	sum, err := dirhash.HashDir(filepath.Dir(binary), "", dirhash.Hash1)
	return err == nil && sum == hash && writeJSON(filepath.Join(entry, recordFile), record) == nil
}

// findExecutable picks a package's program as Terraform does: the first file that is named for the provider.
func findExecutable(dir, address string) (string, error) {
	entries, err := os.ReadDir(dir)
	prefix := "terraform-provider-" + path.Base(address)
	for _, entry := range entries {
		rest, named := strings.CutPrefix(entry.Name(), prefix)
		if named && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Join(dir, entry.Name()), nil
		}
	}
	return "", errors.Join(err, fmt.Errorf("the package has no file named %s", prefix))
}

// A selection is a package, with the entry that init wrote for it in the lock file.
type selection struct {
	Provider
	lock lockEntry
}

// admitAll takes into the store the packages that init installed for the root module
// in dir. The caller must have excluded others from their addresses.
func (c *cache) admitAll(dir string, lock lockFile) (map[string]selection, error) {
	selected := map[string]selection{}
	for address, entry := range lock {
		p, err := c.admit(installDir(dir, address, entry.Version), address, entry)
		if err != nil {
			return nil, fmt.Errorf("store provider %s %s: %w", address, entry.Version, err)
		}
		selected[address] = selection{p, entry}
	}
	return selected, nil
}

// admit copies a package into the store, unless it is there. A link would do no good: whoever
// changed the mirror would change the store, and whoever damaged the store would damage the mirror.
func (c *cache) admit(installed, address string, lock lockEntry) (Provider, error) {
	for _, hash := range lock.Hashes {
		if p, found := c.findPackage(address, lock.Version, hash); found {
			return p, nil
		}
	}
	if err := os.MkdirAll(c.path(packagesDir), 0o700); err != nil {
		return Provider{}, err
	}
	arrival, err := os.MkdirTemp(c.path(packagesDir), "new")
	if err != nil {
		return Provider{}, err
	}
	defer os.RemoveAll(arrival)

	hash, err := copyPackage(installed, arrival)
	if err != nil {
		return Provider{}, err
	}
	if !slices.Contains(lock.Hashes, hash) {
		return Provider{}, fmt.Errorf("its checksum %s is not one of those in the lock file", hash)
	}
	binary, err := findExecutable(arrival, address)
	if err != nil {
		return Provider{}, err
	}

	// A damaged package is replaced in its place, where sandboxes have it linked and pinned.
	entry := c.packageEntry(address, lock.Version, hash)
	files := filepath.Join(entry, filesDir)
	if info, err := os.Lstat(entry); err == nil && !info.IsDir() {
		_ = os.Remove(entry) // a failure shows in the next step
	}
	if err := errors.Join(os.MkdirAll(entry, 0o700), os.RemoveAll(files), os.Rename(arrival, files)); err != nil {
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

// copyPackage makes a read-only copy of a package and computes its checksum, both at once.
func copyPackage(src, dst string) (hash string, err error) {
	if src, err = filepath.EvalSymlinks(src); err != nil {
		return "", err
	}
	before := stamp(src)
	names, err := dirhash.DirFiles(src, "")
	if err != nil {
		return "", err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		hash, err = dirhash.HashDir(src, "", dirhash.Hash1)
		return err
	})
	group.Go(func() error {
		for _, name := range names {
			if err := copyReadOnly(filepath.Join(src, name), filepath.Join(dst, name)); err != nil {
				return err
			}
		}
		return nil
	})
	if err = group.Wait(); err == nil && stamp(src) != before {
		err = fmt.Errorf("%s changed while it was being copied", src)
	}
	return hash, err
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
	if err := os.MkdirAll(filepath.Dir(dst), 0o700); err != nil {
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
