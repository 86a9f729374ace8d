package mutant_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/literals"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate/internal/mutant"
)

const schemas = `{"format_version": "1.0", "provider_schemas": {"x": {"resource_schemas": {"x_db": {"block": {
	"attributes": {"name": {"type": "string", "required": true}, "size": {"type": "number"}, "public": {"type": "bool"},
		"password": {"type": "string", "sensitive": true}, "key_wo": {"type": "string", "write_only": true}},
	"block_types": {"disk": {"nesting_mode": "list", "min_items": 1, "block": {}}, "user": {"nesting_mode": "list", "block": {}}}
}}}}}}`

// mutantsOf returns those of a module, once it has seen that each parses.
func mutantsOf(t *testing.T, files map[string]string) ([]*mutant.Mutant, literals.Secrets) {
	listing, err := schema.ParseListing([]byte(schemas))
	require.NoError(t, err)
	tree, err := source.LoadTree(testenv.Files(t, files), source.Options{})
	require.NoError(t, err)
	all := mutant.All(slices.Collect(tree.Modules()), []*source.Tree{tree}, listing)
	for _, m := range all {
		_, diags := source.Parse("main.tf", m.Apply(m.File.Bytes))
		require.False(t, diags.HasErrors(), "%s:\n%s", m.Change, m.Apply(m.File.Bytes))
	}
	return all, literals.Find(tree, listing)
}

func TestExpressions(t *testing.T) {
	t.Parallel()
	for expr, want := range map[string][]string{
		`true`:                               {`false`},
		`-1.5`:                               {`-2.5`},
		`""`:                                 {`"x"`},
		`"10.0.0.0/16"`:                      {`"10.0.0.0/17"`},
		`"é\n${var.a}"`:                      {`"é\nx${var.a}"`},
		`"${var.a}"`:                         nil,
		`"%{if var.a}b%{endif}"`:             {`"%{if true}b%{endif}"`, `"%{if false}b%{endif}"`},
		"<<EOT\na\nEOT":                      nil,
		`!var.a`:                             {`var.a`},
		`var.a /* < */ < var.b`:              {`var.a /* < */ >= var.b`},
		`(var.a) && var.b`:                   {`(var.a) || var.b`},
		`var.a > 1 ? var.b : null`:           {`true ? var.b : null`, `false ? var.b : null`, `var.a > 2 ? var.b : null`},
		`var.a ? var.b : var.b`:              nil,
		`true ? var.a : 1`:                   {`false ? var.a : 1`},
		`var.a != null ? var.a : null`:       {`false ? var.a : null`},
		`[for a in var.a : a if a != var.b]`: {`[for a in var.a : a if true]`, `[for a in var.a : a if false]`},
		`{ "k" = var.a["k"][var.b + 1] }`:    nil,
		`lookup(var.a, "k", 0)`:              {`lookup(var.a, "k", 1)`},
	} {
		const before, after = "\ufeffoutput \"o\" {\r\n value = ", "\n}"
		all, _ := mutantsOf(t, map[string]string{"main.tf": before + expr + after})
		var got []string
		for _, m := range all[1:] { // after that which drops the output
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(string(m.Apply(m.File.Bytes)), before), after))
		}
		assert.Equal(t, want, got, expr)
	}
}

func TestBlocks(t *testing.T) {
	t.Parallel()
	all, _ := mutantsOf(t, map[string]string{
		"main.tf": `variable "unused" { default = 1 }
variable "on" {
  default     = true
  description = "No plan shows this."
  validation {
    condition     = var.on != null
    error_message = "Nor this."
  }
}
locals {
  unused = local.alone
  alone  = 1
  name   = "a"
}
data "x_zone" "unused" { name = "a" }
resource "x_db" "main" {
  count    = var.on ? 1 : 0
  name     = local.name
  size     = 1
  public   = false
  password = null
  key_wo   = "a"
  disk {}
  dynamic "user" {
    for_each = var.on ? [1] : []
    content {}
  }
  lifecycle { prevent_destroy = true }
}
module "child" {
  source   = "./child"
  needed   = x_db.main
  same     = []
  optional = []
  unused   = 1
}`,
		"override.tf": `resource "x_db" "main" { size = var.size }`,
		"child/main.tf": `variable "needed" {}
variable "same" { default = [] }
variable "optional" { default = 1 }
variable "unused" {}
output "all" { value = [var.needed, var.same, var.optional] }`,
	})
	var got []string
	for _, m := range all {
		got = append(got, m.Change+[]string{"", " (planning)", " (failing)"}[m.Reach])
	}
	assert.Equal(t, []string{
		"flip a bool in the default of var.on",
		"drop a validation of var.on (failing)",
		"change a string in local.name",
		"always take the first branch in x_db.main.count",
		"always take the second branch in x_db.main.count",
		"flip a bool in x_db.main.public (planning)",
		"drop the block x_db.main.user (planning)",
		"always take the first branch in x_db.main.user.for_each (planning)",
		"always take the second branch in x_db.main.user.for_each (planning)",
		"drop module.child",
		"drop module.child.optional",
		"drop x_db.main.size (planning)",
	}, got)
}

func TestDiffsHoldNoSecret(t *testing.T) {
	t.Parallel()
	all, secrets := mutantsOf(t, map[string]string{"main.tf": `resource "x_db" "main" {
  name     = "orders"
  password = var.a ? "hunter2" : 4711
}`})
	var diffs string
	for _, m := range all {
		diffs += m.Diff(secrets)
	}
	assert.NotRegexp(t, "hunter|471", diffs)
	assert.Contains(t, diffs, "- name     = \"orders\"\n+ name     = \"ordersx\"\n")
	assert.Contains(t, diffs, `+ password = true ? "(sensitive)" : (sensitive)`)
}
