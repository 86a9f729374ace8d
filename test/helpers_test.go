package test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// fakeModule writes a module that uses the test provider.
func fakeModule(t *testing.T, text string) string {
	t.Helper()
	return testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + text})
}

// newSandbox returns a sandbox that must close without error.
func newSandbox(t *testing.T, cfg tfrunner.Config) *tfrunner.Runner {
	t.Helper()
	r, err := tfrunner.Sandbox(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

func newOpen(t *testing.T, cfg tfrunner.Config) *tfrunner.Runner {
	t.Helper()
	r, err := tfrunner.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

func mustPlan(t *testing.T, r *tfrunner.Runner, options ...tfrunner.PlanOption) *tfplan.Plan {
	t.Helper()
	plan, err := r.Plan(t.Context(), options...)
	require.NoError(t, err)
	return plan
}

func mustDeploy(t *testing.T, r *tfrunner.Runner, checks ...tfplan.Check) tfplan.Outputs {
	t.Helper()
	outputs, err := r.Deploy(t.Context(), checks...)
	require.NoError(t, err)
	return outputs
}

func mustString(t *testing.T, v tfplan.Value) string {
	t.Helper()
	text, err := tfplan.As[string](v)
	require.NoError(t, err)
	return text
}

func mustBeRunError(t *testing.T, err error) *tfrunner.Error {
	t.Helper()
	var failed *tfrunner.Error
	require.ErrorAs(t, err, &failed)
	return failed
}

// snapshotTree returns the content of every file under dir, and the target of every link.
func snapshotTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		target, _ := os.Readlink(path)
		files[path] = string(data) + target
		return err
	}))
	return files
}

// awaitObjects waits until the cloud holds n objects, which it does from the start of a create.
func awaitObjects(t *testing.T, cloud *testenv.Cloud, n int) {
	t.Helper()
	require.Eventually(t, func() bool { return len(cloud.Objects()) == n }, 3*time.Minute, 20*time.Millisecond)
}
