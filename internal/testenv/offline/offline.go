// Package offline turns off Terraform's check for updates before any test begins. TestMain would be
// too late, because Terratest runs Terraform while it is being imported. Packages are initialized
// in the order of their paths as their imports allow, which puts this one before os/exec.
package offline

import "os"

func init() { os.Setenv("CHECKPOINT_DISABLE", "1") }
