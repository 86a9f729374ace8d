package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// rule returns the text of a rule named "r", with one argument a line from line 2 on.
func rule(arguments ...string) string {
	return "rule \"r\" {\n" + strings.Join(arguments, "\n") + "\n}\n"
}

func mustParse(t *testing.T, text string) rules.Set {
	t.Helper()
	set, err := rules.Parse("rules.hcl", []byte(text))
	require.NoError(t, err)
	return set
}

// verify runs each rule on the named plan of each engine, and compares its failure, or "".
func verify(t *testing.T, plan string, failures map[string]string) {
	t.Helper()
	recorded.Plans(t, plan, func(t *testing.T, p *tfplan.Plan) {
		for text, want := range failures {
			got := ""
			if err := p.Check(mustParse(t, text).Check); err != nil {
				got = strings.TrimPrefix(err.Error(), `rule "r": `)
			}
			assert.Equal(t, want, got, text)
		}
	})
}

const web, values = `resources = ["fake_object.web"]`, `resources = ["terraform_data.values"]`

func TestDeny(t *testing.T) {
	verify(t, "destroy", map[string]string{
		rule(`resources = ["terraform_data.bucket"]`, `except = ["module.site[\"eu\"]"]`, `deny = ["delete", "replace"]`, `error_message = "Ask first."`): "" +
			"module.site[\"us\"].terraform_data.bucket: delete, want no delete or replace (the plan was made to destroy)\nAsk first.",
		rule(web, `deny = ["replace"]`, `error_message = "Ask first."`):        "",
		rule(`resources = ["a.*"]`, `deny = ["delete"]`, `condition = self.a`): "a.*: matches nothing",
		rule(`resources = ["a.*"]`, `deny = ["delete"]`, `optional = true`):    "",
		rule(web, `condition = self.name == "gone"`):                           "",
	})
}

func TestConditions(t *testing.T) {
	verify(t, "create", map[string]string{
		rule(web, `condition = self.tags.env == "dev" && self["name"] == "web"`):                "",
		rule(web, `condition = alltrue([for r in self.rule : contains([80, 443], r.port)])`):    "",
		rule(web, `condition = self.value == null && length(self) > 3`):                         "",
		rule(web, `condition = startswith(self.secret, "canary")`):                              "",
		rule(values, `condition = self.input.big - 1 == 9223372036854775808`):                   "",
		rule(values, `condition = jsondecode(self.input.settings).zones == ["a", "b"]`):         "",
		rule(values, `condition = self.input.ids[0] == "first" && length(self.input.ids) == 3`): "",
		rule(`resources = ["data.fake_process.*"]`, `condition = self.region != ""`):            "",

		rule(web, `condition = self.tags.env == "ci"`): "fake_object.web: fails self.tags.env == \"ci\"\n    self.tags.env = \"dev\"",
		rule(web, `condition = self.rule[1].port < 100`, `error_message = "Close ${self.rule[1].port} on ${self.id}."`): "" +
			"fake_object.web: Close 443 on (known after apply).\n    self.rule[1].port = 443",
		rule(web, `condition = self.value`): "fake_object.web: fails self.value\n    self.value = null",
		rule(web, `condition = self.name`):  "fake_object.web: self.name is a string, want true or false\n    self.name = \"web\"",
		rule(web, `condition = self.nam != ""`): "fake_object.web: cannot evaluate self.nam != \"\": This object does not have an attribute named \"nam\".\n" +
			"    self.nam is absent: no nam; did you mean \"name\"?",
	})
}

func TestUnknownValuesNeverPass(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		for _, condition := range []string{
			`self.id != ""`, `self.id != null`, `!(self.id == "x")`, `can(self.id)`, `!can(self.id.a)`, `try(self.id, "") == ""`, `try(self.id == "x", true)`,
			`!contains(self.input.ids, "x")`, `lookup(self.input, "id", "") == ""`, `coalesce(self.id, "x") == "x"`, `length(self.id) >= 0`,
			`alltrue([for id in self.input.ids : id != "x"])`, `!anytrue([for id in self.input.ids : id == "x"])`,
			`length([for id in self.input.ids : id if id == "x"]) == 0`, `self.input.ids != ["first", "x", null]`, `!strcontains(jsonencode(self.input), "zzz")`,
		} {
			err := mustParse(t, rule(values, "condition = "+condition)).Check(p)
			require.ErrorIs(t, err, tfplan.ErrUnknown, condition)
			assert.ErrorContains(t, err, "cannot tell whether "+condition)
		}
	})
}

func TestFailuresShowNoSecret(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		for _, text := range []string{
			rule(web, `condition = self.secret == ""`, `error_message = "It is ${upper(self.secret)}, or ${upper(jsonencode(self))}."`),
			rule(web, `condition = tonumber(upper(self.secret)) > 0`),
			rule(`resources = ["terraform_data.copy"]`, `condition = self.input == {}`, `error_message = upper(jsonencode(self.input))`),
			rule(`resources = ["terraform_data.keyed"]`, `condition = self.input != null`),
		} {
			err := mustParse(t, text).Check(p)
			require.Error(t, err)
			assert.NotContains(t, strings.ToLower(err.Error()), "canary", text)
		}
	})
}

func TestErroredPlanPassesNoRule(t *testing.T) {
	set := mustParse(t, rule(`resources = ["a.b"]`, `optional = true`, `deny = ["delete"]`))
	recorded.Plans(t, "errored-condition", func(t *testing.T, p *tfplan.Plan) {
		require.ErrorIs(t, set.Check(p), tfplan.ErrErrored)
		require.ErrorIs(t, rules.NewGate(set).Check(p), tfplan.ErrErrored)
	})
}

