package test

import (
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

func TestAnErrorNamesTheMadeUpValueBehindIt(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + `
		data "fake_lookup" "l" { name = "any" }
		module "child" {
		  source = "./child"
		  pair   = data.fake_lookup.l.value
		}`, "child/main.tf": `
		variable "pair" {}
		locals { parts = split(":", var.pair) }
		output "second" { value = local.parts[1] }`})
	_, err := newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{{Provider: "fake"}}}).Plan(t.Context())
	detail := mustBeRunError(t, err).Diagnostics[0].Detail
	require.Contains(t, detail, "data.fake_lookup.value, which the mock made up")

	printed := detail[strings.LastIndex(detail, "\n"):]
	mock, err := tfrunner.ParseMock("pasted.tfmock.hcl", []byte(strings.Replace(printed, `"mock`, `"a:`, 1)))
	require.NoError(t, err)
	mustPlan(t, newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{mock}}))
}
