package rules_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func planOf(t *testing.T, members string) *tfplan.Plan {
	t.Helper()
	p, err := tfplan.Parse([]byte(`{"format_version": "1.2", ` + members + `}`))
	require.NoError(t, err)
	return p
}

func expectFailures(t *testing.T, p *tfplan.Plan, failures map[string]string) {
	t.Helper()
	for text, want := range failures {
		if err := mustParse(t, text).Check(p); want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.EqualError(t, err, `rule "r": `+want, text)
		}
	}
}

const disks, everything = `"resource_changes": [
	{"address": "disk.new", "change": {"actions": ["create"], "before": null, "after": {"size": 5, "kind": null}}},
	{"address": "disk.grown", "change": {"actions": ["update"], "before": {"size": 1}, "after": {"size": 5, "kind": null}}},
	{"address": "disk.shrunk", "change": {"actions": ["delete", "create"], "before": {"size": 9}, "after": {"size": 5, "kind": null}}},
	{"address": "disk.gone", "action_reason": "delete_because_no_resource_config", "change": {"actions": ["delete"], "before": {"size": 9}, "after": null}}]`,
	`resources = ["*"]`

func TestBefore(t *testing.T) {
	expectFailures(t, planOf(t, disks), map[string]string{
		rule(everything, `condition = self.size >= before.size`):                                    "disk.shrunk: fails self.size >= before.size\n    self.size = 5\n    before.size = 9",
		rule(everything, `condition = before.size < 9`, `error_message = "It was ${before.size}."`): "disk.shrunk: It was 9.\n    before.size = 9",
		rule(`resources = ["disk.new"]`, `condition = self == before`):                              "",
		rule(`resources = ["disk.new"]`, `condition = self == before`, `deny = ["create"]`):         "disk.new: create, want no create",
	})
}

func TestAtMost(t *testing.T) {
	expectFailures(t, planOf(t, disks), map[string]string{
		rule(everything, `deny = ["delete", "replace"]`, `at_most = 2`): "",
		rule(everything, `deny = ["delete", "replace"]`, `at_most = 1`): "2 found, want at most 1\n" +
			"disk.shrunk: replace, want no delete or replace\ndisk.gone: delete, want no delete or replace (no longer in the configuration)",
		rule(everything, `deny = ["create"]`, `at_most = 0`):            "disk.new: create, want no create",
		rule(everything, `condition = self.size > 5`, `at_most = 3`):    "",
		rule(`resources = ["a.*"]`, `deny = ["create"]`, `at_most = 3`): "a.*: matches nothing",
	})
	for argument, want := range map[string]string{
		`at_most = -1`: "at_most is negative", `at_most = 1.5`: "at_most must be a whole number", `level = "warning"`: `level must be "error" or "warn"`,
		"at_most = 1\nneeded_by = \"a.b\"": "give needed_by a rule of its own",
	} {
		_, err := rules.Parse("rules.hcl", []byte(rule(everything, `deny = ["delete"]`, argument)))
		assert.ErrorContains(t, err, want)
	}
}

func TestAWarningFailsNothing(t *testing.T) {
	set, p := mustParse(t, rule(everything, `deny = ["create"]`, `level = "warn"`)), planOf(t, disks)
	require.NoError(t, set.Check(p))
	results := rules.NewGate(set).Results(p)
	require.Len(t, results, 1)
	assert.NoError(t, results[0].Err)
	assert.EqualError(t, results[0].Warning, "disk.new: create, want no create")

	assert.Error(t, mustParse(t, rule(everything, `deny = ["create"]`, `level = "error"`)).Check(p))
	assert.ErrorIs(t, rules.NewGate(set).Check(planOf(t, `"errored": true, `+disks)), tfplan.ErrErrored)
}

func TestAnUnsetAttributeIsKnown(t *testing.T) {
	const one = `resources = ["disk.new"]`
	expectFailures(t, planOf(t, disks), map[string]string{
		rule(one, `condition = !contains(["gp2", 1], self.kind)`):   "",
		rule(one, `condition = contains(["gp3", null], self.kind)`): "",
		rule(one, `condition = contains(["gp3"], self.kind)`):       "disk.new: fails contains([\"gp3\"], self.kind)\n    self.kind = null",
	})
}

func TestDenyInvoke(t *testing.T) {
	const denied = "module.m.action.local_command.wipe: invoke (after_create of disk.new), want no invoke"
	const deny = `deny = ["invoke"]`
	p := planOf(t, disks+`, "action_invocations": [{"address": "module.m.action.local_command.wipe",
		"lifecycle_action_trigger": {"triggering_resource_address": "disk.new", "action_trigger_event": "AfterCreate"}}],
		"configuration": {"root_module": {"actions": [{"address": "action.idle.a"}]}}`)
	expectFailures(t, p, map[string]string{
		rule(everything, deny):                               denied,
		rule(`resources = ["disk.new"]`, deny):               denied,
		rule(`resources = ["action.local_command.*"]`, deny): denied,
		rule(`resources = ["disk.grown"]`, deny):             "",
		rule(everything, `except = ["action.*.wipe"]`, deny): "",
		rule(`resources = ["action.idle.*"]`, deny):          "",
		rule(everything, `deny = ["forget"]`):                "",
		rule(`resources = ["action.other.*"]`, deny):         "action.other.*: matches nothing",
	})
}

func TestTheOwnerRuleOfTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/rules.md")
	require.NoError(t, err)
	set := mustParse(t, regexp.MustCompile(`(?s)rule "everything has an owner" \{.*?\n\}\n`).FindString(string(page)))
	inGo := expect.Resources("*").Optional().Tag("owner", expect.Not(""))
	for _, c := range []struct {
		typ, after string
		owned      bool
	}{
		{"aws_autoscaling_group", `{"tag": []}`, false},
		{"aws_autoscaling_group", `{"tag": [{"key": "Name", "value": "web"}]}`, false},
		{"aws_autoscaling_group", `{"tag": [{"key": "Name", "value": "web"}, {"key": "owner", "value": "me"}]}`, true},
		{"aws_vpc", `{"tags": null, "tags_all": {}}`, false},
		{"aws_vpc", `{"tags": null, "tags_all": {"owner": "me"}}`, true},
		{"aws_route", `{"id": "r"}`, true},
	} {
		p := planOf(t, `"resource_changes": [{"address": "`+c.typ+`.a", "change": {"actions": ["create"], "after": `+c.after+`}}]`)
		assert.Equal(t, c.owned, set.Check(p) == nil, c.after)
		assert.Equal(t, c.owned, p.Check(inGo) == nil, c.after)
	}
}
