package statefile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sample = `{"version": 4,
"outputs": {"open": {"value": "public"}, "shut": {"value": {"a": ["in an output"]}, "sensitive": true}},
"resources": [
  {"mode": "data", "type": "t", "name": "read", "instances": [{"attributes": {"id": "0"}}]},
  {"mode": "managed", "type": "t", "name": "counted", "instances": [{"index_key": 0, "status": "tainted", "attributes": {"id": 7}}]},
  {"module": "module.m[1]", "mode": "managed", "type": "t", "name": "keyed", "instances": [{
    "index_key": "a \"b\"",
    "attributes": {"id": "x", "users": [{"password": "other"}, {"name": "me", "password": "nested"}],
                   "input": {"value": {"key": "dynamic"}, "type": ["object", {"key": "string"}]}},
    "sensitive_attributes": [
      [{"type": "get_attr", "value": "users"}, {"type": "index", "value": {"value": 1, "type": "number"}}, {"type": "get_attr", "value": "password"}],
      [{"type": "get_attr", "value": "input"}, {"type": "get_attr", "value": "key"}],
      [{"type": "get_attr", "value": "users"}, {"type": "index", "value": {"value": 9, "type": "number"}}]]}]}]}`

func TestParse(t *testing.T) {
	state, err := Parse([]byte(sample))
	require.NoError(t, err)
	assert.EqualExportedValues(t, []Object{
		{Address: "t.counted[0]", Type: "t", Tainted: true},
		{Address: `module.m[1].t.keyed["a \"b\""]`, Type: "t", ID: "x"},
	}, state.Objects())
	assert.ElementsMatch(t, []string{"in an output", "nested", "dynamic"}, state.Secrets())
}

func TestOnlyAWholeStateIsEmpty(t *testing.T) {
	state, err := Parse(Empty("lineage"))
	require.NoError(t, err)
	assert.Empty(t, state.Objects())

	for _, torn := range []string{"", "null", "{}", `{"version":4}`, `{"version":3,"resources":[]}`, sample[:200]} {
		_, err := Parse([]byte(torn))
		assert.Error(t, err, "%q", torn)
	}
}
