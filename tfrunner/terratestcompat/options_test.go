package terratestcompat_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/terratestcompat"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func objectModule(t *testing.T, cloud *testenv.Cloud) tfrunner.Config {
	dir := testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + `
		variable "name" {}
		variable "value" {}
		resource "fake_object" "a" {
		  name  = var.name
		  value = var.value
		}`})
	return tfrunner.Config{Dir: dir, Env: cloud.Env(), Vars: []tfvars.Source{tfvars.Values{"name": "a", "value": "ours"}}}
}

func TestWhatTerratestAppliesIsDestroyedWithTheSandbox(t *testing.T) {
	t.Setenv("TF_WORKSPACE", "elsewhere")
	t.Setenv("TF_DATA_DIR", t.TempDir())
	t.Setenv("CLOUD_SECRET_KEY", "not for saving")
	cloud := testenv.NewCloud(t)
	tf := tftest.New(t, objectModule(t, cloud))
	options, err := terratestcompat.Options(t.Context(), tf.Runner())
	require.NoError(t, err)
	assert.NotContains(t, options.EnvVars, "CLOUD_SECRET_KEY")

	options.Vars = map[string]any{"value": "theirs"}
	terraform.InitAndApplyContext(t, t.Context(), options)
	assert.Equal(t, []string{"a"}, cloud.Objects())
	tf.State(expect.Attr("fake_object.a", "value", "theirs"))
	_, err = terraform.WorkspaceSelectOrNewContextE(t, t.Context(), options, "another")
	require.Error(t, err)

	// The init of Terratest must not have unlocked the real providers.
	options.EnvVars["TF_REATTACH_PROVIDERS"] = ""
	assert.Zero(t, terraform.PlanExitCodeContext(t, t.Context(), options))

	tf.Destroy()
	assert.Empty(t, cloud.Objects())
}

func TestTerratestGetsTheMocksAndNeverTheRealProvider(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg := objectModule(t, cloud)
	cfg.Mocks = []tfrunner.Mock{{Provider: "fake"}}
	tf := tftest.New(t, cfg)
	options, err := terratestcompat.Options(t.Context(), tf.Runner())
	require.NoError(t, err)
	terraform.InitAndApplyContext(t, t.Context(), options)
	tf.State(expect.Exists("fake_object.a"))

	options.EnvVars["TF_REATTACH_PROVIDERS"] = ""
	_, err = terraform.InitAndApplyContextE(t, t.Context(), options)
	require.Error(t, err)
	assert.Empty(t, cloud.Calls())
}

func TestOnlyASandboxIsHandedOver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), nil, 0o600))
	r, err := tfrunner.Open(t.Context(), tfrunner.Config{Dir: dir})
	require.NoError(t, err)
	defer r.Close()
	_, err = terratestcompat.Options(t.Context(), r)
	require.ErrorContains(t, err, "only a sandbox")
}
