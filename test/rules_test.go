package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestNeededBy(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": `
locals {
  ab   = toset(["a", "b"])
  one  = "a"
  kept = terraform_data.via_local.id
}
locals { first = terraform_data.first_for_all[0].id }
resource "terraform_data" "via_local" { input = terraform_data.logs.id }
resource "terraform_data" "logs" {}
resource "terraform_data" "switched_off" {}
resource "terraform_data" "some" { for_each = local.ab }
resource "terraform_data" "named" { for_each = local.ab }
resource "terraform_data" "splat" { count = 2 }
resource "terraform_data" "picked" { count = 2 }
resource "terraform_data" "unpaired" { count = 3 }
resource "terraform_data" "first_twice" { count = 2 }
resource "terraform_data" "first_for_all" { count = 2 }
resource "terraform_data" "first_for_modules" { for_each = local.ab }
resource "terraform_data" "paired" { count = 2 }
resource "terraform_data" "chosen" { for_each = local.ab }
resource "terraform_data" "passed" { for_each = local.ab }

resource "terraform_data" "user_single" { input = [local.kept, terraform_data.named["b"].id, terraform_data.splat[*].id] }
resource "terraform_data" "user_chosen" { input = [local.one, terraform_data.chosen[local.one].id] }
resource "terraform_data" "user_picked" { input = element(terraform_data.picked[*].id, 0) }
resource "terraform_data" "user_first_twice" {
  count = 2
  input = element(terraform_data.first_twice[*].id, 0)
}
resource "terraform_data" "user_first_for_all" {
  for_each = local.ab
  input    = local.first
}
resource "terraform_data" "user_paired" {
  count = 2
  input = element(terraform_data.paired[*].id, count.index)
}
resource "terraform_data" "user_off" {
  count = 0
  input = terraform_data.switched_off.id
}
resource "terraform_data" "user_some" {
  for_each = toset(["a"])
  input    = terraform_data.some[each.key].id
}
resource "terraform_data" "user_unpaired" {
  for_each = { first = 0, last = 2 }
  input    = terraform_data.unpaired[each.value].id
}
resource "terraform_data" "reversed" { count = 3 }
resource "terraform_data" "halved" { count = 2 }
resource "terraform_data" "late" { count = 2 }
resource "terraform_data" "by_value" { for_each = local.ab }
resource "terraform_data" "in_policy" { for_each = local.ab }
resource "terraform_data" "hashed" {}
resource "terraform_data" "waited_for" {}
resource "terraform_data" "beside" {}
resource "terraform_data" "untaken" {}
variable "off" { default = false }
locals { ids = { beside = terraform_data.beside.id, hashed = terraform_data.hashed.id } }
resource "terraform_data" "user_counted" {
  count      = 3
  input      = [terraform_data.reversed[2 - count.index].id, terraform_data.halved[floor(count.index / 3)].id]
  depends_on = [terraform_data.waited_for]
}
resource "terraform_data" "user_keyed" {
  for_each         = { a = "a", b = "a" }
  input            = terraform_data.by_value[each.value].id
  triggers_replace = jsonencode({ on = "${terraform_data.in_policy[each.key].id}/*", by = terraform_data.user_off[*].id, of = terraform_data.user_picked.id })
}
resource "terraform_data" "user_hashed" { input = [md5(local.ids.hashed), var.off ? terraform_data.untaken.id : ""] }
resource "terraform_data" "user_late" { input = terraform_data.late[length(terraform_data.user_picked.id) % 2].id }
module "same" {
  source   = "./same"
  for_each = local.ab
  id       = terraform_data.first_for_modules[local.one].id
}
module "store" {
  source    = "./store"
  for_each  = local.ab
  versioned = each.key == "a"
  other     = terraform_data.passed[each.key].id
}`, "same/main.tf": `
variable "id" {}
resource "terraform_data" "user_same" { input = var.id }`, "store/main.tf": `
variable "versioned" {}
variable "other" {}
resource "terraform_data" "inner" {}
resource "terraform_data" "user_inner" {
  count = var.versioned ? 1 : 0
  input = [terraform_data.inner.id, var.other]
}`})
	plan := mustPlan(t, newSandbox(t, tfrunner.Config{Dir: dir}))

	const lacks, doubt = ": is not needed by any *.user_*", ": cannot tell that it is needed by any *.user_*: "
	for name, want := range map[string]string{
		"via_local":         "",
		"splat":             "",
		"paired":            "",
		"logs":              "terraform_data.logs" + lacks, // only through another resource
		"switched_off":      "terraform_data.switched_off" + lacks,
		"some":              `terraform_data.some["b"]` + lacks,
		"named":             `terraform_data.named["a"]` + lacks,
		"passed":            `terraform_data.passed["b"]` + lacks,
		"inner":             `module.store["b"].terraform_data.inner` + lacks,
		"reversed":          "",
		"in_policy":         "",
		"hashed":            "",
		"waited_for":        "",
		"chosen":            `terraform_data.chosen["b"]` + lacks,
		"picked":            "terraform_data.picked[1]" + lacks,
		"first_twice":       "terraform_data.first_twice[1]" + lacks,
		"first_for_all":     "terraform_data.first_for_all[1]" + lacks,
		"first_for_modules": `terraform_data.first_for_modules["b"]` + lacks,
		"unpaired":          "terraform_data.unpaired[1]" + lacks,
		"halved":            "terraform_data.halved[1]" + lacks,
		"by_value":          `terraform_data.by_value["b"]` + lacks,
		"beside":            "terraform_data.beside" + lacks,
		"untaken":           "terraform_data.untaken" + lacks,
		"late[1]":           "terraform_data.late[1]" + doubt + "terraform_data.user_late depends on its block, but on which instances cannot be worked out",
	} {
		if err := plan.Check(expect.Resources("terraform_data." + name).NeededBy("*.user_*")); want == "" {
			assert.NoError(t, err)
		} else {
			assert.EqualError(t, err, want)
		}
	}

	set, err := rules.Parse("rules.hcl", []byte("rule \"r\" {\n resources = [\"*.via_local\"]\n optional = true\n needed_by = \"no_such.*\"\n}"))
	require.NoError(t, err)
	require.ErrorContains(t, set.Check(plan), "is not needed by any no_such.*", "optional is about the resources alone")

	withoutSources, err := tfplan.Parse(plan.JSON())
	require.NoError(t, err)
	require.NoError(t, withoutSources.Check(expect.Resources("*.waited_for").NeededBy("*.user_*")))
	for _, name := range []string{"*.splat", "*.picked", "*.paired"} { // which plan JSON shows alike
		require.ErrorContains(t, withoutSources.Check(expect.Resources(name).NeededBy("*.user_*")), "may use only some instances of its block; give the sources")
	}
	require.ErrorContains(t, withoutSources.Check(expect.Resources("*.via_local").NeededBy("*.user_*")), doubt+"the graph is incomplete")

	for _, guard := range []func(string) tfplan.Check{expect.PreventDestroy, expect.CreateBeforeDestroy} {
		assert.ErrorContains(t, plan.Check(guard("terraform_data.*")), `module.store["a"].terraform_data.inner: `)
	}
}

// Terraform evaluates each expression, and a rule must then find the same value.
func TestRulesHaveTerraformsFunctions(t *testing.T) {
	t.Parallel()
	expressions := []string{
		`[length("né日"), length({a = 1}), length([1, "a"]), length(toset([1, 1]))]`,
		`[alltrue([]), alltrue([true, "true"]), alltrue([true, null]), anytrue([]), anytrue([null, true]), anytrue([false])]`,
		`[sum([1, "2.5"]), can(sum([])), one([]), one(["a"]), can(one([1, 2])), can(one("a"))]`,
		`[index(["a", "b"], "b"), can(index(["a"], "b"))]`,
		`[lookup({a = 1}, "a", null), lookup({a = 1}, "b", null), lookup({}, "b", "c"), can(lookup({}, "b")), can(lookup(null, "b", 1))]`,
		`[coalesce("", null, "a"), coalesce(1, "a"), coalesce(null, false), can(coalesce("", null))]`,
		`[replace("a.b", ".", "-"), replace("a1b22", "/([0-9]+)/", "<$1>"), replace("a/b", "/", "-")]`,
		`[startswith("ab", "a"), endswith("ab", "a"), strcontains("abc", "b"), base64encode("日"), base64decode("5pel"), can(base64decode("?"))]`,
		`[contains(["a", 1], 1), flatten([[1], [[2]]]), keys({b = 1, a = 2}), distinct(["a", "a"]), compact(["", "a"]), setsubtract(["a", "b"], ["a"])]`,
		`[regexall("[0-9]", "a1b2"), can(regex("x", "a")), try(tonumber("a"), 0), format("%03d", 7), join("-", sort(["b", "a"])), merge({a = 1}, null)]`,
		`[lookup(tomap({a = "x"}), "b", 1), can(lookup(tomap({a = "x"}), "a", [])), coalesce(tostring(null), 1), transpose({a = ["x", "y"], b = ["x"]})]`,
		`[yamldecode("{a: [1, yes, '2', ~], b: 0x10}"), yamlencode({a = [1, "b"]}), can(yamldecode("[")), jsondecode("[{}]"), urlencode("a b/日")]`,
		`[cidrhost("10.0.0.0/24", -2), cidrnetmask("10.0.0.0/12"), can(cidrnetmask("::/8")), cidrsubnet("fd00::/16", 48, 70000), cidrsubnets("10.0.0.0/16", 4, 8)]`,
		`[can(cidrsubnet("10.0.0.0/30", 8, 0)), can(cidrhost("10.0.0.0/24", 1.5)), md5("a"), sha1("a"), sha256("a"), sha512("a"), base64sha256("a"), base64sha512("a")]`,
		`[indent(2, "a\nb"), formatlist("%s-%[1]s-%v", ["a", "b"], 1), setproduct(["a"], [1, 2]), [for k, v in {a = 1} : "${k}=${v}" if v > 0]]`,
	}
	var main, text strings.Builder
	for i, expression := range expressions {
		fmt.Fprintf(&main, "resource \"terraform_data\" \"r%d\" { input = jsonencode(%s) }\n", i, expression)
		fmt.Fprintf(&text, "rule \"%[1]d\" {\n resources = [\"*.r%[1]d\"]\n condition = self.input == jsonencode(%[2]s)\n error_message = jsonencode(%[2]s)\n}\n", i, expression)
	}
	text.WriteString(`rule "OpenTofu's own" {
  resources = ["*.r0"]
  condition = self.input != "" && cidrcontains("10.0.0.0/8", "10.1.0.0/16") && cidrcontains("::/0", "::1") && !cidrcontains("10.0.0.0/8", "10.0.0.0/7")
}`)
	set, err := rules.Parse("rules.hcl", []byte(text.String()))
	require.NoError(t, err)
	plan := mustPlan(t, newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": main.String()})}))
	require.NoError(t, plan.Check(set.Check))
}
