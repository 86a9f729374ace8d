package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestARunnerSharesNoValuesWithItsCaller(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": `
		variable "name" {}
		variable "tags" {}
		variable "zone" {}
		variable "size" { default = 0 }`})
	tags, env, later := map[string]string{"env": "test"}, tfvars.Env{"TF_VAR_zone": "a"}, tfvars.Values{"size": 1}
	values := tfvars.Values{"name": "first", "tags": tags}
	r := tftest.New(t, tfrunner.Config{Dir: dir, Vars: []tfvars.Source{values, env}}).Runner()
	require.NoError(t, r.SetVars(t.Context(), later))

	values["name"], tags["env"], env["TF_VAR_zone"], later["size"] = "changed", "prod", "b", 2
	require.NoError(t, r.SetVars(t.Context()))
	assert.JSONEq(t, `{"name": "first", "tags": {"env": "test"}, "zone": "a", "size": 1}`, string(r.Vars().Render(tfvars.JSON)))
}

func TestOpenRefusesEachSandboxOption(t *testing.T) {
	t.Parallel()
	for field, cfg := range map[string]tfrunner.Config{
		"Name": {Name: "a"}, "AllowImports": {AllowImports: true},
	} {
		cfg.Dir = testenv.Files(t, map[string]string{"main.tf": ""})
		r, err := tfrunner.Open(t.Context(), cfg)
		assert.ErrorContains(t, err, "cannot use Config."+field+": ")
		assert.NoError(t, r.Close())
	}
}
