//go:build unix

package initcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func overwrite(path, content string) error {
	if err := os.Chmod(path, 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0)
}

func TestDamageHeals(t *testing.T) {
	m := newMachine(t)
	original := m.publish(anvil, "1.0.0", "one")
	live := m.sandbox(requiring(anvil, ""))
	p := m.init(live).Providers[0]

	for name, damage := range map[string]func() error{
		"changed program": func() error { return overwrite(p.Binary, "two") },
		"changed program with its old time": func() error {
			info, _ := os.Stat(p.Binary)
			for sealed := changeTime(p.Binary); changeTime(p.Binary) == sealed; { // the kernel's clock is coarse
				if err := overwrite(p.Binary, "two"); err != nil {
					return err
				}
			}
			return errors.Join(os.Chmod(p.Binary, info.Mode()), os.Chtimes(p.Binary, time.Time{}, info.ModTime()))
		},
		"extra file":      func() error { return os.WriteFile(p.Binary+"_v0", nil, 0o700) },
		"no cache at all": func() error { return os.RemoveAll(m.cache.dir) },
		"every file torn": func() error {
			return filepath.WalkDir(m.cache.dir, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				return overwrite(path, "{")
			})
		},
	} {
		require.NoError(t, damage(), name)
		assert.Equal(t, p, m.provider(requiring(anvil, "")), name)
		assert.Equal(t, "one", m.read(installDir(live.Terraform.Dir, anvil, "1.0.0"), "terraform-provider-anvil"), name)
		assert.NoFileExists(t, p.Binary+"_v0", name)
		assert.Equal(t, "one", m.read(original), name)
	}
}

func TestARestoredCacheIsVerifiedAndKept(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "one")
	p := m.provider(requiring(anvil, ""))
	m.runs()
	require.NoError(t, os.Chtimes(p.Binary, time.Time{}, time.Unix(1, 0)))
	require.NoError(t, os.Chmod(p.Binary, 0o644))

	assert.Equal(t, p, m.provider(requiring(anvil, "")))
	assert.Empty(t, m.runs())
	info, err := os.Stat(p.Binary)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o555), info.Mode())
}

func TestTheCacheIsBoundedButKeepsWhatSandboxesNeed(t *testing.T) {
	m := newMachine(t)
	m.cache.limit = 3 << 19
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		m.publish(anvil, version, version+strings.Repeat(" ", 1<<20))
	}
	upgraded := m.sandbox(requiring(anvil, "1.0.0"))
	one := m.init(upgraded).Providers[0]
	again := m.sandbox(requiring(anvil, "2.0.0"))
	again.Pin = upgraded.Pin
	two := m.init(again).Providers[0]
	assert.FileExists(t, one.Binary, "teardown may go back to the first version")
	assert.FileExists(t, two.Binary)

	require.NoError(t, os.RemoveAll(upgraded.Pin))
	three := m.provider(requiring(anvil, "3.0.0"))
	assert.NoFileExists(t, one.Binary)
	assert.NoFileExists(t, two.Binary)
	assert.FileExists(t, three.Binary)
	assert.Equal(t, one, m.provider(requiring(anvil, "1.0.0")))
}

func TestWhatIsLongUnusedIsDroppedOnceNobodyUsesTheCache(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "anvil")
	m.publish(rocket, "1.0.0", "rocket")
	req := m.sandbox(requiring(anvil, ""))
	req.Pin = ""
	old := m.init(req).Providers[0]
	require.NoError(t, os.Chtimes(filepath.Dir(old.CacheDir), time.Time{}, time.Now().Add(-2*maxUnused)))

	done, err := m.cache.open(t.Context())
	require.NoError(t, err)
	m.provider(requiring(rocket, ""))
	assert.FileExists(t, old.Binary)
	done()
	assert.NoFileExists(t, old.Binary)
}

func TestTheLimitComesFromTheEnvironment(t *testing.T) {
	t.Setenv(limitVar, "3")
	c, err := userCache()
	require.NoError(t, err)
	assert.EqualValues(t, 3<<20, c.limit)

	t.Setenv(limitVar, "3GB")
	_, err = Init(t.Context(), Request{})
	require.EqualError(t, err, `TFRUNNER_CACHE_MB is "3GB", which is not a whole number of megabytes`)
}
