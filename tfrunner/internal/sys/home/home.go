// Package home locates the private directories that hold tfrunner's caches and ledger.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Root returns TFRUNNER_HOME as an absolute path, or else tfrunner's place in the user's cache.
func Root() (string, error) {
	root := os.Getenv("TFRUNNER_HOME")
	cache, err := os.UserCacheDir()
	if root == "" && err != nil {
		return "", fmt.Errorf("set TFRUNNER_HOME to a directory for tfrunner's files: %w", err)
	}
	return filepath.Abs(cmp.Or(root, filepath.Join(cache, "tfrunner")))
}

// Dir returns the named directory under [Root], creating it for this user alone.
func Dir(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("prepare tfrunner's home (TFRUNNER_HOME moves it): %w", err)
	}
	return filepath.EvalSymlinks(dir)
}
