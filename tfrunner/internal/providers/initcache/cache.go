package initcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// The directories of the cache that hold entries. An entry is a directory, and
// is dropped as a whole. Its time of modification is that of its last use.
const (
	packagesDir = "providers" // verified packages, by content
	choicesDir  = "choices"   // what init selected, by provider and where it is installed from
	modulesDir  = "modules"   // remote modules, by their calls
)

const (
	filesDir   = "files"      // within an entry: what was installed
	recordFile = "entry.json" // within an entry: written last, so that without it the entry is litter
	grownFile  = "grown"      // exists if something was added since the last pruning

	limitVar       = "TFRUNNER_CACHE_MB"
	defaultLimitMB = 10 << 10
	lockRetry      = 5 * time.Millisecond
)

var processStart = time.Now()

// A cache is a directory of what init has installed.
type cache struct {
	dir   string
	limit int64     // in bytes
	since time.Time // a choice that nothing pins is current if it was made after this
}

// userCache returns the cache in tfrunner's home.
func userCache() (*cache, error) {
	limit := uint64(defaultLimitMB)
	if text := os.Getenv(limitVar); text != "" {
		var err error
		if limit, err = strconv.ParseUint(text, 10, 32); err != nil {
			return nil, fmt.Errorf("%s is %q, which is not a whole number of megabytes", limitVar, text)
		}
	}
	dir, err := home.Dir("init")
	if err != nil {
		return nil, err
	}
	return &cache{dir: dir, limit: int64(limit) << 20, since: processStart}, nil
}

// open keeps every process from pruning the cache, until the function that it returns is called.
// If the cache has grown, the last of its users then prunes it.
func (c *cache) open(ctx context.Context) (done func(), err error) {
	inUse := flock.New(c.dir + ".lock")
	if _, err := inUse.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("open the init cache: %w", err)
	}
	return func() {
		defer inUse.Close()
		if _, err := os.Stat(c.path(grownFile)); err != nil || inUse.Unlock() != nil {
			return
		}
		if alone, _ := inUse.TryLock(); alone && c.prune() == nil {
			_ = os.Remove(c.path(grownFile)) // if it stays, the next user prunes again
		}
	}, nil
}

func (c *cache) path(names ...string) string { return filepath.Join(c.dir, filepath.Join(names...)) }

// record writes one of an entry's records, and notes that the cache has grown.
func (c *cache) record(path string, value any) error {
	return errors.Join(os.WriteFile(c.path(grownFile), nil, 0o600), writeJSON(path, value))
}

// touch marks an entry as used now. If that fails, it is merely dropped sooner.
func touch(entry string) { _ = os.Chtimes(entry, time.Time{}, time.Now()) }

// current reports whether a choice made at the given time may be used.
func (c *cache) current(made time.Time, pinned bool) bool {
	return pinned || !made.Before(c.since) && !made.After(time.Now())
}

// exclude waits until no other goroutine or process works on any of the keys.
func (c *cache) exclude(ctx context.Context, keys ...string) (unlock func(), err error) {
	return c.lock(ctx, (*flock.Flock).TryLockContext, keys)
}

// share is like exclude, but admits others who only read.
func (c *cache) share(ctx context.Context, keys ...string) (unlock func(), err error) {
	return c.lock(ctx, (*flock.Flock).TryRLockContext, keys)
}

// lock spreads all keys over 256 files, and takes those in order so that no two callers wait for each other.
func (c *cache) lock(ctx context.Context, take func(*flock.Flock, context.Context, time.Duration) (bool, error), keys []string) (func(), error) {
	if err := os.MkdirAll(c.path("locks"), 0o700); err != nil {
		return nil, err
	}
	var names []string
	for _, key := range keys {
		names = append(names, digest(key)[:2])
	}
	slices.Sort(names)

	var held []*flock.Flock
	unlock := func() {
		for _, lock := range held {
			lock.Close()
		}
	}
	for _, name := range slices.Compact(names) {
		lock := flock.New(c.path("locks", name))
		if _, err := take(lock, ctx, lockRetry); err != nil {
			unlock()
			return nil, fmt.Errorf("wait for the init cache: %w", err)
		}
		held = append(held, lock)
	}
	return unlock, nil
}
