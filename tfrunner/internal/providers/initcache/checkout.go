package initcache

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
)

// Installed returns the providers that Terraform's own init put in a data directory, each with a CacheDir.
// The packages stay where they are, and are not in the store.
//
// It leaves out every provider whose package is missing or does not match the lock file, and those that
// Terraform finds by itself. Terraform then deals with them as it always does.
func Installed(ctx context.Context, tf engine.Terraform, dataDir string) ([]Provider, error) {
	lock, err := readLock(tf.Dir)
	if err != nil || len(lock) == 0 {
		return nil, err
	}
	c, err := userCache()
	if err != nil {
		return nil, err
	}
	done, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()

	var installed []Provider
	supplied := readCLIConfig(tf).supplied
	for _, address := range slices.Sorted(maps.Keys(lock)) {
		version := lock[address].Version
		dir, _ := filepath.EvalSymlinks(unpackedDir(filepath.Join(dataDir, "providers"), address, version))
		binary, err := findExecutable(dir, address)
		if err != nil || slices.Contains(supplied, address) {
			continue
		}
		hash, err := c.checksum(binary)
		if err != nil || !slices.Contains(lock[address].Hashes, hash) {
			continue
		}
		entry := c.path(packagesDir, path.Base(address)+"-derived-"+digest(address, hash))
		if err := os.MkdirAll(entry, 0o700); err != nil {
			return nil, err
		}
		touch(entry)
		installed = append(installed, Provider{Address: address, Version: version, Binary: binary, Hash: hash, CacheDir: entry})
	}
	return installed, nil
}

// checksum returns the "h1:" checksum of the package that holds binary. It reads the files only if they have been touched.
func (c *cache) checksum(binary string) (hash string, err error) {
	entry := c.path(choicesDir, "checksum-"+digest(binary, seal(binary)))
	if readJSON(filepath.Join(entry, recordFile), &hash) == nil {
		touch(entry)
		return hash, nil
	}
	if hash, err = dirhash.HashDir(filepath.Dir(binary), "", dirhash.Hash1); err != nil {
		return "", err
	}
	return hash, c.record(filepath.Join(entry, recordFile), hash)
}
