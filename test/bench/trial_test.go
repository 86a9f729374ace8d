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

const (
	trialVar  = "TFRUNNER_TEST_TRIAL"
	resources = 3 // in each module
)

// A trial is one timed run of one library. It has a process to itself, so that
// all that is warm is on disk, and its processor time and memory are its own.
type trial struct {
	Terratest   bool
	Tests       int // more than one are parallel, and only plan
	Binary      string
	Dir         string // the module, with its lock file
	Vars        map[string]any
	Env         map[string]string
	PluginCache string // Terratest's
	Home        string // tfrunner's
	Report      string // where the cost is written
}

// A cost is what a trial took.
type cost struct {
	Wall, CPU time.Duration
	Memory    int64 // at the peak, in bytes
}

// run runs the trial in a child process.
func (tr trial) run(b *testing.B) (c cost) {
	tr.Report = filepath.Join(b.TempDir(), "cost.json")
	settings, err := json.Marshal(tr)
	require.NoError(b, err)
	child := exec.Command(os.Args[0], "-test.run=^TestTrial$", "-test.parallel="+flag.Lookup("test.parallel").Value.String())
	child.Env = append(os.Environ(), trialVar+"="+string(settings), "TFRUNNER_HOME="+tr.Home)

	peak := func() int64 { return 0 }
	if tr.Tests > 1 {
		peak = watchMemory()
	}
	out, err := child.CombinedOutput()
	memory := peak()
	require.NoError(b, err, "%s", out)

	report, err := os.ReadFile(tr.Report)
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(report, &c))
	c.Memory = memory
	return c
}

// TestTrial is the child process of [trial.run].
func TestTrial(t *testing.T) {
	if os.Getenv(trialVar) == "" {
		t.Skip("BenchmarkLifecycle runs this")
	}
	var tr trial
	require.NoError(t, json.Unmarshal([]byte(os.Getenv(trialVar)), &tr))
	test := tr.withTfrunner
	if tr.Terratest {
		test = tr.withTerratest
	}

	start, used := time.Now(), processorTime(t)
	t.Run("all", func(t *testing.T) { // which returns when its tests and their cleanups have
		for i := range tr.Tests {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				vars := map[string]any{"name": tftest.UniqueName(t)}
				maps.Copy(vars, tr.Vars)
				test(t, vars)
			})
		}
	})
	report, err := json.Marshal(cost{Wall: time.Since(start), CPU: processorTime(t) - used})
	require.NoError(t, err)
	testenv.Write(t, filepath.Dir(tr.Report), map[string]string{filepath.Base(tr.Report): string(report)})
}

func (tr trial) withTfrunner(t *testing.T, vars map[string]any) {
	tf := tftest.New(t, tfrunner.Config{Binary: tr.Binary, Dir: tr.Dir, Env: tr.Env, Vars: []tfvars.Source{tfvars.Values(vars)}})
	if tr.Tests > 1 {
		tf.Plan(expect.Count("*", resources))
		return
	}
	tf.Apply(expect.Count("*", resources))
	require.Equal(t, vars["name"], tftest.Output[string](tf, "name"))
}

func (tr trial) withTerratest(t *testing.T, vars map[string]any) {
	options := tr.terratestOptions(t.TempDir())
	options.Vars, options.PlanFilePath = vars, "saved.tfplan"
	require.NoError(t, os.CopyFS(options.TerraformDir, os.DirFS(tr.Dir)))

	plan := terraform.InitAndPlanAndShowWithStructContext(t, t.Context(), options)
	require.Len(t, plan.ResourceChangesMap, resources)
	if tr.Tests > 1 {
		return
	}
	defer terraform.DestroyContext(t, t.Context(), options)
	terraform.ApplyContext(t, t.Context(), options)
	require.Equal(t, vars["name"], terraform.OutputAllContext(t, t.Context(), options)["name"])
}

func (tr trial) terratestOptions(dir string) *terraform.Options {
	env := map[string]string{"TF_PLUGIN_CACHE_DIR": tr.PluginCache}
	maps.Copy(env, tr.Env)
	return &terraform.Options{TerraformBinary: tr.Binary, TerraformDir: dir, EnvVars: env, Logger: logger.Discard}
}

// processorTime returns what this process and its finished descendants have used.
func processorTime(t *testing.T) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		require.NoError(t, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
