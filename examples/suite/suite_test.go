// Package suite runs a module's .tftest.hcl files from go test.
package suite

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func TestSuite(t *testing.T) {
	tftest.RunSuite(t, tfrunner.Config{Dir: "."})
}
