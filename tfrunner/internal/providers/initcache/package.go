package initcache

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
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
