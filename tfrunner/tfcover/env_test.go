package tfcover_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func TestTheEnvironmentSwitch(t *testing.T) {
	module, logs := testenv.Files(t, map[string]string{"main.tf": `resource "terraform_data" "old" {}`}), t.TempDir()
	_, err := tfcover.Load(logs)
	require.ErrorContains(t, err, "holds no coverage")

	t.Setenv("TFRUNNER_COVER", "coverage")
	_, err = tfrunner.Sandbox(t.Context(), tfrunner.Config{Dir: module})
	require.ErrorContains(t, err, "must be an absolute path")

	t.Setenv("TFRUNNER_COVER", logs)
	tftest.New(t, tfrunner.Config{Dir: module}).Plan()
	p, err := tfcover.Load(logs)
	require.NoError(t, err)
	assert.Equal(t, "terraform_data.old:1 |", covered(p, tfcover.Planned))

	testenv.Write(t, module, map[string]string{"main.tf": `resource "terraform_data" "new" {}`})
	_, err = tfcover.Load(logs)
	require.ErrorContains(t, err, "has changed since its coverage was recorded")

	tftest.New(t, tfrunner.Config{Dir: module})
	p, err = tfcover.Load(logs)
	require.NoError(t, err)
	assert.Equal(t, "| terraform_data.new:1", covered(p, tfcover.Planned), "the old version's hits are gone")

	testenv.Write(t, logs, map[string]string{"other.tfcover": `{"number": 3, "hits": [1]}`})
	_, err = tfcover.Load(logs)
	require.ErrorContains(t, err, "other.tfcover: the file is damaged")
}

func TestGoTestCache(t *testing.T) {
	t.Parallel()
	testenv.Long(t)
	logs := filepath.Join(t.TempDir(), "coverage")
	goTest := func(env ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", "test", "./testdata/cached")
		cmd.Env = append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	plans := func() (hits int) {
		p, err := tfcover.Load(logs)
		require.NoError(t, err)
		for _, item := range p.Report().Items {
			hits += item.Hits
		}
		return hits
	}
	goTest()
	assert.NotContains(t, goTest("TFRUNNER_COVER="+logs), "(cached)", "the last run recorded nothing")
	assert.Contains(t, goTest("TFRUNNER_COVER="+logs), "(cached)", "its record is still there")
	assert.Equal(t, 1, plans())

	require.NoError(t, os.RemoveAll(logs))
	assert.NotContains(t, goTest("TFRUNNER_COVER="+logs), "(cached)", "its record is gone")
	goTest("TFRUNNER_COVER="+logs, "GOFLAGS=-count=1")
	assert.Equal(t, 1, plans(), "a run replaces the last")
}
