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
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestEverySpellingIsRead(t *testing.T) {
	t.Parallel()
	checkSpellings(t, 0, 40)
}

// TestSoakSpellings checks 5,040 flows.
func TestSoakSpellings(t *testing.T) {
	testenv.Long(t)
	for seed := range uint64(14) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) { checkSpellings(t, seed+1, 120) })
	}
}

// checkSpellings plans so many flows for each property. Since "cannot tell" would satisfy them all, each also counts its plain answers.
func checkSpellings(t *testing.T, seed uint64, flows int) {
	for name, check := range map[string]func(*testing.T, *speller, int){
		"no secret prints": noSecretPrints, "no made-up value decides": noMadeUpValueDecides, "needed_by is right": neededByIsRight,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newSpeller(t, seed), flows)
		})
	}
}

// noSecretPrints gives each flow to a function whose error quotes it.
func noSecretPrints(t *testing.T, s *speller, flows int) {
	sensitive := func(body string) string { return "variable \"«N»\" {\nsensitive = true\n" + body + "\n}" }
	secrets := []spelling{
		{use: `var.«N»`, declare: sensitive(`default = «X»`)},
		{use: `var.«N».p`, declare: sensitive("type = object({ p = optional(string, «X») })\ndefault = {}")},
		{use: `sensitive(«X»)`},
		{use: `sensitive(strrev(var.«N»))`, declare: `variable "«N»" { default = «X» }`},
		{use: `sensitive(var.«N».p)`, declare: "variable \"«N»\" {\ntype = object({ p = optional(string, «X») })\ndefault = {}\n}"},
		{use: `module.«N».by_variable`, declare: moduleBlock("secret", `v = «X»`)},
		{use: `module.«N».by_output`, declare: moduleBlock("secret", `plain = «X»`)},
	}
	if s.core {
		secrets = append(secrets, spelling{use: `core::sensitive(«X»)`})
	}
	written := make([]string, flows)
	for i := range written {
		expr := `"in-clear"`
		if i%4 != 0 { // the canary reads the same backward, and no flow's secret masks another's
			expr = s.spell(fmt.Sprintf(`"zqqz%04d-zqqz"`, i), 1, secrets)
		}
		written[i] = s.spell(s.spell(s.spell(expr, s.IntN(3), s.all()), s.IntN(2), textSpellings), s.IntN(3), s.all())
		fmt.Fprintf(&s.text, "resource \"terraform_data\" \"flow%d\" { input = cidrhost(%s, var.one) }\n", i, strings.Replace(`var.on ? X : ""`, "X", written[i], 1))
	}
	_, err := newSandbox(t, tfrunner.Config{Dir: s.write(t, map[string]string{"secret/main.tf": `
		variable "v" {
		  default   = null
		  sensitive = true
		}
		variable "plain" { default = null }
		output "by_variable" { value = var.v }
		output "by_output" {
		  value     = var.plain
		  sensitive = true
		}`})}).Plan(t.Context())

	texts, masked := map[string]string{}, 0
	for _, d := range mustBeRunError(t, err).Diagnostics {
		texts[d.Address] = d.Detail
	}
	for i, expr := range written {
		text := texts[fmt.Sprint("terraform_data.flow", i)]
		require.NotEmpty(t, text, "%s\n%v", expr, err)
		assert.NotContains(t, strings.ToLower(text), "zqq", expr)
		if i%4 == 0 {
			assert.Contains(t, text, "invalid CIDR address", expr)
			assert.NotContains(t, text, "(sensitive)", expr)
		} else if strings.Contains(text, "(sensitive)") {
			masked++
		}
	}
	t.Logf("%d of %d secrets are masked, and the rest withheld", masked, flows*3/4)
	assert.Greater(t, masked, flows/8)
}

