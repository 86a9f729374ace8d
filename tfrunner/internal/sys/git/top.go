package git

import (
	"os"
	"path/filepath"
)

// Top returns the top of the work tree around the absolute path dir, or "" if there is none. It needs no Git.
func Top(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
