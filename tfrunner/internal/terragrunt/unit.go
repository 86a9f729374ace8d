// Package terragrunt turns a Terragrunt unit into a plain root module and its variables.
// Terragrunt itself evaluates the unit, with `render --json`; none of its language is parsed here.
package terragrunt

import (
	"os"
	"path/filepath"
)

// configFile returns the path of the Terragrunt configuration in dir, or "".
func configFile(dir string) string {
	for _, name := range []string{"terragrunt.hcl.json", "terragrunt.hcl"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// IsUnit reports whether dir holds a Terragrunt configuration.
func IsUnit(dir string) bool { return dir != "" && configFile(dir) != "" }
