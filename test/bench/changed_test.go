//go:build unix

package bench

import (
	"flag"
	"fmt"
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
	env := environment{"TFRUNNER_BINARY=" + testenv.Engine(b).Path, "TFRUNNER_HOME=" + b.TempDir()}
	run(b, root, "git", "init")
	run(b, root, "git", "add", ".")
	run(b, root, "git", "-c", "user.name=test", "-c", "user.email=test@tfrunner.test", "commit", "--message=First")
	testenv.Write(b, root, map[string]string{"module-0/more.tf": `resource "terraform_data" "more" {}`})
	env.run(b, root, program, "test", "module-1")

	var all, changed time.Duration
	for b.Loop() {
		var ofAll, ofChanged string
		all = timed(func() { ofAll = env.run(b, root, program, "test", "./...") }).Wall
		changed = timed(func() { ofChanged = env.run(b, root, program, "test", "./...", "-changed", "HEAD") }).Wall
		require.Contains(b, ofAll, fmt.Sprintf("\n%d passed, 1 skipped.", *changedAmong))
		require.Contains(b, ofChanged, fmt.Sprintf("\n1 passed, %d skipped.", *changedAmong))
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
