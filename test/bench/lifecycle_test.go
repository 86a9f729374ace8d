//go:build unix

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

var rounds = flag.Int("rounds", 3, "times that BenchmarkLifecycle runs each library on each workload")

// A workload is one row of the table.
type workload struct {
	name      string
	module    string // in testdata
	providers []string
	tests     int
	resources int     // in the module; the default is 3
	memory    float64 // the most that tfrunner aims to use, as a multiple of Terratest's; 0 leaves it unmeasured
	cold      bool    // tfrunner starts with nothing cached
	target    float64 // the ratio that tfrunner aims for
}

var workloads = []workload{
	{name: "aws", module: "aws", providers: []string{"aws"}, tests: 1, target: 25},
	{name: "aws-cold", module: "aws", providers: []string{"aws"}, tests: 1, cold: true, target: 6},
	{name: "aws-endpoints", module: "aws-endpoints", providers: []string{"aws"}, tests: 1, target: 5},
	{name: "aws-20-plans", module: "aws", providers: []string{"aws"}, tests: 20, target: 10, memory: 1},
	{name: "random-tls-local", module: "utility", providers: []string{"random", "tls", "local"}, tests: 1, target: 3},
	{name: "terraform_data", module: "builtin", tests: 1, target: 1.2},
	{name: "1000-resources", module: "large", tests: 1, resources: 1000, target: 6, memory: 1.5},
	{name: "1000-parameters", module: "aws-large", providers: []string{"aws"}, tests: 1, resources: 1000, target: 5},
}

// BenchmarkLifecycle runs the same tests through both libraries by turns, and prints a table of the medians.
func BenchmarkLifecycle(b *testing.B) {
	require.Positive(b, *rounds, "-rounds")
	var rows []string
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			var theirs, ours cost
			for b.Loop() {
				theirs, ours = w.compare(b)
			}
			b.ReportMetric(float64(ours.Wall), "ns/op")
			b.ReportMetric(float64(theirs.Wall), "terratest-ns/op")
			b.ReportMetric(float64(theirs.Wall)/float64(ours.Wall), "ratio")
			rows = append(rows, w.row(theirs, ours))
		})
	}
	engine := testenv.Engine(b)
	fmt.Printf("\n%s %s on %s with %d cores and -parallel %s; medians of %d\n\n", filepath.Base(engine.Path), engine.Version,
		testenv.Platform, runtime.NumCPU(), flag.Lookup("test.parallel").Value, *rounds)
	fmt.Println("| Work | Terratest | tfrunner | Ratio | Target | Ratio of CPU time | Peak memory |\n|---|---|---|---|---|---|---|")
	fmt.Println(strings.Join(rows, ""))
}

func (w workload) row(theirs, ours cost) string {
	ratio, verdict, memory := float64(theirs.Wall)/float64(ours.Wall), "", ""
	if ratio < w.target || float64(ours.Memory) > w.memory*float64(theirs.Memory) {
		verdict = ", missed"
	}
	if theirs.Memory > 0 {
		memory = fmt.Sprintf("%d MB against %d MB", ours.Memory>>20, theirs.Memory>>20)
	}
	return fmt.Sprintf("| %s | %.2f s | %.2f s | %.1fx | %gx%s | %.1fx | %s |\n",
		w.name, theirs.Wall.Seconds(), ours.Wall.Seconds(), ratio, w.target, verdict, float64(theirs.CPU)/float64(ours.CPU), memory)
}

// compare returns the median costs of Terratest and of tfrunner.
func (w workload) compare(b *testing.B) (theirs, ours cost) {
	testenv.NeedProviders(b, w.providers...)
	cloud := &parameterStore{parameters: map[string]parameter{}}
	server := httptest.NewServer(cloud)
	defer server.Close()
	m := w.prepare(b, server.URL)

	costs := map[bool][]cost{}
	for i := range 2 * *rounds {
		m.Terratest = (i+i/2)%2 == 0 // each goes first in every other round
		if w.cold {
			require.NoError(b, os.RemoveAll(m.Home))
		}
		costs[m.Terratest] = append(costs[m.Terratest], m.run(b))
		require.Zero(b, cloud.count(), "parameters were left behind")
	}
	return medians(costs[true]), medians(costs[false])
}

// prepare gives the module a lock file, and fills both libraries' caches.
func (w workload) prepare(b *testing.B, endpoint string) measurement {
	m := measurement{Tests: 1, Resources: cmp.Or(w.resources, 3), WatchMemory: w.memory > 0, Binary: testenv.Engine(b).Path, Dir: b.TempDir(), PluginCache: b.TempDir(), Home: filepath.Join(b.TempDir(), "home")}
	m.Env = map[string]string{"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "benchmark", "AWS_SECRET_ACCESS_KEY": "not-a-real-key"}
	if w.module == "aws-endpoints" {
		m.Vars = map[string]any{"endpoint": endpoint}
	}
	require.NoError(b, os.CopyFS(m.Dir, os.DirFS(filepath.Join("testdata", w.module))))
	status := terraform.GetExitCodeForTerraformCommandContext(b, b.Context(), m.terratestOptions(m.Dir), "init") // Init would print
	require.Zero(b, status, "init")
	require.NoError(b, os.RemoveAll(filepath.Join(m.Dir, ".terraform")))
	if !w.cold {
		m.run(b)
	}
	m.Tests = w.tests
	return m
}

func medians(costs []cost) cost {
	return cost{
		Wall:   median(costs, func(c cost) time.Duration { return c.Wall }),
		CPU:    median(costs, func(c cost) time.Duration { return c.CPU }),
		Memory: median(costs, func(c cost) int64 { return c.Memory }),
	}
}

func median[T ~int64](costs []cost, part func(cost) T) T {
	var values []T
	for _, c := range costs {
		values = append(values, part(c))
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
