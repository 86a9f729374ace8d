//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// BenchmarkMutate compares `tfrunner test -mutate` with one `terraform test` for each mutant that it counts, on a mocked
// AWS suite of two runs. Terraform's side is the median of a few, scaled up, in a directory that is initialized already.
func BenchmarkMutate(b *testing.B) {
	const target = 20
	testenv.NeedProviders(b, "aws")
	testenv.NeedVersion(b, "1.7", "1.8")
	program, engine := filepath.Join(b.TempDir(), "tfrunner"), testenv.Engine(b).Path
	out, err := exec.Command("go", "build", "-o", program, "../../tfrunner/cmd/tfrunner").CombinedOutput()
	require.NoError(b, err, "%s", out)
	env := append(os.Environ(), "TFRUNNER_BINARY="+engine, "TFRUNNER_HOME="+b.TempDir(), "TF_PLUGIN_CACHE_DIR="+b.TempDir())
	run := func(dir, program string, args ...string) (string, cost) {
		cmd, start := exec.Command(program, args...), time.Now()
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.Output()
		require.NoError(b, err, "%s", out)
		return string(out), cost{Wall: time.Since(start)}
	}
	dir := suiteWorkload{modules: 1, runs: 2}.write(b, b.TempDir(), func(dir string) { run(dir, engine, "init") })[0]
	run(dir, program, "test")

	var plain, mutating []cost
	var caught, survived int
	for b.Loop() {
		for range *rounds {
			_, took := run(dir, engine, "test")
			report, ours := run(dir, program, "test", "-mutate")
			plain, mutating = append(plain, took), append(mutating, ours)
			_, err := fmt.Sscanf(report[strings.LastIndex(report, "Mutants:"):], "Mutants: %d caught, %d survived", &caught, &survived)
			require.NoError(b, err)
		}
	}
	require.Positive(b, caught)
	theirs, ours := medians(plain).Wall*time.Duration(caught+survived), medians(mutating).Wall
	ratio, verdict := float64(theirs)/float64(ours), ""
	if ratio < target {
		verdict = ", missed"
	}
	b.ReportMetric(float64(ours), "ns/op")
	b.ReportMetric(float64(theirs), "terraform-ns/op")
	b.ReportMetric(ratio, "ratio")
	fmt.Printf("\n| Work | terraform test for each | tfrunner test -mutate | Ratio | Target |\n|---|---|---|---|---|\n| %d mutants | %.1f s | %.2f s | %.1fx | %dx%s |\n\n",
		caught+survived, theirs.Seconds(), ours.Seconds(), ratio, target, verdict)
}
