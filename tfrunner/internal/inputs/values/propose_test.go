package values_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestProposalsHoldWhatTheModuleTestsFor(t *testing.T) {
	tree, err := source.LoadTree(testenv.Files(t, map[string]string{"main.tf": `
variable "tier" { type = string }
variable "size" { type = number }
variable "zone" { type = string }
locals { zones = { north = 1, south = 2 } }
resource "r" "a" {
  count = core::contains(["gold", "silver"], var.tier) ? 1 : 0
  zone  = local.zones[var.zone]
}
module "child" {
  source = "./child"
  n      = var.size
}`,
		"child/main.tf.json": `{"variable": {"n": {}}, "resource": {"r": {"big": {"count": "${var.n > 70 ? 1 : 0}"}}}}`,
	}), source.Options{})
	require.NoError(t, err)
	proposals := values.Propose(forecast.New(tree), nil, rand.New(rand.NewPCG(1, 0)))
	for name, want := range map[string][]string{"tier": {"gold", "silver"}, "zone": {"north", "south"}, "size": {"70", "71"}} {
		assert.Subset(t, values.Scalars(cty.TupleVal(proposals[name].Values)), want, name)
	}
	assert.Equal(t, values.Known, proposals["tier"].Trust(cty.StringVal("gold")))
}

func TestAShapeThatOnlyUseSuggestsIsDubious(t *testing.T) {
	tree, err := source.LoadTree(testenv.Files(t, map[string]string{"main.tf": `
variable "groups" { default = [] }
output "names" { value = [for g in var.groups : try(g, "name")] }`}), source.Options{})
	require.NoError(t, err)
	proposal := values.Propose(forecast.New(tree), map[string]cty.Value{"groups": cty.EmptyTupleVal}, rand.New(rand.NewPCG(1, 0)))["groups"]
	assert.Equal(t, values.Dubious, proposal.Trust(cty.TupleVal([]cty.Value{cty.StringVal("name")})))
}
