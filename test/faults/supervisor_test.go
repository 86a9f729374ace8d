//go:build unix

package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestSupervisorGetsPastEveryTrap(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("theirs", "")
	dir := filepath.Join(t.TempDir(), "it's a 模块")
	testenv.Write(t, dir, map[string]string{
		"main.tf": testenv.RequireFake + `
import {
  to = fake_object.theirs["it's"]
  id = "theirs"
}
resource "fake_object" "theirs" {
  for_each = toset(["it's"])
  name     = "theirs"
}
data "fake_lookup" "x" { name = "theirs" }
module "child" { source = "./child" }`,
		"child/main.tf": testenv.RequireFake + `
resource "fake_object" "guarded" {
  name = "guarded"
  lifecycle { prevent_destroy = true }
}`,
	})
	upgrade := module(t, `resource "terraform_data" "never_applied" {}`)

	c := applied(t, cloud, dir, "TF_WORKSPACE=other", "TF_CLI_ARGS_destroy=-target=no.such", "VICTIM_UPGRADE="+upgrade)
	require.Equal(t, []string{"guarded", "theirs"}, cloud.Objects())
	cloud.Fail("lookup")
	require.NoError(t, os.RemoveAll(dir))
	c.kill()
	c.settle()
	assert.Equal(t, []string{"theirs"}, cloud.Objects())
	assert.NoDirExists(t, c.entry())
}

func TestSupervisorDestroysInReverseOrder(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	top, begun, open := gated(t)
	c := spawn(t, cloud, childOptions{modules: []string{module(t, `resource "fake_object" "base" { name = "base" }`), top}})
	require.True(t, c.reaches(c.hasApplied))
	c.kill()
	eventually(t, "the supervisor did not begin", begun)
	open()
	c.leftNothing()
	assert.Equal(t, []string{"a", "base"}, cloud.Names("delete"))
}

const needsToken = `
variable "token" {
  type      = string
  ephemeral = true
}
provider "fake" { token = var.token }
resource "fake_object" "a" { name = "a" }`

func TestCredentialsAndEphemeralValuesStayInMemory(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	const canary = "canary-7f3a9c"
	dir := module(t, needsToken)
	testenv.Write(t, dir, map[string]string{"terraform.tfvars": `token = "` + canary + `-shadowed"`})
	c := applied(t, testenv.NewCloud(t), dir, "VICTIM_TOKEN="+canary, "FAKE_SECRET_KEY="+canary+"-credential")

	info, err := os.Stat(c.entry())
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
	for path, text := range filesIn(t, c.entry()) {
		assert.False(t, strings.Contains(text, canary), "%s holds a secret", path)
	}
	c.kill()
	c.leftNothing()
}

func TestKilledOpenLeavesNoFile(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	tmp, err := os.MkdirTemp("", "open") // short enough to be used
	require.NoError(t, err)
	defer os.RemoveAll(tmp)
	const canary = "canary-51c0de"
	c := applied(t, testenv.NewCloud(t), module(t, needsToken), "VICTIM_OPEN=1", "VICTIM_TOKEN="+canary, "TMPDIR="+tmp)
	require.NotEmpty(t, filesIn(t, tmp))
	for path, text := range filesIn(t, tmp) {
		assert.NotContains(t, text, canary, path)
	}
	c.kill()
	c.settle()
	assert.Empty(t, filesIn(t, tmp))
	assert.Equal(t, []string{"a"}, c.cloud.Objects())
}

// filesIn returns the content of the regular files under dir, but for the engine.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "engine" {
			data, _ := os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}
