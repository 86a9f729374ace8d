// Package fspath compares and resolves the paths of files.
package fspath

import "path/filepath"

// Contains reports whether path is dir or lies within it. It goes by their text.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// From returns path as a process that works in dir takes it.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Real returns the one absolute path that all the names of a file share. The file need not exist.
func Real(path string) string {
	path, _ = filepath.Abs(path) // with no working directory, what uses the path fails
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// CutPattern returns the directory of an argument such as ./..., and whether the argument also means those below it.
func CutPattern(arg string) (dir string, pattern bool) {
	if filepath.Base(arg) == "..." {
		return filepath.Dir(filepath.Clean(arg)), true
	}
	return filepath.Clean(arg), false
}
