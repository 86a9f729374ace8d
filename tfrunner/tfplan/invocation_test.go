package tfplan_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestInvocations(t *testing.T) {
	p, err := tfplan.Parse([]byte(`{"format_version": "1.2", "resource_changes": [], "action_invocations": [{
		"address": "action.local_command.wipe[0]",
		"config_values": {"command": "sh", "arguments": ["-p", "canary-1"], "stdin": "canary-1", "environment": null},
		"config_sensitive": {"stdin": true}, "config_unknown": {"working_directory": true},
		"lifecycle_action_trigger": {"triggering_resource_address": "a.b", "action_trigger_event": "BeforeUpdate"}}]}`))
	require.NoError(t, err)
	require.Len(t, p.Invocations(), 1)
	c := p.Invocations()[0]
	assert.Equal(t, "action.local_command.wipe[0]: invoke (before_update of a.b)", c.String())
	assert.Equal(t, `{"arguments": ["-p", (sensitive)], "command": "sh", "environment": null, "stdin": (sensitive), "working_directory": (known after apply)}`, c.After.String())
	assert.False(t, c.Destroys())
	assert.Equal(t, tfplan.Summary{Invoke: 1}, p.Summary())
}

func TestWhatTheOldStateMarksIsMasked(t *testing.T) {
	const before = `{"values": ["\"env\":\n- \"value\": \"canary-1\"\n"], "metadata": {"values": "{\"env\":[{\"value\":\"canary-1\"}]}"}}`
	for name, marks := range map[string][2]string{"the change": {`{"values": [true]}`, `{}`}, "the state alone": {`{}`, `{"values": [true]}`}} {
		p, err := tfplan.Parse(fmt.Appendf(nil, `{"format_version": "1.2",
			"resource_changes": [{"address": "a.b", "change": {"actions": ["delete"], "before": %s, "before_sensitive": %s}}],
			"prior_state": {"values": {"root_module": {"resources": [{"address": "a.b", "values": %[1]s, "sensitive_values": %[3]s}]}}}}`,
			before, marks[0], marks[1]))
		require.NoError(t, err)
		text, err := json.Marshal(p.Changes())
		require.NoError(t, err)
		assert.NotContains(t, string(text), "canary", name)
		assert.Contains(t, string(text), "env", name)
	}
}
