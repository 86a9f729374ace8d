package test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestDeployedModuleIsAppliedOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `
terraform {
  backend "s3" {}
}
resource "fake_object" "live" { name = "live" }`)}

	r := newSandbox(t, cfg)
	_, err := r.Apply(t.Context(), mustPlan(t, r))
	require.ErrorContains(t, err, `cannot apply fake_object.live: the module looks deployed (it has a backend "s3" block)`)
	assert.Contains(t, handedOver(t, r, "apply", "-auto-approve"), "cannot create a real fake_object")
	assert.Empty(t, cloud.Names("create"))

	mocked := cfg
	mocked.Mocks = []tfrunner.Mock{{Provider: "fake"}}
	mustDeploy(t, newSandbox(t, mocked))
	assert.Empty(t, cloud.Names("create"))

	cfg.AllowDeployed = true
	mustDeploy(t, newSandbox(t, cfg))
	assert.Equal(t, []string{"live"}, cloud.Objects())
}

func TestDeployedModuleRunsNoProvisioner(t *testing.T) {
	t.Parallel()
	r := newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": `
terraform {
  backend "s3" {}
}
resource "terraform_data" "script" {
  provisioner "local-exec" { command = "exit 1" }
}`})})
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, "cannot apply terraform_data.script: the module looks deployed")
	require.ErrorContains(t, err, "The provisioner of terraform_data.script would run for real")
	_, err = r.Handover(t.Context())
	require.ErrorContains(t, err, "the module looks deployed")
}

func TestFileOutsideTheCopyIsNotOverwritten(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "local")
	outside := testenv.Files(t, map[string]string{"kubeconfig": "theirs"})
	theirs, free := filepath.Join(outside, "kubeconfig"), filepath.Join(outside, "free")
	r := newSandbox(t, tfrunner.Config{Vars: []tfvars.Source{tfvars.Values{"path": theirs}}, Dir: testenv.Files(t, map[string]string{
		"inside.txt": "in the copy",
		"main.tf": `
variable "path" {}
variable "content" { default = "ours" }
resource "local_sensitive_file" "outside" {
  filename = var.path
  content  = var.content
}
resource "local_file" "inside" {
  filename = "inside.txt"
  content  = "ours"
}`})})
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, fmt.Sprintf("cannot apply local_sensitive_file.outside: it would overwrite %s,", theirs))

	// A file of its own may be replaced, also after something else has changed it.
	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"path": free}))
	mustDeploy(t, r)
	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"content": "again"}))
	mustDeploy(t, r)
	require.NoError(t, os.WriteFile(free, []byte("edited"), 0o600))
	mustDeploy(t, r)

	require.NoError(t, r.Close())
	assert.Equal(t, map[string]string{outside: "", theirs: "theirs"}, snapshotTree(t, outside))
}

func TestFileNamedOnlyDuringTheApplyIsNotOverwritten(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "local")
	outside := testenv.Files(t, map[string]string{"kubeconfig": "theirs"})
	before := snapshotTree(t, outside)
	r := newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": fmt.Sprintf(`
resource "terraform_data" "dir" { input = %q }
resource "local_file" "late" {
  for_each = toset(["kubeconfig", "free"])
  filename = "${terraform_data.dir.output}/${each.key}"
  content  = "ours"
}`, outside)})})
	_, err := r.Deploy(t.Context())
	require.ErrorContains(t, err, `local_file.late["kubeconfig"]: File exists`)
	assert.FileExists(t, filepath.Join(outside, "free"))
	require.NoError(t, r.Close())
	assert.Equal(t, before, snapshotTree(t, outside))
}
