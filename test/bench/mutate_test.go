//go:build unix

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// BenchmarkMutate compares `tfrunner test -mutate` with one `terraform test` for each mutant that it counts, on a mocked
// AWS suite of two runs and five resources. Terraform's side is the median of a few, scaled up, in a directory that is initialized already.
func BenchmarkMutate(b *testing.B) {
	const target = 20
	testenv.NeedProviders(b, "aws")
	testenv.NeedVersion(b, "1.7", "1.8")
	program, engine, env := buildCommand(b), testenv.Engine(b).Path, ownCaches(b)
	dir := suiteWorkload{modules: 1, runs: 2}.write(b, b.TempDir(), func(dir string) { env.run(b, dir, engine, "init") })[0]
	testenv.Write(b, dir, map[string]string{"more.tf": moreToMutate})
	env.run(b, dir, program, "test")

	var plain, mutating []cost
	var caught, survived int
	for b.Loop() {
		for range *rounds {
			var report string
			plain = append(plain, timed(func() { env.run(b, dir, engine, "test") }))
			mutating = append(mutating, timed(func() { report = env.run(b, dir, program, "test", "-mutate") }))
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

// moreToMutate brings the module to the forty or so mutants of a small real one.
const moreToMutate = `
resource "aws_sqs_queue" "dead_letters" {
  name                       = "${var.name}-dead"
  delay_seconds              = 5
  max_message_size           = 2048
  message_retention_seconds  = 86400
  receive_wait_time_seconds  = 10
  visibility_timeout_seconds = 60
  sqs_managed_sse_enabled    = true
  tags                       = { Name = var.name, Role = "dead letters" }
}

resource "aws_s3_bucket_public_access_block" "this" {
  bucket                  = aws_s3_bucket.this.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

output "bucket" { value = aws_s3_bucket.this.bucket }
output "dead_letters" { value = aws_sqs_queue.dead_letters.name }
output "queues" { value = [for q in aws_sqs_queue.this : q.name if q.name != ""] }
`
