package terragrunt

import (
	"iter"
	"os"
	"path/filepath"
)

const (
	unitFile   = "terragrunt.hcl"
	stackFile  = "terragrunt.stack.hcl"
	valuesFile = "terragrunt.values.hcl"
	stackDir   = ".terragrunt-stack"
	cacheDir   = ".terragrunt-cache"
)

// configFile returns the name of the Terragrunt configuration in dir, or "".
func configFile(dir string) string {
	for _, name := range []string{unitFile + ".json", unitFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return name
		}
	}
	return ""
}

// IsUnit reports whether dir holds a Terragrunt configuration.
func IsUnit(dir string) bool { return dir != "" && configFile(dir) != "" }

// IsStack reports whether dir holds a file from which Terragrunt generates units.
func IsStack(dir string) bool { return exists(filepath.Join(dir, stackFile)) }

// unitDir returns the directory of a dependency, which may be named by its file.
func unitDir(path string) string {
	if name := filepath.Base(path); name == unitFile || name == unitFile+".json" || name == stackFile {
		return filepath.Dir(path)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// ancestors yields dir and each directory above it.
func ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}
