//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// BenchmarkSuite compares `tfrunner test ./...` with `terraform init && terraform test` in each module, on mocked AWS suites.
// Both start with full caches: the engine has a plugin cache and a lock file.
func BenchmarkSuite(b *testing.B) {
	testenv.NeedProviders(b, "aws")
	testenv.NeedVersion(b, "1.7", "1.8")
	program := buildCommand(b)

	table := "\n| Work | terraform test | tfrunner test | Ratio | Target |\n|---|---|---|---|---|\n"
	for _, w := range []suiteWorkload{
		{name: "aws-suite-of-12-runs", modules: 1, runs: 12, rounds: *rounds, target: 5},
		{name: "20-aws-modules", modules: 20, runs: 2, rounds: 1, target: 10}, // the loop takes over a minute
	} {
		b.Run(w.name, func(b *testing.B) {
			var theirs, ours cost
			for b.Loop() {
				theirs, ours = w.compare(b, program)
			}
			ratio, verdict := float64(theirs.Wall)/float64(ours.Wall), ""
			if ratio < w.target {
				verdict = ", missed"
			}
			b.ReportMetric(float64(ours.Wall), "ns/op")
			b.ReportMetric(float64(theirs.Wall), "terraform-ns/op")
			b.ReportMetric(ratio, "ratio")
			table += fmt.Sprintf("| %s | %.2f s | %.2f s | %.1fx | %gx%s |\n", w.name, theirs.Wall.Seconds(), ours.Wall.Seconds(), ratio, w.target, verdict)
		})
	}
	fmt.Println(table)
}

type suiteWorkload struct {
	name                  string
	modules, runs, rounds int
	target                float64
}

// compare returns the median costs of the engine alone and of tfrunner.
func (w suiteWorkload) compare(b *testing.B, program string) (theirs, ours cost) {
	root, engine, env := b.TempDir(), testenv.Engine(b).Path, ownCaches(b)
	dirs := w.write(b, root, func(dir string) { env.run(b, dir, engine, "init") })
	env.run(b, dirs[0], program, "test")

	var plain, warm []cost
	passed := fmt.Sprintf(" %d passed", w.runs)
	for range w.rounds {
		for _, dir := range dirs {
			require.NoError(b, os.RemoveAll(filepath.Join(dir, ".terraform")))
		}
		start := time.Now()
		out := env.run(b, root, program, "test", "-v", "./...")
		warm = append(warm, cost{Wall: time.Since(start)})
		require.Equal(b, w.modules, strings.Count(out, "Runs:"+passed), out)

		start = time.Now()
		for _, dir := range dirs {
			env.run(b, dir, engine, "init")
			require.Contains(b, env.run(b, dir, engine, "test", "-no-color"), passed)
		}
		plain = append(plain, cost{Wall: time.Since(start)})
	}
	return medians(plain), medians(warm)
}

// write makes the modules, each with one test file and the lock file that initialize makes. No two runs have the same values.
func (w suiteWorkload) write(b *testing.B, root string, initialize func(dir string)) (dirs []string) {
	var lock []byte
	for m := range w.modules {
		dir := filepath.Join(root, fmt.Sprint("module-", m))
		require.NoError(b, os.CopyFS(dir, os.DirFS("testdata/suite")))
		suite := `mock_provider "aws" {}`
		for r := range w.runs {
			suite += fmt.Sprintf(benchmarkRun, r, []string{"plan", "apply"}[r%2], fmt.Sprintf("bucket-%d-%d", m, r))
		}
		if m == 0 {
			initialize(dir)
			var err error
			lock, err = os.ReadFile(filepath.Join(dir, ".terraform.lock.hcl"))
			require.NoError(b, err)
		}
		testenv.Write(b, dir, map[string]string{"tests/main.tftest.hcl": suite, ".terraform.lock.hcl": string(lock)})
		dirs = append(dirs, dir)
	}
	return dirs
}

const benchmarkRun = `
run "run_%d" {
  command = %s
  variables {
    name   = %[3]q
    queues = ["in", "out"]
  }
  assert {
    condition     = aws_sqs_queue.this["in"].name == "%[3]s-in"
    error_message = "Wrong name."
  }
}
`
