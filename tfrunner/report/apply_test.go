package report

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// failedPlan returns a report on a plan in which a precondition of a.many[1] failed.
func failedPlan(t *testing.T) *Report {
	return &Report{Title: "broken", Plan: parse(t, []byte(`{"format_version": "1.2", "errored": true,
		"resource_changes": [{"address": "a.many[0]", "change": {"actions": ["create"], "after": {"n": 0}}}],
		"prior_state": {"values": {"root_module": {"resources": [{"address": "a.old", "values": {}}]}}},
		"checks": [{"address": {"kind": "resource", "to_display": "a.many"}, "status": "fail",
			"instances": [{"address": {"to_display": "a.many[1]"}, "status": "fail", "problems": [{"message": "Too many."}]}]}],
		"configuration": {"root_module": {"resources": [{"address": "a.old"}, {"address": "a.new"},
			{"address": "a.many", "count_expression": {}}, {"address": "a.maybe", "count_expression": {}}]}}}`))}
}

func release(t *testing.T) *tfplan.Plan {
	plan := parse(t, []byte(`{"format_version": "1.2", "resource_changes": [
		{"address": "a.made", "change": {"actions": ["create"], "after": {}}},
		{"address": "a.half", "change": {"actions": ["delete", "create"], "before": {}, "after": {}}},
		{"address": "a.slow", "change": {"actions": ["update"], "before": {"n": 1}, "after": {"n": 2}}},
		{"address": "a.guarded", "change": {"actions": ["create"], "after": {}}},
		{"address": "a.later", "change": {"actions": ["create"], "after": {}}},
		{"address": "a.moved", "previous_address": "a.was", "change": {"actions": ["no-op"], "before": {}, "after": {}}}],
		"action_invocations": [{"address": "action.local_command.wipe", "config_values": {"command": "wipe-it", "stdin": "canary"}, "config_sensitive": {"stdin": true},
			"lifecycle_action_trigger": {"triggering_resource_address": "a.later", "action_trigger_event": "AfterCreate"}}]}`))
	plan.Targets = []tfplan.Target{{Provider: "aws", Kind: "account", Name: "123456789012"}, {Provider: "aws", Kind: "region", Name: "eu-west-1"}}
	return plan
}

func stateWith(t *testing.T, resources string) *tfplan.Plan {
	state, err := tfplan.ParseState([]byte(`{"format_version": "1.0", "values": {"root_module": {"resources": [` + resources + `]}}}`))
	require.NoError(t, err)
	return state
}

func failedApply(t *testing.T) *Report {
	return &Report{Plan: release(t), Apply: &Apply{
		Err: errors.New("apply failed\n  a.half: quota exceeded"), State: stateWith(t, `{"address": "a.made"}, {"address": "a.moved"}`),
		steps: []step{
			{"a.made", tfplan.Create, stepStarted}, {"a.half", tfplan.Delete, stepStarted}, {"a.slow", tfplan.Update, stepStarted},
			{"a.made", tfplan.Create, stepDone}, {"a.half", tfplan.Delete, stepDone},
			{"a.half", tfplan.Create, stepStarted}, {"a.half", tfplan.Create, stepFailed}, {"a.guarded", "", stepFailed},
		},
	}}
}

func accountOf(t *testing.T, r *Report) jsonApply {
	var whole struct{ Apply jsonApply }
	require.NoError(t, json.Unmarshal([]byte(written(t, r.Write, JSON)), &whole))
	return whole.Apply
}

func TestTheAccountOfAnApply(t *testing.T) {
	t.Parallel()
	r := failedApply(t)
	require.Error(t, r.Err())
	assert.Equal(t, jsonApply{
		Done: []string{"a.made", "a.moved"}, Failed: []string{"a.half", "a.guarded"},
		Unknown: []string{"a.slow"}, NotReached: []string{"action.local_command.wipe", "a.later"},
	}, accountOf(t, r))
	for name, format := range map[string]Format{"txt": Text, "md": Markdown, "xml": JUnit} {
		golden(t, "apply."+name, written(t, r.Write, format))
	}

	r.Apply.steps = nil // and yet the state has a.made
	assert.Empty(t, accountOf(t, r).NotReached)
	r.Apply.State = nil
	assert.Equal(t, []string{"a.moved"}, accountOf(t, r).Unknown)
	r.Apply.Err = nil
	assert.Len(t, accountOf(t, r).Done, 7)
	assert.NoError(t, r.Err())

	refused := &Report{Apply: &Apply{Err: errors.New("it is stale")}}
	for _, format := range []Format{Text, Markdown, HTML} {
		assert.Contains(t, written(t, refused.Write, format), "nothing was applied")
	}
}

func TestEveryFormatLeavesNothingOut(t *testing.T) {
	t.Parallel()
	r := &Report{Plan: release(t)}
	r.Results = []Result{{Name: "keep things", Warning: r.Plan.Check(expect.NoDestroy())}}
	require.NoError(t, r.Err())
	for _, format := range []Format{Text, Markdown, JSON, JUnit, HTML} {
		text := written(t, r.Write, format)
		for _, want := range []string{"action.local_command.wipe", "wipe-it", "keep things", "a.half: replace, want no destroy", "warn"} {
			assert.Contains(t, text, want, format)
		}
		assert.NotContains(t, text, "canary", format)
		assert.NotContains(t, text, "<failure", format)
		if format != JUnit {
			assert.Contains(t, text, "123456789012", format)
			assert.Contains(t, written(t, failedPlan(t).Write, format), "a.new", format)
		}
	}
	for _, format := range []Format{Mermaid, DOT, SVG} {
		assert.Contains(t, written(t, r.Write, format), "invokes action.local_command.wipe", format)
	}
}

func TestAGateThatHasNothingToSayOfAPlanIsStillAGate(t *testing.T) {
	t.Parallel()
	s := &Set{Reports: []*Report{{Plan: release(t), Results: []Result{{Name: "a rule"}}}, {Plan: release(t)}}}
	assert.Contains(t, written(t, s.Write, Text), "no gate on 1 plan")
	s.Reports[1].Gated = true
	assert.NotContains(t, written(t, s.Write, Text), "no gate")
}
