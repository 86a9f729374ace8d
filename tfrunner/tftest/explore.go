package tftest

import (
	"testing"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
)

// Explore plans the module with generated inputs, and fails the test for each finding: a plan that fails though the
// module accepts the input, or a failed check. The variables of cfg are the base input. See [tfexplore.Run].
func Explore(t testing.TB, cfg tfrunner.Config, o tfexplore.Options) *tfexplore.Result {
	t.Helper()
	if o.OnProgress == nil {
		o.OnProgress = func(p tfexplore.Progress) {
			if p.Message != "" {
				t.Log(p.Message)
			}
		}
	}
	result, err := tfexplore.Run(t.Context(), cfg, o)
	if result != nil {
		t.Logf("explored: %v", result)
		for _, finding := range result.Findings {
			t.Error(finding)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}
