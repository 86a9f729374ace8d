// Package suite runs a module's .tftest.hcl files from go test.
package suite

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func TestSuite(t *testing.T) {
	testenv.NeedVersion(t, "1.6", "1.6") // only because this repository also tests older engines
	tftest.RunSuite(t, tfrunner.Config{Dir: "."})
}
