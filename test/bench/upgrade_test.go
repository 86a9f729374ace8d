//go:build unix

package bench

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

var upgradeCases = flag.Int("upgrade-cases", 6, "callers of BenchmarkUpgrade")

// BenchmarkUpgrade checks a release of an AWS module that adds a tag, from the making of its sandboxes to their removal.
// For each of the same callers, plain Terraform applies the old release on moto and plans the new one. It runs init
// beforehand, and destroys nothing. The target is a ratio of 20.
func BenchmarkUpgrade(b *testing.B) {
	moto, binary := testenv.StartMoto(b), testenv.Engine(b).Path
	text, err := os.ReadFile("testdata/aws-switches/main.tf")
	require.NoError(b, err)
	old := map[string]string{"main.tf": string(text)}
	next := map[string]string{"main.tf": strings.ReplaceAll(string(text), "= var.tags", `= merge(var.tags, { Release = "2" })`)}
	from, cfg, dir := testenv.Files(b, old), tfrunner.Config{Dir: testenv.Files(b, next), Binary: binary}, testenv.Files(b, old)

	var env environment
	for name, value := range moto.Env() {
		env = append(env, name+"="+value)
	}
	upgrade := func(cases int) []tfupgrade.Caller {
		result, err := tfupgrade.Run(b.Context(), cfg, tfupgrade.Options{From: from, Cases: cases})
		require.NoError(b, err)
		require.Len(b, result.Callers, cases)
		require.Empty(b, result.Breaks)
		return result.Callers
	}
	env.run(b, dir, binary, "init")
	upgrade(1) // fills the init cache

	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		callers := upgrade(*upgradeCases)
		ours += time.Since(start)

		for _, caller := range callers {
			values, err := caller.Vars.Render(tfvars.JSON)
			require.NoError(b, err)
			testenv.Write(b, dir, map[string]string{"terraform.tfvars.json": string(values), "main.tf": old["main.tf"]})
			start = time.Now()
			env.run(b, dir, binary, "apply", "-input=false", "-auto-approve")
			testenv.Write(b, dir, next)
			env.run(b, dir, binary, "plan", "-input=false")
			theirs += time.Since(start)

			reset, err := http.Post(moto.URL+"/moto-api/reset", "", nil)
			require.NoError(b, err)
			require.NoError(b, reset.Body.Close())
			require.NoError(b, os.Remove(filepath.Join(dir, "terraform.tfstate")))
		}
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(theirs)/float64(b.N), "plain-ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "ratio")
}
