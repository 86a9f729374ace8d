package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestMockSurvivesACrashAndMarksItsGuess(t *testing.T) {
	t.Parallel()
	tf := mockSandbox(t, tfrunner.Mock{}, `
		variable "name" { default = "one" }
		resource "fake_object" "planned" { name = var.name }
		resource "fake_object" "crashing" {
		  name  = "c-${var.name}"
		  crash = "plan"
		}
		resource "fake_item" "user" { name = fake_object.crashing.id }
		resource "fake_item" "apart" { name = "apart" }`)
	tf.Apply(expect.Action("*", tfplan.Create), cannotTell(t, expect.Attr("fake_object.crashing", "value", nil), "default of value is not known"))
	tf.Plan(expect.NoChanges())

	tf.SetVars(tfvars.Values{"name": "two"})
	const why = "fake_object.crashing: cannot tell: update is a guess, because the provider could not plan it offline (it crashed: panic: the test asked"
	plan := tf.Plan(
		expect.Action("fake_object.planned", tfplan.Replace),
		expect.NoChanges("fake_item.apart"),
		cannotTell(t, expect.NoReplace("fake_object.crashing"), why),
		cannotTell(t, expect.NoDestroy("fake_object.crashing"), why),
		cannotTell(t, expect.Action("fake_object.crashing", tfplan.Update), why),
		cannotTell(t, expect.Resources("fake_object.crashing").Deny(tfplan.Replace), why),
		cannotTell(t, expect.NoReplace("fake_item.user"), "it depends on fake_object.crashing"),
		cannotTell(t, expect.OnlyChanges("fake_object.*"), "fake_item.user"),
		expect.Resources("fake_object.crashing").Deny(tfplan.Delete),
	)
	for _, format := range []report.Format{report.Text, report.Markdown, report.JSON, report.HTML} {
		var out strings.Builder
		require.NoError(t, (&report.Report{Plan: plan}).Write(&out, format))
		assert.Contains(t, out.String(), "could not plan it offline", format)
	}
}

func TestMadeUpValuesDecideNoCheck(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + `
		data "fake_lookup" "l" { name = "any" }
		resource "fake_object" "a" { name = "a" }
		locals { settings = { found = data.fake_lookup.l.value, own = "own" } }
		module "child" {
		  source   = "./child"
		  settings = local.settings
		}
		resource "fake_object" "b" {
		  name  = fake_object.a.id
		  value = jsonencode(local.settings)
		  tags  = { digest = md5(data.fake_lookup.l.value), own = "own" }
		  dynamic "rule" {
		    for_each = [{ port = 443, note = data.fake_lookup.l.value }]
		    content { port = rule.value.port }
		  }
		}
		resource "fake_object" "some" {
		  count = data.fake_lookup.l.region == "" ? 1 : length(data.fake_lookup.l.value) > 100 ? 1 : 0
		  name  = "some"
		}
		resource "fake_object" "none" {
		  count = length(data.fake_lookup.l.value) > 100 ? 1 : 0
		  name  = "none"
		}
		output "id" { value = fake_object.a.id }
		output "long" { value = module.child.long }
		output "own" { value = module.child.own }`,
		"child/main.tf": `
		variable "settings" {}
		output "long" { value = length(var.settings.found) > 3 }
		output "own" { value = upper(var.settings.own) }`,
	})})
	const b, stub = "fake_object.b", `stub it: mock_data "fake_lookup" { defaults = { value = ... } }`
	rule, err := rules.Load(testenv.Files(t, map[string]string{"r.hcl": `
		rule "named" {
		  resources = ["fake_object.b"]
		  condition = self.name != ""
		}`}) + "/r.hcl")
	require.NoError(t, err)

	tf.Apply(cannotTell(t, expect.Absent("fake_object.none"), stub))
	id := tftest.Output[string](tf, "id")
	checks := []tfplan.Check{
		cannotTell(t, expect.Attr("data.fake_lookup.l", "value", expect.Not("")), stub),
		cannotTell(t, expect.Attr("fake_object.a", "id", expect.Matches(".")), "fake_object.id"),
		cannotTell(t, expect.Attr(b, "name", expect.Not("other")), "fake_object.id"),
		cannotTell(t, expect.Attr(b, "value", expect.Not(expect.Contains("*"))), stub),
		cannotTell(t, expect.Attr(b, "value.found", expect.Not("")), stub),
		cannotTell(t, expect.Attr(b, "tags.digest", expect.Not("")), stub),
		cannotTell(t, expect.Output("long", true), stub),
		cannotTell(t, rule.Check, "fake_object.id"),

		expect.Attr(b, "name", id), // the two are wired together
		expect.Attr(b, "value.own", "own"), expect.Attr(b, "tags.own", "own"), expect.Attr(b, "rule[*].port", []int{443}),
		expect.Output("own", "OWN"), expect.Count("fake_object.a", 1),
	}
	tf.Plan(checks...)
	value := mustChange(t, tf.State(checks...), "fake_object.a").After.At("id")

	_, err = tfplan.As[string](value)
	require.ErrorIs(t, err, tfplan.ErrMocked)
	assert.Equal(t, id, mustString(t, value.AllowMadeUp()))
}

