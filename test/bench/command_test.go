//go:build unix

package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// BenchmarkRun compares `tfrunner run` with Terraform's init, apply, plan and destroy on 700 objects
// that pass through the proxy and the journal. The target is 4x.
func BenchmarkRun(b *testing.B) {
	testenv.NeedProviders(b, "random")
	module := map[string]string{"main.tf": `
		resource "random_id" "this" {
		  count       = 700
		  byte_length = 8
		}`}
	program, terraform := buildCommand(b), testenv.Engine(b).Path
	ours := func() { require.Contains(b, run(b, testenv.Files(b, module), program, "run", "."), "700 to add") }
	ours() // which fills the cache
	compare(b, func() {
		dir := testenv.Files(b, module)
		run(b, dir, terraform, "init")
		require.Contains(b, run(b, dir, terraform, "apply", "-auto-approve", "-no-color"), "700 added")
		run(b, dir, terraform, "plan", "-detailed-exitcode")
		require.Contains(b, run(b, dir, terraform, "destroy", "-auto-approve", "-no-color"), "700 destroyed")
	}, ours)
}

// buildCommand returns the path of a new tfrunner command.
func buildCommand(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "tfrunner")
	run(b, "../..", "go", "build", "-buildvcs=false", "-o", program, "./tfrunner/cmd/tfrunner")
	return program
}

// An environment holds the variables that a program gets beside the benchmark's own, as NAME=VALUE.
type environment []string

// run runs a program in the benchmark's own environment.
var run = environment{}.run

// ownCaches is an environment in which tfrunner and the engine start with empty caches.
func ownCaches(b *testing.B) environment {
	return environment{"TFRUNNER_BINARY=" + testenv.Engine(b).Path, "TFRUNNER_HOME=" + b.TempDir(), "TF_PLUGIN_CACHE_DIR=" + b.TempDir()}
}

// run returns the output of a program, which must succeed.
func (e environment) run(b *testing.B, dir, program string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), e...)
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", out)
	return string(out)
}

// compare times Terraform and tfrunner by turns, and reports their medians and the ratio.
func compare(b *testing.B, terraform, tfrunner func()) {
	var theirs, ours []cost
	for b.Loop() {
		for range *rounds {
			theirs, ours = append(theirs, timed(terraform)), append(ours, timed(tfrunner))
		}
	}
	b.ReportMetric(float64(medians(ours).Wall), "ns/op")
	b.ReportMetric(float64(medians(theirs).Wall), "terraform-ns/op")
	b.ReportMetric(float64(medians(theirs).Wall)/float64(medians(ours).Wall), "ratio")
}

func timed(work func()) cost {
	start := time.Now()
	work()
	return cost{Wall: time.Since(start)}
}
