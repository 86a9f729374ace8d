package providers

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// A diskCache is a directory of cached answers from one provider binary, shared between processes.
// It keeps those used last. An entry that is damaged, or cannot be written, is simply missing.
type diskCache struct {
	dir      string // "" for a diskCache that keeps nothing
	capacity int
}

func newDiskCache(cacheDir, name string, capacity int) diskCache {
	if cacheDir == "" {
		return diskCache{}
	}
	return diskCache{dir: filepath.Join(cacheDir, name), capacity: capacity}
}

func (s diskCache) get(key string) ([]byte, bool) {
	if s.dir == "" {
		return nil, false
	}
	path := filepath.Join(s.dir, key)
	data, err := os.ReadFile(path)
	if err != nil || len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it is dropped early
	return data[crc32.Size:], true
}

func (s diskCache) put(key string, data []byte) {
	if s.dir == "" {
		return
	}
	_ = atomicfile.Write(filepath.Join(s.dir, key), append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...))
	s.prune()
}

func (s diskCache) prune() {
	entries, _ := os.ReadDir(s.dir)
	if len(entries) <= s.capacity {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(s.capacity, len(files)):] {
		os.Remove(filepath.Join(s.dir, old.Name()))
	}
}

// fill returns an entry, and makes it if need be. Of those who want it at once, only one does the work.
func (s diskCache) fill(ctx context.Context, key string, produce func() ([]byte, error)) ([]byte, error) {
	if data, ok := s.get(key); ok {
		return data, nil
	}
	if s.dir != "" {
		lock := flock.New(s.dir + ".lock")
		defer lock.Close()
		_, _ = lock.TryLockContext(ctx, 10*time.Millisecond) // without it, the work is only repeated
		if data, ok := s.get(key); ok {
			return data, nil
		}
	}
	data, err := produce()
	if err == nil {
		s.put(key, data)
	}
	return data, err
}
