//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
)

func TestOtherPackagesInitRunsAgainInAnEmptyDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start := func(how string) *child {
		return spawn(t, testenv.NewCloud(t), childOptions{
			modules: []string{module(t, oneObject)}, env: []string{victim.InitVar + "=" + how}, wrapper: []string{"sh", "-c", `cd "$0" && exec "$@"`, dir},
		})
	}
	c := start("write")
	require.True(t, c.reaches(c.hasApplied))
	c.order(victim.Return)
	c.leftNothing()
	log, err := os.ReadFile(filepath.Join(dir, "init.log"))
	require.NoError(t, err)
	assert.Equal(t, "-test.timeout=0s", string(log), "it is the owner's")

	c = start("read")
	assert.Equal(t, 1, c.wait())
	assert.Contains(t, c.String(), "most likely in another package's init function")
	assert.Contains(t, c.String(), "open init.log: no such file")
}
