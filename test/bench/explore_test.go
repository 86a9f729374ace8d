//go:build unix

package bench

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
)

var plainPlans = flag.Int("plain-plans", 5, "plans that BenchmarkExplore times with plain Terraform, and scales to 100")

// BenchmarkExplore explores an AWS module with 100 cases, from the making of its sandboxes to their removal. Plain
// Terraform runs init beforehand, and then plans the base input over and over. The target is a ratio of 15.
func BenchmarkExplore(b *testing.B) {
	testenv.NeedProviders(b, "aws")
	require.Positive(b, *plainPlans, "-plain-plans")
	binary, dir := testenv.Engine(b).Path, b.TempDir()
	require.NoError(b, os.CopyFS(dir, os.DirFS("testdata/aws-switches")))
	cloud := httptest.NewServer(http.NotFoundHandler())
	defer cloud.Close()
	env := environment{"AWS_ENDPOINT_URL=" + cloud.URL, "AWS_ACCESS_KEY_ID=benchmark", "AWS_SECRET_ACCESS_KEY=not-a-real-key", "AWS_EC2_METADATA_DISABLED=true"}
	explore := func(cases int) {
		cfg := tfrunner.Config{Dir: "testdata/aws-switches", Binary: binary, Mocks: []tfrunner.Mock{{Provider: "aws"}}}
		result, err := tfexplore.Run(b.Context(), cfg, tfexplore.Options{Cases: cases})
		require.NoError(b, err)
		require.Equal(b, cases, result.Cases)
		require.Empty(b, result.Findings)
	}
	env.run(b, dir, binary, "init")
	explore(1) // fills the init cache

	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		explore(tfexplore.DefaultCases)
		ours += time.Since(start)

		start = time.Now()
		for range *plainPlans {
			env.run(b, dir, binary, "plan", "-input=false")
		}
		theirs += time.Since(start) * tfexplore.DefaultCases / time.Duration(*plainPlans)
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(theirs)/float64(b.N), "plain-ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "ratio")
}
