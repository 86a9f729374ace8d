//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

// A scaleJob is work that can be had in any size, through Go and through the command line.
type scaleJob struct {
	name, unit string
	usual      int
	write      func(b *testing.B, size int) (dir string)
	inGo       func(b *testing.B, dir string)
	args       string
}

var scaleJobs = []scaleJob{
	{"upgrade", "AWS resources", 10, writeReleases, upgradeInGo, "upgrade new -from old"},
	{"mutate", "AWS resources", 3, writeMutable, mutateInGo, "test -mutate"},
	{"changed", "modules", 200, writeRepository, changedInGo, "test ./... -changed HEAD"},
	{"terragrunt", "units", 5, writeUnits, unitsInGo, "run live/..."},
}

// BenchmarkScale times each job at its usual size and at ten times that, with full caches.
// Time should grow no faster than the job, and should not depend on the way in.
func BenchmarkScale(b *testing.B) {
	testenv.NeedProviders(b, "aws")
	testenv.NeedVersion(b, "1.7", "1.8")
	program := buildCommand(b)
	b.Setenv("PATH", testenv.NeedTerragrunt(b))
	b.Setenv("TFRUNNER_BINARY", testenv.Engine(b).Path)

	table := "\n| Work | Size | Go | Command |\n|---|---|---|---|\n"
	for _, job := range scaleJobs {
		command := func(b *testing.B, dir string) { run(b, dir, program, strings.Fields(job.args)...) }
		b.Run(job.name, func(b *testing.B) {
			command(b, job.write(b, 1))
			for _, size := range []int{job.usual, 10 * job.usual} {
				dir := job.write(b, size)
				table += fmt.Sprintf("| %s | %d %s | %.2f s | %.2f s |\n", job.name, size, job.unit,
					seconds(b, fmt.Sprint(size, "/go"), dir, job.inGo), seconds(b, fmt.Sprint(size, "/command"), dir, command))
			}
		})
	}
	fmt.Println(table)
}

// seconds returns the time that work takes as a benchmark of its own, with its cleanup.
func seconds(b *testing.B, name, dir string, work func(*testing.B, string)) float64 {
	start, times := time.Now(), 0
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			work(b, dir)
			times++
		}
	})
	return time.Since(start).Seconds() / float64(times)
}

// repeat joins the text of a format for each number below n.
func repeat(n int, format string) (text string) {
	for i := range n {
		text += fmt.Sprintf(format, i)
	}
	return text
}

// writeReleases writes a module with five switches, and a release of it that adds a tag to every resource.
func writeReleases(b *testing.B, size int) string {
	text := repeat(5, `variable "on_%d" { default = false }`+"\n")
	for i := range size {
		text += fmt.Sprintf(`resource "aws_sqs_queue" "q%d" {
  count = var.on_%d ? 1 : 0
  name  = "queue-%[1]d"
  tags  = { Team = "web" }
}
`, i, i%5)
	}
	return testenv.Files(b, map[string]string{"old/main.tf": text, "new/main.tf": strings.ReplaceAll(text, `"web"`, `"web", Release = "2"`)})
}

func upgradeInGo(b *testing.B, dir string) {
	result, err := tfupgrade.Run(b.Context(), tfrunner.Config{Dir: filepath.Join(dir, "new")}, tfupgrade.Options{From: filepath.Join(dir, "old")})
	require.NoError(b, err)
	require.Equal(b, tfupgrade.Minor, result.Verdict)
}

// writeMutable writes a module whose suite checks two of the three arguments of each resource.
func writeMutable(b *testing.B, size int) string {
	return testenv.Files(b, map[string]string{
		"main.tf": repeat(size, `resource "aws_sqs_queue" "q%d" {
  name             = "queue-%[1]d"
  delay_seconds    = 5
  max_message_size = 2048
}
`),
		"main.tftest.hcl": "mock_provider \"aws\" {}\nrun \"plans\" {\n  command = plan\n" + repeat(size, `  assert {
    condition     = aws_sqs_queue.q%d.name == "queue-%[1]d" && aws_sqs_queue.q%[1]d.delay_seconds == 5
    error_message = "Wrong queue."
  }
`) + "}\n",
	})
}

