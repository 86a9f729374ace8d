package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/fakehcp"
	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const hostedModule = `
variable "region" {}
variable "size" {}
variable "tier" { default = "free" }
resource "terraform_data" "a" {
  input = "${var.region} ${var.size} ${var.tier}"
  lifecycle {
    precondition {
      condition     = var.tier != "unheard of"
      error_message = "No such tier."
    }
  }
}
output "a" { value = terraform_data.a.input }`

// hosted returns the configuration of a new checkout, whose own variable file sets the size.
func hosted(t *testing.T, hcp *fakehcp.Server, header string, values tfvars.Values) tfrunner.Config {
	t.Helper()
	dir := testenv.Files(t, map[string]string{"main.tf": hcp.Settings(header) + hostedModule, "a.auto.tfvars": `size = "small"`})
	return tfrunner.Config{Dir: dir, Env: hcp.Env(), Vars: []tfvars.Source{values}}
}

func TestOpenRunsOnHCPTerraform(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	hcp := fakehcp.Start(t, fakehcp.Options{Variables: "region = \"eu\"\nsize = \"large\""})
	planner := newOpen(t, hosted(t, hcp, "cloud", tfvars.Values{"tier": "paid"}))
	plan := mustPlan(t, planner)
	require.NoError(t, plan.Check(expect.Output("a", "eu large paid")), "the workspace sets one variable, and outranks the module's file in another")
	file := filepath.Join(t.TempDir(), "tfplan")
	digest, err := planner.SavePlan(t.Context(), plan, file)
	require.NoError(t, err)

	applier := newOpen(t, hosted(t, hcp, "cloud", nil))
	loaded, err := applier.LoadPlan(t.Context(), file, digest)
	require.NoError(t, err)
	outputs, err := applier.Apply(t.Context(), loaded)
	require.NoError(t, err)
	assert.Equal(t, "eu large paid", mustString(t, outputs["a"]))

	_, err = planner.Apply(t.Context(), plan)
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)
	assert.Equal(t, "eu large paid", mustString(t, mustDeploy(t, planner, expect.NoChanges())["a"]), "an empty plan can be applied too")
}

func TestFailureOfARemoteRunSaysWhy(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	hcp := fakehcp.Start(t, fakehcp.Options{Variables: `region = "eu"`})
	_, err := newOpen(t, hosted(t, hcp, "cloud", tfvars.Values{"tier": "unheard of"})).Plan(t.Context())
	assert.ErrorContains(t, mustBeRunError(t, err), "No such tier.")
}

func TestRemoteRunThatCannotSaveAPlanIsRefused(t *testing.T) {
	t.Parallel()
	hcp := fakehcp.Start(t, fakehcp.Options{Variables: `region = "eu"`})
	headers := []string{`backend "remote"`}
	if !testenv.Engine(t).AtLeast("1.6", "1.6") {
		headers = append(headers, "cloud")
	}
	for _, header := range headers {
		r := newOpen(t, hosted(t, hcp, header, nil))
		_, err := r.Plan(t.Context())
		require.ErrorContains(t, err, "set the workspace's execution mode to local")
		_, err = r.Outputs(t.Context())
		require.NoError(t, err)
		require.NoError(t, r.Destroy(t.Context()))
	}
}

func TestOpenKeepsOnlyItsStateOnHCPTerraform(t *testing.T) {
	t.Parallel()
	for _, header := range []string{"cloud", `backend "remote"`} {
		t.Run(header, func(t *testing.T) {
			t.Parallel()
			hcp := fakehcp.Start(t, fakehcp.Options{Local: true})
			planner, applier := newOpen(t, hosted(t, hcp, header, tfvars.Values{"region": "us", "size": "huge"})), newOpen(t, hosted(t, hcp, header, nil))
			file := filepath.Join(t.TempDir(), "tfplan")
			digest, err := planner.SavePlan(t.Context(), mustPlan(t, planner), file)
			require.NoError(t, err)
			plan, err := applier.LoadPlan(t.Context(), file, digest)
			require.NoError(t, err)
			outputs, err := applier.Apply(t.Context(), plan)
			require.NoError(t, err)
			assert.Equal(t, "us huge free", mustString(t, outputs["a"]))

			_, err = applier.Plan(t.Context())
			require.ErrorContains(t, err, "No value for required variable")
		})
	}
}
