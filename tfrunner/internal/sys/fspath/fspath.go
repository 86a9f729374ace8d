// Package fspath compares the paths of files by their text.
package fspath

import "path/filepath"

// Contains reports whether path is dir or lies within it.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