// noMadeUpValueDecides plans each flow on the real provider and on a mock. Where the two differ, the mock's must be marked.
func noMadeUpValueDecides(t *testing.T, s *speller, flows int) {
	uses := append(slices.Clone(textSpellings), []spelling{
		{use: `(length(«X») > 100 ? "long" : "short")`}, {use: `["short", "long"][length(«X») > 100 ? 1 : 0]`}, {use: `sort(["n", «X»])[1]`},
		{use: `try(regex("^z", «X»), "none")`}, {use: `"n${length([for s in [«X»] : s if startswith(s, "z")])}"`},
		{use: `lookup({ (substr(«X», 0, 1)) = "yes" }, "z", "no")`}, {use: `lookup({ for s in [«X»] : substr(s, 0, 1) => "yes" }, "z", "no")`},
		{use: `"n${length(resource.terraform_data.«N»)}"`, declare: dataBlock(`count = length(«X») > 100 ? 1 : 0`)},
		{use: `try(module.«N»[0].out, "none")`, declare: moduleBlock("pass", `count = length(«X») > 100 ? 1 : 0`, `v = "some"`)},
		{use: `"n${length(fake_object.«N».rule)}"`, declare: "resource \"fake_object\" \"«N»\" {\nname = \"a\"\n" +
			"dynamic \"rule\" {\nfor_each = length(«X») > 100 ? [1] : []\ncontent { port = rule.value }\n}\n}"},
	}...)
	if s.enabled {
		uses = append(uses, spelling{use: `(terraform_data.«N» != null ? "on" : "off")`, declare: dataBlock(`lifecycle { enabled = length(«X») > 100 }`)})
	}
	s.text.WriteString(testenv.RequireFake + `data "fake_lookup" "l" { name = "any" }` + "\n")
	written := make([]string, flows)
	for i := range written {
		expr := map[bool]string{true: "data.fake_lookup.l.name", false: "data.fake_lookup.l.value"}[i%4 == 0]
		written[i] = s.spell(s.spell(s.spell(expr, s.IntN(3), s.all()), s.IntN(3), uses), s.IntN(3), s.all())
		fmt.Fprintf(&s.text, "output \"flow%d\" { value = %s }\n", i, written[i])
	}
	dir, cloud := s.write(t, nil), testenv.NewCloud(t)
	cloud.Put("any", strings.Repeat("z", 200))
	truth := mustPlan(t, newSandbox(t, tfrunner.Config{Dir: dir, Env: cloud.Env()})).Outputs()
	mocked := mustPlan(t, newSandbox(t, tfrunner.Config{Dir: dir, Mocks: []tfrunner.Mock{{Provider: "fake"}}})).Outputs()

	differ := 0
	for i, expr := range written {
		switch name := fmt.Sprint("flow", i); {
		case i%4 == 0:
			assert.NoError(t, mocked[name].Err(), expr)
		case !mocked[name].Equal(truth[name]):
			differ++
			assert.ErrorIs(t, mocked[name].Err(), tfplan.ErrMocked, expr)
		}
	}
	assert.Greater(t, differ, flows/2)
}

// neededByIsRight wires three users to three objects, rightly or not. The plan shows which object each user has got.
func neededByIsRight(t *testing.T, s *speller, flows int) {
	type wiring struct{ repeat, key string }
	const count, forEach = `count = 3`, `for_each = { a = "b", b = "c", c = "a" }`
	wirings := []wiring{
		{count, `count.index`}, {count, `2 - count.index`}, {count, `(count.index + var.one) % 3`}, {count, `[2, 0, 1][count.index]`},
		{count, `floor(count.index / 2)`}, {count, `0`}, {count, `var.on ? var.one : count.index`},
		{forEach, `each.key`}, {forEach, `each.value`}, {forEach, `var.on ? each.key : "a"`},
		{forEach, `local.a`}, {forEach, `each.key == "c" ? "a" : each.key`}, {`for_each = { a = "a", b = "a", c = "c" }`, `each.value`},
	}
	inline := slices.DeleteFunc(s.inline(), func(one spelling) bool { return strings.Contains(one.use, "try(") }) // which hides an object until apply
	written := make([]string, flows)
	for i := range written {
		w := wirings[s.IntN(len(wirings))]
		all := s.spell(fmt.Sprint([]string{"", "resource."}[s.IntN(2)], "terraform_data.object", i), s.IntN(3), slices.Concat(inline, declaredSpellings, declaredSpellings))
		written[i] = s.spell(s.spell(all+"["+s.spell("("+w.key+")", s.IntN(2), s.inline())+"]", s.IntN(2), inline)+".input", s.IntN(2), s.inline())
		own := map[bool]string{true: "count.index", false: "each.key"}[w.repeat == count]
		fmt.Fprintf(&s.text, "resource \"terraform_data\" \"object%d\" {\n%s\ninput = \"name-${%s}\"\n}\n", i, w.repeat, own)
		fmt.Fprintf(&s.text, "resource \"terraform_data\" \"user%d\" {\n%s\ninput = %s\ntriggers_replace = %s\n}\n", i, w.repeat, written[i], own)
	}
	plan := mustPlan(t, newSandbox(t, tfrunner.Config{Dir: s.write(t, nil)}))

	right, passed := 0, 0
	for i, expr := range written {
		users, err := plan.Select(fmt.Sprint("terraform_data.user", i))
		require.NoError(t, err)
		if !users[0].After.At("input").IsKnown() { // in older engines, more functions hide it
			continue
		}
		got := map[string]bool{}
		for _, user := range users {
			got[mustString(t, user.After.At("input"))] = true
		}
		err = plan.Check(expect.Resources(fmt.Sprint("terraform_data.object", i)).NeededBy(fmt.Sprint("terraform_data.user", i)))
		if len(got) < 3 {
			assert.Error(t, err, expr)
		} else if right++; err == nil {
			passed++
		} else {
			assert.ErrorContains(t, err, "cannot tell", expr)
			t.Log(expr)
		}
	}
	t.Logf("%d of %d right wirings pass", passed, right)
	assert.Greater(t, passed, right*3/4)
}
