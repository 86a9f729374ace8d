//go:build unix

package bench

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// BenchmarkSchemaCache compares work on an initialized AWS module with plain Terraform's: reading a saved plan,
// where the target is 5x, and the whole plan command with init, plan and show, where it is 10x.
// The cache is warm, and each provider process is new.
func BenchmarkSchemaCache(b *testing.B) {
	testenv.NeedProviders(b, "aws")
	cloud := httptest.NewServer(&parameterStore{parameters: map[string]parameter{}})
	defer cloud.Close()
	nowhere := httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": cloud.URL, "AWS_ACCESS_KEY_ID": "benchmark", "AWS_SECRET_ACCESS_KEY": "not-a-real-key", "AWS_EC2_METADATA_DISABLED": "true",
		"HTTP_PROXY": nowhere.URL, "HTTPS_PROXY": nowhere.URL, "TF_VAR_name": "benchmark",
	} {
		b.Setenv(name, value)
	}
	dir, terraform, command := b.TempDir(), testenv.Engine(b).Path, buildCommand(b)
	require.NoError(b, os.CopyFS(dir, os.DirFS("testdata/aws")))

	plan := func() { require.Contains(b, run(b, dir, command, "plan", ".", "-out", "ours.tfplan"), "3 to add") }
	plan() // which runs init, and fills the cache
	plainInit := func() { run(b, dir, terraform, "init", "-input=false") }
	plainPlan := func() { run(b, dir, terraform, "plan", "-input=false", "-out=tfplan") }
	plainShow := func() {
		require.Contains(b, run(b, dir, terraform, "show", "-json", "tfplan"), "aws_ssm_parameter.this[2]")
	}
	read := func(subcommand string) func() {
		return func() { require.Contains(b, run(b, dir, command, subcommand, "tfplan"), "aws_ssm_parameter.this") }
	}
	plainPlan()
	read("inspect")()

	for _, job := range []struct {
		name         string
		theirs, ours func()
	}{
		{"inspect", plainShow, read("inspect")},
		{"graph", plainShow, read("graph")},
		{"plan", func() { plainInit(); plainPlan(); plainShow() }, plan},
	} {
		b.Run(job.name, func(b *testing.B) { compare(b, job.theirs, job.ours) })
	}
}
