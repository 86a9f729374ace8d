//go:build linux

package test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestMockedProvidersProcessOutlivesAChangeOfModule(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "random")
	module := func(length string) string {
		return testenv.Files(t, map[string]string{"main.tf": `resource "random_id" "a" { byte_length = ` + length + ` }`})
	}
	r := newSandbox(t, tfrunner.Config{Dir: module("4"), Mocks: []tfrunner.Mock{{Provider: "random"}}})
	processes := func() (dirs []string) { // their home directory is the sandbox's
		all, _ := filepath.Glob("/proc/[0-9]*")
		for _, dir := range all {
			command, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
			env, _ := os.ReadFile(filepath.Join(dir, "environ"))
			if bytes.Contains(command, []byte("terraform-provider-random")) && bytes.Contains(env, []byte(r.ID())) {
				dirs = append(dirs, dir)
			}
		}
		return dirs
	}
	mustDeploy(t, r)
	first := processes()
	require.Len(t, first, 1)

	require.NoError(t, r.SetModule(t.Context(), tfrunner.Module{Dir: module("8")}))
	require.NoError(t, mustPlan(t, r).Check(expect.Action("random_id.a", tfplan.Replace)))
	assert.Equal(t, first, processes())
	require.NoError(t, r.Close())
	assert.Empty(t, processes())
}