func TestARuleNeedsToMatchInOnlyOnePlan(t *testing.T) {
	var text string
	for _, typ := range []string{"a", "b", "c"} {
		text += fmt.Sprintf("rule %[1]q {\n resources = [\"%[1]s.*\"]\n deny = [\"delete\"]\n}\n", typ)
	}
	gate := rules.NewGate(mustParse(t, text+rule(`resources = ["d.*"]`, `optional = true`, `deny = ["delete"]`)))
	planTo := func(action, address string) *tfplan.Plan {
		p, err := tfplan.Parse(fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [{"address": %q, "change": {"actions": [%q]}}]}`, address, action))
		require.NoError(t, err)
		return p
	}
	require.ErrorContains(t, gate.Unmatched()[0].Err, "there was no plan to check")
	assert.Equal(t, []rules.Result{{Name: "a"}}, gate.Results(planTo("create", "a.x")))
	require.EqualError(t, gate.Check(planTo("delete", "b.x")), `rule "b": b.x: delete, want no delete`)

	unmatched := gate.Unmatched()
	require.Len(t, unmatched, 2)
	require.ErrorContains(t, unmatched[0].Err, "c.*: matches nothing")
	assert.Equal(t, rules.Result{Name: "r"}, unmatched[1])
}

func TestMistakesNameTheirLine(t *testing.T) {
	const deny = `deny = ["delete"]`
	for text, want := range map[string]string{
		"# nothing yet":                                  "rules.hcl: the file has no rule",
		"rule {":                                         "rules.hcl:1: Unclosed configuration block",
		`rules "r" {}`:                                   `Did you mean "rule"?`,
		"\xff\xfer\x00":                                  "UTF-16",
		rule(deny):                                       `"resources" is required`,
		rule(web):                                        `rules.hcl:1: rule "r" checks nothing`,
		rule(web, deny) + rule(web, deny):                `rules.hcl:5: there is already a rule "r", at rules.hcl:1`,
		rule(web, deny, `excpet = []`):                   `rules.hcl:4: Unsupported argument`,
		rule(`resources = []`, deny):                     "rules.hcl:2: resources is empty",
		rule(`resources = "a.b"`, deny):                  "rules.hcl:2: resources must be a list of quoted strings",
		rule(`resources = [a.b]`, deny):                  "rules.hcl:2: resources must be a list of quoted strings",
		rule(`resources = [null]`, deny):                 "rules.hcl:2: resources must be a list of quoted strings",
		rule(`resources = ["aws_vpc"]`, deny):            "rules.hcl:2: resources: pattern `aws_vpc`",
		rule(web, deny, `except = ["a["]`):               "rules.hcl:4: except: pattern",
		rule(web, deny, `optional = "maybe"`):            "rules.hcl:4: optional must be true or false",
		rule(web, deny, `error_message = self.id`):       "rules.hcl:4: error_message must be plain text",
		rule(web, `deny = []`):                           "rules.hcl:3: deny is empty",
		rule(web, `deny = ["destroy"]`):                  `write "delete", "replace"`,
		rule(web, `deny = ["delte"]`):                    `did you mean "delete"?`,
		rule(web, `needed_by = ["a.b"]`):                 "needed_by must be one pattern",
		rule(web, `needed_by = "a"`):                     "needed_by: pattern",
		rule(web, `condition = "self.a"`):                "condition does not refer to self",
		rule(web, `condition = !can(var.a)`):             "condition can refer only to self and before, not to var",
		rule(web, `condition = !can(lenght(self.a))`):    `rules have no function "lenght"; did you mean "length"?`, //nolint:misspell // the mistake under test
		rule(web, `condition = file(self.a) == ""`):      `rules have no function "file"`,
		rule("condition = " + strings.Repeat("(", 2000)): "Nesting too deep",
	} {
		set, err := rules.Parse("rules.hcl", []byte(text))
		require.ErrorContains(t, err, want)
		assert.Nil(t, set)
	}
}

func TestLoadTakesFilesAsEditorsSaveThem(t *testing.T) {
	text := rule(web, "condition = (\n  self.name == \"网\"\n)", "error_message = <<-EOT\n  Rename it.\nEOT")
	path := filepath.Join(t.TempDir(), "my 规则.hcl")
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
	set, err := rules.Load(path)
	require.NoError(t, err)
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		assert.EqualError(t, set.Check(p), mustParse(t, text).Check(p).Error())
	})

	_, err = rules.Load(path, path)
	require.ErrorContains(t, err, "there is already a rule")
	_, err = rules.Load(path + ".absent")
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestOneObjectsPassDoesNotServeAnother(t *testing.T) {
	var changes []string
	for i, after := range []string{`{"a": {"b": 1}}`, `{"a": "{\"b\":1}"}`, `{"a": 1}`, `{"a": {"b": "1"}}`, `{"a": {"b": 1}}, "after_unknown": {"a": {"b": true}}`, `{}`, `{"a": {"b": 1}}`} {
		changes = append(changes, fmt.Sprintf(`{"address": "t.r[%d]", "change": {"actions": ["create"], "after": %s}}`, i, after))
	}
	p, err := tfplan.Parse([]byte(`{"format_version": "1.2", "resource_changes": [` + strings.Join(changes, ",") + `]}`))
	require.NoError(t, err)
	err = mustParse(t, rule(`resources = ["t.r"]`, `condition = self.a.b == 1`)).Check(p)
	assert.Equal(t, []string{"t.r[1]", "t.r[2]", "t.r[3]", "t.r[4]", "t.r[5]"}, regexp.MustCompile(`t\.r\[\d]`).FindAllString(err.Error(), -1))
}
