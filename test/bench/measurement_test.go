//go:build unix

package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gruntwork-io/terratest/modules/logger"
	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const measurementVar = "TFRUNNER_TEST_MEASUREMENT"

// A measurement is one timed run of one library. It has a process to itself, so that
// all that is warm is on disk, and its processor time and memory are its own.
type measurement struct {
	Terratest   bool
	Tests       int // more than one are parallel, and only plan
	Resources   int // in the module
	WatchMemory bool
	Binary      string
	Dir         string // the module, with its lock file
	Vars        map[string]any
	Env         map[string]string
	PluginCache string // Terratest's
	Home        string // tfrunner's
	Report      string // where the cost is written
}

// A cost is what a measurement took.
type cost struct {
	Wall, CPU time.Duration
	Memory    int64 // at the peak, in bytes
}

// run runs the measurement in a child process.
func (m measurement) run(b *testing.B) (c cost) {
	m.Report = filepath.Join(b.TempDir(), "cost.json")
	settings, err := json.Marshal(m)
	require.NoError(b, err)
	child := exec.Command(os.Args[0], "-test.run=^TestMeasurement$", "-test.parallel="+flag.Lookup("test.parallel").Value.String())
	child.Env = append(os.Environ(), measurementVar+"="+string(settings), "TFRUNNER_HOME="+m.Home, "PATH="+pathWithoutTerraform())

	peak := func() int64 { return 0 }
	if m.WatchMemory {
		peak = watchMemory()
	}
	out, err := child.CombinedOutput()
	memory := peak()
	require.NoError(b, err, "%s", out)

	report, err := os.ReadFile(m.Report)
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(report, &c))
	c.Memory = memory
	return c
}

// pathWithoutTerraform keeps Terratest from running `terraform -version` as it is imported. That is over before
// Terratest's clock starts, but would run again on tfrunner's, in the supervisor.
func pathWithoutTerraform() string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "terraform"))
		return err == nil
	})
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// TestMeasurement is the child process of [measurement.run].
func TestMeasurement(t *testing.T) {
	if os.Getenv(measurementVar) == "" {
		t.Skip("BenchmarkLifecycle runs this")
	}
	var m measurement
	require.NoError(t, json.Unmarshal([]byte(os.Getenv(measurementVar)), &m))
	test := m.withTfrunner
	if m.Terratest {
		test = m.withTerratest
	}

	used, start := processorTime(t), time.Now()
	t.Run("all", func(t *testing.T) { // which returns when its tests and their cleanups have
		for i := range m.Tests {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				vars := map[string]any{"name": tftest.UniqueName(t)}
				maps.Copy(vars, m.Vars)
				test(t, vars)
			})
		}
	})
	report, err := json.Marshal(cost{Wall: time.Since(start), CPU: processorTime(t) - used})
	require.NoError(t, err)
	testenv.Write(t, filepath.Dir(m.Report), map[string]string{filepath.Base(m.Report): string(report)})
}

func (m measurement) withTfrunner(t *testing.T, vars map[string]any) {
	tf := tftest.New(t, tfrunner.Config{Binary: m.Binary, Dir: m.Dir, Env: m.Env, Vars: []tfvars.Source{tfvars.Values(vars)}})
	if m.Tests > 1 {
		tf.Plan(expect.Count("*", m.Resources))
		return
	}
	tf.Apply(expect.Count("*", m.Resources))
	require.Equal(t, vars["name"], tftest.Output[string](tf, "name"))
}

func (m measurement) withTerratest(t *testing.T, vars map[string]any) {
	options := m.terratestOptions(t.TempDir())
	options.Vars, options.PlanFilePath = vars, "saved.tfplan"
	require.NoError(t, os.CopyFS(options.TerraformDir, os.DirFS(m.Dir)))

	plan := terraform.InitAndPlanAndShowWithStructContext(t, t.Context(), options)
	require.Len(t, plan.ResourceChangesMap, m.Resources)
	if m.Tests > 1 {
		return
	}
	defer terraform.DestroyContext(t, t.Context(), options)
	terraform.ApplyContext(t, t.Context(), options)
	require.Equal(t, vars["name"], terraform.OutputAllContext(t, t.Context(), options)["name"])
}

func (m measurement) terratestOptions(dir string) *terraform.Options {
	env := map[string]string{"TF_PLUGIN_CACHE_DIR": m.PluginCache}
	maps.Copy(env, m.Env)
	return &terraform.Options{TerraformBinary: m.Binary, TerraformDir: dir, EnvVars: env, Logger: logger.Discard}
}

// processorTime returns what this process and its descendants have used.
func processorTime(t *testing.T) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		require.NoError(t, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total + runningTime()
}
