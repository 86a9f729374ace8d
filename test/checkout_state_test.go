//go:build linux

package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestModuleSeesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	const main = `
output "files" { value = [for f in fileset(path.module, "**") : f if !startswith(f, ".terraform")] }
output "workspace" { value = terraform.workspace }
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "test $(ls *.tf) = main.tf" }
}`
	for name, c := range map[string]struct {
		cfg       tfrunner.Config
		workspace string
	}{
		"state in memory": {workspace: "default"},
		"Workspace":       {tfrunner.Config{Workspace: "dev"}, "dev"},
		"TF_WORKSPACE":    {tfrunner.Config{Env: map[string]string{"TF_WORKSPACE": "ci"}, PlainProviders: true}, "ci"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.cfg.Dir, c.cfg.WarningsAsErrors = testenv.Files(t, map[string]string{"main.tf": main, "handler.py": ""}), true
			r := newSandbox(t, c.cfg)
			mustDeploy(t, r, expect.Output("files", []string{"handler.py", "main.tf"}), expect.Output("workspace", c.workspace))
			require.NoError(t, mustPlan(t, r).Check(expect.NoChanges()))

			byHand := exec.Command(r.Binary().Path, "state", "list")
			byHand.Dir = r.Dir()
			out, err := byHand.CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.Equal(t, "terraform_data.a\n", string(out))
		})
	}
}

func TestEphemeralValuesOfAnyNameAndSize(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	large := strings.Repeat("ephemeral-", 14_000)
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{
		Env:  map[string]string{"FAKE_DIR": cloud.Dir, "SHELLOPTS": "errexit"},
		Vars: []tfvars.Source{tfvars.Values{"my-token": large}},
		Dir: fakeModule(t, `
variable "my-token" {
  ephemeral = true
  validation {
    condition     = length(var.my-token) == 140000
    error_message = "It was cut."
  }
}
provider "fake" { token = var.my-token }
resource "fake_object" "a" {
  name = "a"
  provisioner "local-exec" { command = "! cat /proc/$PPID/cmdline /proc/$PPID/environ | grep -q 'ephemeral[-]ephemeral'" }
}`),
	})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	assert.Empty(t, cloud.Objects())
}

func TestNoChildOfAProvisionerOutlivesClose(t *testing.T) {
	t.Parallel()
	pidFile := filepath.Join(t.TempDir(), "pid")
	r := newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": fmt.Sprintf(`
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "setsid sleep 600 >/dev/null 2>&1 & printf $! >'%s'" }
}`, pidFile)})})
	mustDeploy(t, r)
	pid, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	running := func() bool {
		args, _ := os.ReadFile("/proc/" + string(pid) + "/cmdline") // empty once it has ended
		return len(args) > 0
	}
	require.True(t, running())
	require.NoError(t, r.Close())
	assert.False(t, running())
}
