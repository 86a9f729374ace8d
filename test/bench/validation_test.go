package bench

import (
	"os"
	"testing"
	"time"

	"github.com/gruntwork-io/terratest/modules/logger"
	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// BenchmarkValidation judges 100 different inputs to examples/cdn-origins, half of them bad. The module has
// no provider, and Terratest runs init once and then a plan for each input, so this is Terratest at its best.
func BenchmarkValidation(b *testing.B) {
	const module = "../../examples/cdn-origins"
	cases := make([]tftest.VarCase, 100)
	for i := range cases {
		origin := map[string]any{"type": "ipaddr", "content": "192.0.2.1", "port": 65486 + i}
		cases[i].Vars = tfvars.Values{"domain": "www.example.com", "origins": []any{origin}}
		if i >= len(cases)/2 {
			cases[i].Rejected = "from 1 to 65535"
		}
	}
	binary := testenv.Engine(b).Path

	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		tftest.ValidateVars(b, tfrunner.Config{Dir: module, Binary: binary}, cases)
		ours += time.Since(start)

		options := &terraform.Options{TerraformBinary: binary, TerraformDir: b.TempDir(), Logger: logger.Discard, NoColor: true}
		require.NoError(b, os.CopyFS(options.TerraformDir, os.DirFS(module)))
		start = time.Now()
		terraform.Init(b, options)
		for _, c := range cases {
			options.Vars = c.Vars.(tfvars.Values)
			if _, err := terraform.PlanE(b, options); c.Rejected == "" {
				require.NoError(b, err)
			} else {
				require.ErrorContains(b, err, c.Rejected)
			}
		}
		theirs += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "tfrunner-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "terratest-s")
	b.ReportMetric(float64(theirs)/float64(ours), "x")
}