func TestAMadeUpValueKeepsItsMarkThroughAnyExpression(t *testing.T) {
	t.Parallel()
	madeUp := []string{
		`element([for z in [local.v] : upper(z)], 0)`,
		`upper(try(local.v, ""))`,
		`var.on ? md5(local.v) : "own"`,
		`var.on ? (startswith(local.v, "x") ? "a" : "b") : "c"`,
		`can(regex("^prod", local.v))`,
		`substr(local.v, 0, 4) == "prod"`,
		`try(jsondecode(local.v).user, "admin")`,
		`lookup({ a = "own" }, substr(local.v, 0, 1), "default")`,
		`element(["a", "b"], length(local.v))`,
		`length([for s in ["a"] : s if length(local.v) > 3])`,
		`[local.v, upper(local.v)][1]`,
		`one(keys({ (upper(local.v)) = 1 }))`,
		`one([for k, _ in local.byName : k if startswith(local.byName[k].loud, "M")])`,
		`flatten([for o in values(local.byName) : [{ x = o.loud }]])[0].x`,
		`merge([for o in local.byName : { x = o.loud }]...).x`,
		`one(local.byName.a[*].loud)`,
		`one(values(local.byName)[*].loud)`,
		`terraform_data.each["a"].output.loud`,
		`length(terraform_data.counted)`,
		`try(terraform_data.counted[0].input, "none")`,
		`module.child["a"].tags.loud`,
	}
	own := []string{
		`merge({ own = "own" }, { loud = upper(local.v) }).own`,
		`one([for o in local.byName : lookup(o, "own", null)])`,
		`one(keys(local.byName)) == "a" ? "own" : ""`,
		`flatten([for o in values(local.byName) : [{ x = o.own, y = o.loud }]])[0].x`,
		`length(compact([local.v])) == length([upper(local.v)]) ? "own" : ""`,
		`var.on ? "own" : "${local.v}/*"`,
		`data.fake_lookup.l != null && local.v != "" ? "own" : ""`,
		`terraform_data.each["a"].output.own`,
		`terraform_data.each["a"].output.key == "a" ? "own" : ""`,
		`module.child["a"].tags.own`,
	}
	text := testenv.RequireFake + `
		variable "on" { default = true }
		data "fake_lookup" "l" { name = "any" }
		locals {
		  v      = data.fake_lookup.l.value
		  byName = { a = { loud = upper(local.v), own = "own" } }
		}
		resource "terraform_data" "each" {
		  for_each = local.byName
		  input    = merge(each.value, { key = each.key })
		}
		resource "terraform_data" "counted" {
		  count = var.on ? (length(local.v) > 100 ? 1 : 0) : 0
		  input = "some"
		}
		resource "fake_object" "b" {
		  name = "b"
		  dynamic "rule" {
		    for_each = length(local.v) > 100 ? [22] : []
		    content { port = rule.value }
		  }
		}
		module "child" {
		  source   = "./child"
		  for_each = local.byName
		  tags     = each.value
		}
		output "list" { value = [{ id = local.v, loud = upper(local.v), own = "own" }] }
		output "json" { value = jsonencode({ id = local.v, loud = upper(local.v) }) }
	`
	for i, expr := range slices.Concat(madeUp, own) {
		text += fmt.Sprintf("output \"o%d\" { value = %s }\n", i, expr)
	}
	tf := tftest.New(t, tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: "fake"}}, Dir: testenv.Files(t, map[string]string{
		"main.tf":            text,
		"child/main.tf.json": `{"variable": {"tags": {}}, "output": {"tags": {"value": {"loud": "${var.tags.loud}", "own": "${var.tags.own}"}}}}`,
	})})
	tf.Apply()
	const why = "data.fake_lookup.value"
	state := tf.State(
		cannotTell(t, expect.Output("list[0].loud", expect.Not("")), why), expect.Output("list[0].own", "own"),
		cannotTell(t, expect.Output("json.loud", expect.Not("")), why),
		cannotTell(t, expect.Attr(`terraform_data.each["a"]`, "output.loud", expect.Not("")), why),
		cannotTell(t, expect.Attr("fake_object.b", "rule", []any{}), why),
		cannotTell(t, expect.Absent("terraform_data.counted"), why), expect.Count("terraform_data.each", 1),
	)
	for i, expr := range madeUp {
		assert.True(t, state.Outputs()[fmt.Sprint("o", i)].IsMadeUp(), expr)
	}
	for i, expr := range own {
		assert.NoError(t, state.Check(expect.Output(fmt.Sprint("o", len(madeUp)+i), "own")), expr)
	}
}

func TestAnErrorNamesTheMadeUpValueBehindIt(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + `
		data "fake_lookup" "l" { name = "any" }
		module "child" {
		  source = "./child"
		  pair   = data.fake_lookup.l.value
		}
		resource "fake_object" "learns" { # so that the value is masked
		  name   = "a"
		  secret = data.fake_lookup.l.value
		}`, "child/main.tf": `
		variable "pair" {}
		locals { parts = split(":", var.pair) }
		output "second" { value = local.parts[1] }`})
	_, err := newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{{Provider: "fake"}}}).Plan(t.Context())
	detail := mustBeRunError(t, err).Diagnostics[0].Detail
	require.Contains(t, detail, "data.fake_lookup.value, which the mock made up")
	require.NotContains(t, detail, "(sensitive)")

	printed := detail[strings.LastIndex(detail, "\n"):]
	mock, err := tfrunner.ParseMock("pasted.tfmock.hcl", []byte(strings.Replace(printed, `"example`, `"a:`, 1)))
	require.NoError(t, err)
	mustPlan(t, newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{mock}}))
}
