package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

// TerragruntDir returns the directory of the Terragrunt that TFRUNNER_TEST_TERRAGRUNT names, or of the one on PATH, or "".
func TerragruntDir() string {
	program, err := exec.LookPath(cmp.Or(os.Getenv("TFRUNNER_TEST_TERRAGRUNT"), "terragrunt"))
	if err != nil {
		return ""
	}
	return filepath.Dir(program)
}

// NeedTerragrunt returns a PATH with Terragrunt first. Without that program it skips the test, as [NeedProviders] does.
func NeedTerragrunt(t T) (path string) {
	t.Helper()
	dir := TerragruntDir()
	if dir == "" {
		lacking(t)("set TFRUNNER_TEST_TERRAGRUNT to terragrunt")
	}
	return dir + string(filepath.ListSeparator) + os.Getenv("PATH")
}
