// Package reads finds the local files that the apply of a plan will read, and tells later whether they are the same.
//
// A saved plan holds the configuration and the planned values. It does not hold a chart, an archive or a script
// that one of those names, nor a template that is rendered only during the apply.
package reads

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// A Binding is the files that an apply reads, as they were at the review. Saved plans hold it, so its form must stay readable.
// A path is relative to the root module, unless it is outside the repository.
type Binding struct {
	Files map[string]string `json:"files,omitempty"` // the digest of each, or absent or written
	Dirs  map[string]bool   `json:"dirs,omitempty"`  // those that may gain no file, and whether their clutter counts too
}

const (
	absent  = "absent"
	written = "written" // by the apply itself, so that what is there now does not matter
)

// maxNamed is the number of files that an error names.
const maxNamed = 10

// Check fails if the files around the root module in dir are not those that were bound.
func (b Binding) Check(dir string) error {
	var faults []string
	for name, want := range b.Files {
		if want == written {
			continue
		}
		switch got, err := digest(fspath.From(dir, name)); {
		case err != nil:
			return err
		case got == want:
		case got == absent:
			faults = append(faults, name+" is missing")
		case want == absent:
			faults = append(faults, name+" is new")
		default:
			faults = append(faults, name+" has changed")
		}
	}
	for name, whole := range b.Dirs {
		files, err := list(fspath.From(dir, name), whole)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, file := range files {
			if file = filepath.ToSlash(filepath.Join(name, file)); b.Files[file] == "" {
				faults = append(faults, file+" is new")
			}
		}
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	if faults = slices.Compact(faults); len(faults) > maxNamed {
		faults = append(faults[:maxNamed], fmt.Sprintf("and %d more", len(faults)-maxNamed))
	}
	return errors.New("its apply reads files that are not as they were when it was saved:\n  " + strings.Join(faults, "\n  "))
}

func digest(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return absent, nil //nolint:nilerr // nothing that Terraform could read is there
	case !info.Mode().IsRegular():
		return "no file", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

var (
	// bookkeeping matches what Git and Terraform keep for themselves, which differs from one checkout to the next.
	bookkeeping = regexp.MustCompile(`^\.git$|^\.terraform|^\.terragrunt|\.tfstate(\.|$)`)
	// clutter matches what a command or a chart does not depend on, or makes again. An archive takes it all.
	clutter = regexp.MustCompile(`(?i)^(readme|changelog)(\.(md|txt|rst|adoc))?$|^(node_modules|__pycache__|\.venv|\.DS_Store)$`)
)

// list returns the files below dir, through links too. Unless whole is set it leaves out clutter.
func list(dir string, whole bool) (files []string, err error) {
	entered := map[string]bool{}
	var walk func(below string) error
	walk = func(below string) error {
		resolved, err := filepath.EvalSymlinks(filepath.Join(dir, below))
		if err != nil || entered[resolved] {
			return err
		}
		entered[resolved] = true
		entries, err := os.ReadDir(resolved)
		for _, entry := range entries {
			name := filepath.Join(below, entry.Name())
			switch info, broken := os.Stat(filepath.Join(dir, name)); {
			case broken != nil || bookkeeping.MatchString(entry.Name()) || !whole && clutter.MatchString(entry.Name()):
			case info.IsDir():
				err = errors.Join(err, walk(name))
			case info.Mode().IsRegular():
				files = append(files, name)
			}
		}
		return err
	}
	err = walk("")
	return files, err
}
