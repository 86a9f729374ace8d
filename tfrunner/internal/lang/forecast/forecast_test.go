package forecast_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func load(t *testing.T) (*forecast.Config, func(typ, address string) *forecast.Site) {
	tree, err := source.LoadTree(testenv.Files(t, map[string]string{
		"main.tf": `variable "on" { default = false }
variable "n" {
  default = 1
  validation { condition = can(only_terraform_has(var.n)) }
}
locals { loop = local.loop }
resource "a" "both" { count = var.on && var.n > 1 ? 1 : 0 }
resource "a" "after" { count = length(a.both) }
resource "a" "looked_up" { count = data.a.b.size }
resource "a" "loop" { count = local.loop }
output "id" { value = a.both[0].id }
module "many" {
  source = "./child"
  count  = var.n
  index  = count.index
}
locals {
  long = range(300)
  few  = range(3)
}
resource "a" "long" { count = length([for n in local.long : n]) }
resource "a" "few" { count = length([for n in local.few : n if var.on]) }`,
		"child/main.tf.json": `{"variable": {"index": {}}, "resource": {"a": {"late": {"count": "${var.index == 99 ? 1 : 0}"}}}}`,
	}), source.Options{})
	require.NoError(t, err)
	config := forecast.New(tree)
	return config, func(typ, address string) *forecast.Site {
		return config.Sites[slices.IndexFunc(config.Sites, func(s *forecast.Site) bool { return s.Type == typ && s.Address() == address })]
	}
}

func TestWhatCannotBeKnownIsMaybe(t *testing.T) {
	t.Parallel()
	config, site := load(t)
	off, on := config.For(), config.For(map[string]cty.Value{"on": cty.True, "n": cty.NumberIntVal(1e9)})
	for address, want := range map[string][2]forecast.Answer{
		"a.both":             {forecast.No, forecast.Yes},
		"a.after":            {forecast.No, forecast.Yes},
		"a.looked_up":        {forecast.Maybe, forecast.Maybe},
		"a.long":             {forecast.Maybe, forecast.Maybe},
		"a.few":              {forecast.No, forecast.Yes},
		"a.loop":             {forecast.Maybe, forecast.Maybe},
		"module.many.a.late": {forecast.No, forecast.Maybe}, // past the instances that are looked at
	} {
		assert.Equal(t, want, [2]forecast.Answer{off.Reaches(site("resource", address)), on.Reaches(site("resource", address))}, address)
	}
	assert.NotEqual(t, forecast.Yes, off.Rejects(site("validation", "var.n")))
	assert.Equal(t, 2, off.Distance(site("resource", "a.both")))
	assert.Zero(t, on.Distance(site("resource", "a.both")))
}

func TestAFailureIsTracedToItsInputs(t *testing.T) {
	t.Parallel()
	config, site := load(t)
	place := config.PlaceAt("main.tf", 11)
	assert.Equal(t, []string{"n", "on"}, place.Inputs)
	assert.True(t, config.For().Fails(place))
	assert.False(t, config.For(map[string]cty.Value{"on": cty.True, "n": cty.NumberIntVal(2)}).Fails(place))
	assert.Equal(t, []string{"n"}, config.Inputs(site("resource", "module.many.a.late")))
}
