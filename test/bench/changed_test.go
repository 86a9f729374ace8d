//go:build unix

package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

var changedAmong = flag.Int("changed-among", 200, "the number of modules for BenchmarkChanged")

// BenchmarkChanged compares `tfrunner test ./... -changed` with testing every module, when one has changed. Both start with full caches.
func BenchmarkChanged(b *testing.B) {
	testenv.NeedVersion(b, "1.6", "1.6")
	program := buildCommand(b)

	files := map[string]string{"name/main.tf": `variable "name" {}` + "\n" + `output "name" { value = upper(var.name) }`}
	for i := range *changedAmong {
		files[fmt.Sprintf("module-%d/main.tf", i)] = fmt.Sprintf(changedModule, i)
		files[fmt.Sprintf("module-%d/tests/main.tftest.hcl", i)] = fmt.Sprintf(changedSuite, i)
	}
	root := testenv.Files(b, files)
	env := append(os.Environ(), "TFRUNNER_BINARY="+testenv.Engine(b).Path, "TFRUNNER_HOME="+b.TempDir())
	run := func(want, program string, args ...string) time.Duration {
		cmd, start := exec.Command(program, args...), time.Now()
		cmd.Dir, cmd.Env = root, env
		out, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", out)
		require.Contains(b, string(out), want)
		return time.Since(start)
	}
	run("", "git", "init")
	run("", "git", "add", ".")
	run("", "git", "-c", "user.name=test", "-c", "user.email=test@tfrunner.test", "commit", "--message=First")
	testenv.Write(b, root, map[string]string{"module-0/more.tf": `resource "terraform_data" "more" {}`})
	run("", program, "test", "module-1")

	var all, changed time.Duration
	for b.Loop() {
		all = run(fmt.Sprintf("\n%d passed, 1 skipped.", *changedAmong), program, "test", "./...")
		changed = run(fmt.Sprintf("\n1 passed, %d skipped.", *changedAmong), program, "test", "./...", "-changed", "HEAD")
	}
	const target = 20
	ratio, verdict := float64(all)/float64(changed), ""
	if ratio < target {
		verdict = ", missed"
	}
	b.ReportMetric(float64(changed), "ns/op")
	b.ReportMetric(ratio, "ratio")
	fmt.Printf("\n| Work | test ./... | with -changed | Ratio | Target |\n|---|---|---|---|---|\n| 1 of %d modules changed | %.2f s | %.2f s | %.1fx | %dx%s |\n\n",
		*changedAmong, all.Seconds(), changed.Seconds(), ratio, target, verdict)
}

const changedModule = `
module "name" {
  source = "../name"
  name   = "module-%d"
}
resource "terraform_data" "a" { input = module.name.name }
`

const changedSuite = `
run "applies" {
  assert {
    condition     = terraform_data.a.output == "MODULE-%d"
    error_message = "Wrong name."
  }
}
`
