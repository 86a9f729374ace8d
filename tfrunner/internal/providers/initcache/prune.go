package initcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

const (
	pinsDir   = "pins" // within a package's entry: a file for each sandbox, holding the path of its directory
	maxUnused = 30 * 24 * time.Hour
	blockSize = 4 << 10 // the least that a file or directory takes
)

// pin keeps p in the store for as long as the directory owner exists.
func (c *cache) pin(p Provider, owner string) error {
	entry := c.packageEntry(p.Address, p.Version, p.Hash)
	touch(entry)
	if owner == "" {
		return nil
	}
	owner, err := filepath.Abs(owner)
	if err != nil {
		return err
	}
	dropDeadPins(entry)
	return atomicfile.Write(filepath.Join(entry, pinsDir, digest(owner)), []byte(owner))
}

// dropDeadPins removes the pins whose owners are gone, and reports whether any remain.
func dropDeadPins(entry string) (pinned bool) {
	pins, _ := os.ReadDir(filepath.Join(entry, pinsDir))
	for _, pin := range pins {
		path := filepath.Join(entry, pinsDir, pin.Name())
		owner, err := os.ReadFile(path)
		if err == nil && pin.Name() == digest(string(owner)) { // else it is being written, or is torn
			if _, err := os.Stat(string(owner)); errors.Is(err, fs.ErrNotExist) {
				_ = os.Remove(path) // another process may have been first
				continue
			}
		}
		pinned = true
	}
	return pinned
}

// prune drops entries, least recently used first, until the cache is within
// its limit and none is long unused. It never drops one that is pinned.
func (c *cache) prune() error {
	type entry struct {
		path string
		used time.Time
		size int64
	}
	var entries []entry
	var total int64
	for _, kind := range []string{packagesDir, choicesDir, modulesDir} {
		names, _ := os.ReadDir(c.path(kind))
		for _, name := range names {
			if info, err := name.Info(); err == nil {
				path := c.path(kind, name.Name())
				entries = append(entries, entry{path, info.ModTime(), diskSize(path)})
				total += entries[len(entries)-1].size
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })

	for _, e := range entries {
		if total <= c.limit && time.Since(e.used) < maxUnused || dropDeadPins(e.path) {
			continue
		}
		if err := errors.Join(os.RemoveAll(filepath.Join(e.path, recordFile)), os.RemoveAll(e.path)); err != nil {
			return err
		}
		total -= e.size
	}
	return nil
}

func diskSize(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is not counted
		}
		if info, err := entry.Info(); err == nil {
			size += max(info.Size(), blockSize)
		}
		return nil
	})
	return size
}
