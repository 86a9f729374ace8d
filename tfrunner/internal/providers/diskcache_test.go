package providers

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDiskCacheFillsOnceAndHeals(t *testing.T) {
	t.Parallel()
	s := newDiskCache(t.TempDir(), "diskCache", 2)
	var produced atomic.Int32
	fill := func() {
		data, err := s.fill(t.Context(), "key", func() ([]byte, error) {
			produced.Add(1)
			return []byte("answer"), nil
		})
		assert.NoError(t, err)
		assert.Equal(t, "answer", string(data))
	}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(fill)
	}
	wg.Wait()
	assert.EqualValues(t, 1, produced.Load())

	for _, size := range []int64{7, 0} {
		require.NoError(t, os.Truncate(filepath.Join(s.dir, "key"), size))
		fill()
	}
	assert.EqualValues(t, 3, produced.Load())
}

func TestDiskCacheKeepsWhatWasUsedLast(t *testing.T) {
	t.Parallel()
	s := newDiskCache(t.TempDir(), "diskCache", 2)
	for i, key := range []string{"a", "b"} {
		s.put(key, nil)
		require.NoError(t, os.Chtimes(filepath.Join(s.dir, key), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	s.get("a")
	s.put("c", nil)
	for key, want := range map[string]bool{"a": true, "b": false, "c": true} {
		_, ok := s.get(key)
		assert.Equal(t, want, ok, key)
	}
}
