package tfmutate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestClaims(t *testing.T) {
	t.Parallel()
	planOf := func(change string) *tfplan.Plan {
		plan, err := tfplan.Parse(fmt.Appendf(nil, `{"format_version": "1.0", "planned_values": {}, "resource_changes": [
			{"address": "x.a", "mode": "managed", "type": "x", "name": "a", "change": {"actions": ["create"], "after": %s}}]}`, change))
		require.NoError(t, err)
		return plan
	}
	for _, c := range []struct{ ours, theirs, want string }{
		{`{"v": "a${b}"}`, `{"v": null}`, `x.a.v == "a$${b}"`},
		{`{"v": null}`, `{"v": 1}`, `x.a.v == null`},
		{`{"v": {"a/b": 1}}`, `{"v": {"a/b": 2}}`, `x.a.v["a/b"] == 1`},
		{`{"v": {}}`, `{"v": {"a": 1}}`, `length(x.a.v) == 0`},
		{`{"v": [{"on": true}]}`, `{"v": [{"on": false}]}`, `one(x.a.v).on == true`},
		{`{"v": [{"on": true}]}`, `{"v": []}`, `length(x.a.v) == 1`},
		{`{"v": [1, 2]}`, `{"v": [1, 3]}`, `[for e in x.a.v : e][1] == 2`},
		{`{"v": [1, null]}, "after_unknown": {"v": [false, true]}`, `{"v": [2, 3]}`, ``},
		{`{"v": "{\"a\": 1}"}`, `{"v": "{\"a\": 2}"}`, `jsondecode(x.a.v).a == 1`},
		{`{"v": "secret"}, "after_sensitive": {"v": true}`, `{"v": null}`, `x.a.v != null`},
		{`{"v": "secret"}, "after_sensitive": {"v": true}`, `{"v": "other"}`, ``},
		{`{}, "after_unknown": {"v": true}`, `{"v": null}`, ``},
	} {
		claims := claimsOf(planOf(c.ours), planOf(c.theirs), "")
		require.NotEmpty(t, claims, c.ours)
		assert.Equal(t, c.want, claims[0].condition, c.ours)
		assert.Empty(t, claimsOf(planOf(c.ours), planOf(c.ours), ""))
	}
}
