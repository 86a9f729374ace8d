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

// BenchmarkValidation judges 100 different inputs to examples/cdn-origins, half of them bad. Terratest runs init
// once and then a plan for each input. Its time depends on the module's providers, and tfrunner's does not.
func BenchmarkValidation(b *testing.B) {
	cases := make([]tftest.VarCase, 100)
	for i := range cases {
		origin := map[string]any{"type": "ipaddr", "content": "192.0.2.1", "port": 65486 + i}
		cases[i].Vars = tfvars.Values{"domain": "www.example.com", "origins": []any{origin}}
		if i >= len(cases)/2 {
			cases[i].Rejected = "from 1 to 65535"
		}
	}
	b.Run("no-provider", func(b *testing.B) { compareValidation(b, "", cases) })
	b.Run("tls-provider", func(b *testing.B) {
		testenv.NeedProviders(b, "tls")
		compareValidation(b, `resource "tls_private_key" "cdn" { algorithm = "ECDSA" }`, cases)
	})
}

func compareValidation(b *testing.B, resources string, cases []tftest.VarCase) {
	binary, dir := testenv.Engine(b).Path, testenv.Files(b, map[string]string{"more.tf": resources})
	require.NoError(b, os.CopyFS(dir, os.DirFS("../../examples/cdn-origins")))
	options := &terraform.Options{TerraformBinary: binary, TerraformDir: dir, Logger: logger.Discard, NoColor: true}
	discardStdout(b)
	terraform.InitContext(b, b.Context(), options)

	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		tftest.ValidateVars(b, tfrunner.Config{Dir: dir, Binary: binary}, cases)
		ours += time.Since(start)

		start = time.Now()
		for _, c := range cases {
			options.Vars = c.Vars.(tfvars.Values)
			if _, err := terraform.PlanContextE(b, b.Context(), options); c.Rejected == "" {
				require.NoError(b, err)
			} else {
				require.ErrorContains(b, err, c.Rejected)
			}
		}
		theirs += time.Since(start)
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(theirs)/float64(b.N), "terratest-ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "ratio")
}

// discardStdout keeps out of the results what Terratest prints whatever its Logger.
func discardStdout(b *testing.B) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(b, err)
	stdout := os.Stdout
	os.Stdout = null
	b.Cleanup(func() {
		os.Stdout = stdout
		null.Close()
	})
}
