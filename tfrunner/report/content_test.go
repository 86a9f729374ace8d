package report

import (
	"errors"
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// says asserts that each of the named files of everything holds the text.
func says(t *testing.T, r *Report, text string, files ...string) {
	t.Helper()
	all := everything(t, r)
	for _, name := range files {
		assert.True(t, strings.Contains(html.UnescapeString(all[name]), text), "%s lacks %q", name, text)
	}
}

var forPeople = []string{"report.txt", "report.md", "report.html"}

// The plan is that of the real AWS provider for a policy with two statements.
func TestANewPolicyShowsEveryStatement(t *testing.T) {
	t.Parallel()
	r := &Report{Plan: parse(t, read(t, "testdata/new-policy.json"))}
	says(t, r, `{"Action": "iam:*", "Effect": "Allow", "Resource": "*"}`, "report.txt", "report.md")
	says(t, r, "iam:*", "report.html", "report.json")
}

func TestADeleteGivesItsReason(t *testing.T) {
	t.Parallel()
	says(t, recorded(t, "changes"), "delete (no longer in the configuration)", forPeople...)
	_, what := new(planView).describe(&tfplan.Change{Action: tfplan.Delete, Reason: "delete_because_new_reason", Importing: true})
	assert.Equal(t, "delete (delete because new reason; imported)", what)
}

func TestOutputsAreComparedByStructure(t *testing.T) {
	t.Parallel()
	says(t, &Report{Plan: parse(t, []byte(`{"format_version": "1.2", "resource_changes": [], "output_changes": {
		"ids": {"actions": ["update"], "before": {"a": 1, "b": 2}, "after": {"a": 1, "b": 3}}}}`))}, " ids.b = 2 → 3\n", "report.txt", "report.md")
}

func TestTheOutcome(t *testing.T) {
	t.Parallel()
	passed := []Result{{Name: "fine"}}
	quiet, warns := update(t, 1, 2).Plan, shop(t).Plan
	for want, reports := range map[string][]*Report{
		"No gate: nothing was checked":                                 {{Plan: quiet}},
		"No gate, and 1 condition in the configuration failed":         {{Plan: warns}},
		"The gate passed, but 1 condition in the configuration failed": {{Plan: warns, Results: passed}},
		"The gate passed, but there is no gate on 1 plan":              {{Plan: quiet, Results: passed}, {Plan: quiet}},
	} {
		for _, format := range []Format{Text, Markdown, HTML} {
			text := written(t, (&Set{Reports: reports}).Write, format)
			text, _, _ = strings.Cut(text, `data-of="plan 1"`) // where the page has the status of each plan
			assert.True(t, strings.Contains(text, want) && !strings.Contains(text, "All checks passed"), "%s lacks %q", format, want)
		}
	}
	says(t, &Report{Plan: quiet, Results: passed}, "All checks passed", "report.html")
	says(t, &Report{Plan: quiet}, `"gated": false`, "report.json")
	says(t, &Report{Plan: quiet}, `<testcase name="planning succeeds" classname="Plan checks"></testcase>`, "report.xml")
	says(t, &Report{Plan: quiet}, `<skipped message="No gate`, "report.xml")
}

func TestAFailedPlanClaimsNothing(t *testing.T) {
	t.Parallel()
	r := &Report{Plan: parse(t, []byte(`{"format_version": "1.2", "planned_values": {}, "errored": true,
		"prior_state": {"values": {"root_module": {"resources": [{"address": "a.old", "values": {}}]}}},
		"configuration": {"root_module": {"resources": [{"address": "a.old"}, {"address": "a.new"}]}}}`))}
	all := everything(t, r)
	_, body, _ := strings.Cut(all["report.html"], "<body>")
	all["report.html"], _, _ = strings.Cut(body, "<script>") // its style and script name every action
	for name, text := range all {
		assert.NotRegexp(t, "no-op|no changes|no instances", text, name)
	}
	assert.Contains(t, all["graph.txt"], "a.new: not-planned\n")
	assert.Contains(t, all["graph.txt"], "a.old: not-planned\n")
	says(t, r, "The plan does not record the cause", forPeople...)
	assert.Equal(t, "a.old: not-planned", r.Plan.Resources()[0].String())
}

func TestAFailedPlanGivesItsCause(t *testing.T) {
	t.Parallel()
	r := recorded(t, "errored-condition")
	says(t, r, "terraform_data.third[0]: Refused.", append(forPeople, "report.json", "report.xml")...)
	assert.NotContains(t, written(t, r.Write, Text), "warning", "it is no mere warning")

	cause := errors.New("Error: Invalid index")
	for _, r := range []*Report{{PlanErr: cause}, {Plan: recorded(t, "settled").Plan, PlanErr: cause}} {
		require.ErrorIs(t, r.Err(), cause)
		says(t, r, cause.Error(), append(forPeople, "report.json", "report.xml")...)
		says(t, r, "Plan: planning failed", forPeople...)
	}
}

func TestEveryFormatShowsGuesses(t *testing.T) {
	t.Parallel()
	r := shop(t)
	for _, c := range r.Plan.Resources() {
		if c.Address.Name == "vpc" || c.Address.Name == "service" { // a no-op and an update
			c.Guess = "the provider needs its API"
		}
	}
	says(t, r, "A mock guessed 2 actions.", forPeople...)
	says(t, r, "module.network.terraform_data.vpc: no-op", forPeople...)
	says(t, r, "the provider needs its API", append(forPeople, "report.json", "report.xml")...)
	says(t, r, "no-op (a guess)", "graph.txt", "graph.mmd", "graph.dot", "graph.svg")
	says(t, r, `"guess": true`, "graph.json")
}

func TestOneLargeValueLeavesRoomForTheRest(t *testing.T) {
	t.Parallel()
	large, small := update(t, "", strings.Repeat("a line\n", 20_000)), update(t, "s3:GetObject", "iam:*")
	comment := written(t, (&Set{Reports: []*Report{large, small}}).Write, Markdown)
	assert.LessOrEqual(t, len(comment), commentLimit)
	assert.Regexp(t, `\n#   … [\d,]+ more lines cut, to fit in a comment\n# ══ plan 2\n@@ a.b @@\n.*"iam:\*"\n`, comment)
	assert.NotContains(t, written(t, small.Write, Markdown), "cut")
	assert.Contains(t, written(t, large.Write, Text), "│ 20000  a line")
}