func mutateInGo(b *testing.B, dir string) {
	result, err := tfmutate.Run(b.Context(), tfrunner.Config{Dir: dir}, tfmutate.Options{})
	require.NoError(b, err)
	require.Positive(b, result.Caught)
}

// writeRepository commits modules that each have a suite, and then changes the first.
func writeRepository(b *testing.B, size int) string {
	files := map[string]string{"name/main.tf": `variable "name" {}` + "\n" + `output "name" { value = upper(var.name) }`}
	for i := range size {
		files[fmt.Sprintf("module-%d/main.tf", i)] = fmt.Sprintf(changedModule, i)
		files[fmt.Sprintf("module-%d/tests/main.tftest.hcl", i)] = fmt.Sprintf(changedSuite, i)
	}
	dir := testenv.Files(b, files)
	run(b, dir, "git", "init")
	run(b, dir, "git", "add", ".")
	run(b, dir, "git", "-c", "user.name=test", "-c", "user.email=test@tfrunner.test", "-c", "gc.auto=0", "commit", "--message=First")
	require.NoError(b, os.WriteFile(filepath.Join(dir, "module-0", "more.tf"), []byte(`resource "terraform_data" "more" {}`), 0o600))
	return dir
}

func changedInGo(b *testing.B, dir string) {
	cfg := tfrunner.Config{Suite: &tfrunner.Suite{}}
	dirs, err := tfrepo.Suites("tests", filepath.Join(dir, "..."))
	require.NoError(b, err)
	changes, err := tfrepo.ChangedSince(b.Context(), dir, "HEAD")
	require.NoError(b, err)
	affected := changes.Affected(cfg, dirs)
	require.Len(b, affected, 1)
	for cfg.Dir = range affected {
		_, err := tftest.New(b, cfg).Runner().Test(b.Context())
		require.NoError(b, err)
	}
}

// writeUnits writes a tree in which each unit takes an output of its parent, which has up to four children.
func writeUnits(b *testing.B, size int) string {
	files := map[string]string{
		"root.hcl": `terraform { source = "${get_parent_terragrunt_dir()}/module" }`,
		"module/main.tf": `variable "parent" { default = "" }
resource "terraform_data" "this" { input = var.parent }
output "id" { value = terraform_data.this.id }`,
	}
	for i := range size {
		text := `include "root" { path = find_in_parent_folders("root.hcl") }` + "\n"
		if i > 0 {
			text += fmt.Sprintf("dependency \"parent\" { config_path = \"../unit-%d\" }\ninputs = { parent = dependency.parent.outputs.id }\n", (i-1)/4)
		}
		files[fmt.Sprintf("live/unit-%d/terragrunt.hcl", i)] = text
	}
	return testenv.Files(b, files)
}

// unitsInGo takes each unit through the lifecycle, as the command does.
func unitsInGo(b *testing.B, dir string) {
	dirs, err := tfrepo.Roots(filepath.Join(dir, "live", "..."))
	require.NoError(b, err)
	tree, err := tfrepo.Open(b.Context(), tfrunner.Config{}, dirs, false)
	require.NoError(b, err)
	defer tree.Close()
	tfrepo.Each(tree.Dirs, 2*runtime.GOMAXPROCS(0), func(turn *tfrepo.Turn) {
		r, err := tfrunner.Sandbox(b.Context(), turn.Config(tfrunner.Config{}))
		if !assert.NoError(b, err) {
			return
		}
		if _, err = (tfrepo.Lifecycle{}).Run(b.Context(), r); assert.NoError(b, err) {
			turn.Lend(r)
		}
		assert.NoError(b, r.Close())
	})
}
