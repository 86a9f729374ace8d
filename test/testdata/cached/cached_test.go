package cached

import (
	"os"
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func TestModule(t *testing.T) {
	tftest.PlanExamples(t, tfrunner.Config{Dir: os.Getenv("CACHED_MODULE")})
}
