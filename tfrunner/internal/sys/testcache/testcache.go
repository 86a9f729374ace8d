// Package testcache tells `go test` which files a result depends on.
package testcache

import (
	"os"
	"path/filepath"
)

// DependOn makes `go test` run the calling test again once the file or directory at path changes.
//
// The go command watches the files that a test opens, but only those within its Go module, and
// Terraform modules often lie outside that. It judges by the text of an absolute path, so one that
// goes by way of the working directory is always watched.
func DependOn(path string) {
	wd, err := os.Getwd()
	if err != nil {
		return
	}
	if filepath.IsAbs(path) {
		physical, _ := filepath.EvalSymlinks(wd)
		if path, err = filepath.Rel(physical, path); err != nil {
			return
		}
	}
	_, _ = os.Stat(wd + string(filepath.Separator) + path) // the call is what is recorded
}
