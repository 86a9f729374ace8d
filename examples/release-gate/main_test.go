package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// TestWorkflow runs the command lines of workflow.yml through several releases.
func TestWorkflow(t *testing.T) {
	workflow := read(t, "workflow.yml")
	t.Chdir(testenv.Files(t, map[string]string{"infra/main.tf": read(t, "infra/main.tf")}))
	job := func(name, digest string) (string, error) {
		line := regexp.MustCompile(`\./gate (` + name + `[^)\n]*)`).FindStringSubmatch(workflow)[1]
		var stdout strings.Builder
		err := run(t.Context(), strings.Fields(strings.ReplaceAll(line, `"$DIGEST"`, digest)), &stdout, t.Output())
		return strings.TrimSpace(stdout.String()), err
	}

	digest, err := job("plan", "")
	require.NoError(t, err)
	assert.Contains(t, read(t, "release/plan.md"), "## Release: 2 to add")
	assert.Contains(t, read(t, "release/plan.html"), "All checks passed")
	assert.NoFileExists(t, "infra/terraform.tfstate")

	_, err = job("apply", "sha256:another")
	require.ErrorContains(t, err, "not the plan that was reviewed")

	t.Setenv("TF_VAR_image", "shop:unreviewed")
	_, err = job("apply", digest)
	require.NoError(t, err)
	assert.Contains(t, read(t, "infra/terraform.tfstate"), "shop:1.0")
	_, err = job("apply", digest)
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)

	t.Setenv("TF_VAR_database_engine", "postgres-17")
	digest, err = job("plan", "")
	require.ErrorContains(t, err, "nothing is destroyed: terraform_data.database: replace")
	assert.Empty(t, digest)
	assert.NoFileExists(t, "release/"+planFile)
	assert.Contains(t, read(t, "release/plan.md"), "### Destroyed or replaced (1)")
	assert.Contains(t, read(t, "release/junit.xml"), `failures="1"`)
}
