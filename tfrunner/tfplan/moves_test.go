package tfplan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func suggested(p *tfplan.Plan) []string {
	var moves []string
	for _, s := range p.SuggestMoves() {
		for _, move := range s.Moves {
			moves = append(moves, fmt.Sprintf("%s: %s -> %s", s.Cause, move.From, move.To))
		}
	}
	return moves
}

func TestIndexShift(t *testing.T) {
	recorded.Plans(t, "shift", func(t *testing.T, p *tfplan.Plan) {
		assert.Equal(t, []string{
			`index-shift: terraform_data.pool[0] -> terraform_data.pool["red"]`,
			`index-shift: terraform_data.pool[1] -> terraform_data.pool["green"]`,
			`index-shift: terraform_data.pool[2] -> terraform_data.pool["blue"]`,
		}, suggested(p))
		require.Len(t, p.SuggestMoves(), 1)
		assert.Equal(t, "terraform_data.pool: count indexes shift, so what is now [2] is remade as [1]; "+
			"replace count with for_each, keyed by triggers_replace, and add these moved blocks", p.SuggestMoves()[0].Explanation)
	})
}

func TestRenames(t *testing.T) {
	recorded.Plans(t, "rename", func(t *testing.T, p *tfplan.Plan) {
		assert.Equal(t, []string{
			`rename: terraform_data.log -> terraform_data.audit`,
			`rename: terraform_data.pool[2] -> terraform_data.pool["blue"]`,
			`rename: terraform_data.pool[1] -> terraform_data.pool["green"]`,
			`rename: terraform_data.pool[0] -> terraform_data.pool["red"]`,
			`rename: terraform_data.disk -> terraform_data.volume`,
		}, suggested(p))
	})
}

func TestOrdinaryPlansGetNoSuggestion(t *testing.T) {
	for _, name := range []string{"create", "changes", "settled", "destroy", "move-only", "state"} {
		recorded.Plans(t, name, func(t *testing.T, p *tfplan.Plan) { assert.Empty(t, suggested(p)) })
	}
}

func TestDoubtfulMovesAreNotSuggested(t *testing.T) {
	change := func(address, action, before, after string) string {
		return fmt.Sprintf(`{"address":%q,"change":{"actions":[%q],"before":%s,"after":%s}}`, address, action, before, after)
	}
	const x, y = `{"name":"x"}`, `{"name":"y"}`
	gone, made := change("a.old", "delete", x, "null"), change("a.new", "create", "null", x)
	plan := func(changes ...string) *tfplan.Plan {
		return inline(t, `"resource_changes":[`+strings.Join(changes, ",")+`]`)
	}
	require.Equal(t, []string{"rename: a.old -> a.new"}, suggested(plan(gone, made)))

	for name, p := range map[string]*tfplan.Plan{
		"another type":     plan(gone, change("b.new", "create", "null", x)),
		"another value":    plan(gone, change("a.new", "create", "null", y)),
		"two successors":   plan(gone, made, change("a.rival", "create", "null", x)),
		"two predecessors": plan(gone, made, change("a.rival", "delete", x, "null")),
		"traded settings":  plan(change("a.b[0]", "update", x, y), change("a.b[1]", "update", y, x)),
		"the last dropped": plan(change("a.b[0]", "no-op", x, x), change("a.b[1]", "delete", y, "null")),
	} {
		assert.Empty(t, suggested(p), name)
	}
}

func TestWhatTheCloudFilledInHidesNoRenamedModule(t *testing.T) {
	plan := func(name, arguments string) *tfplan.Plan {
		return inline(t, fmt.Sprintf(`"resource_changes":[
			{"address":"module.old.a.main","change":{"actions":["delete"],"before":{"name":"x","subnets":["s"],"recovery":[{"by":"email"}]},"after":null}},
			{"address":"module.new.a.%[1]s","change":{"actions":["create"],"before":null,"after":{"name":"x","subnets":null,"recovery":[]}}}],
			"configuration":{"root_module":{"module_calls":{"new":{"module":{"resources":[{"address":"a.%[1]s","expressions":{%s}}]}}}}}`, name, arguments))
	}
	const named = `"name":{"constant_value":"x"}`
	assert.Equal(t, []string{"rename: module.old -> module.new"}, suggested(plan("main", named)))
	assert.Contains(t, plan("main", named).SuggestMoves()[0].Explanation, "made again as")
	assert.Contains(t, plan("other", named).SuggestMoves()[0].Explanation, "if that is a rename", "with another name too, it may be another object")
	assert.Contains(t, plan("main", named+`,"recovery":{"constant_value":[]}`).SuggestMoves()[0].Explanation, "if that is a rename", "the module asks for none")
}

func TestARenameThatChangesAnArgument(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		isRename      bool
	}{
		"the same name":        {`{"name":"x","size":1,"zone":"a"}`, `{"name":"x","size":2,"zone":"b"}`, true},
		"the same id":          {`{"id":"https://host/x","queue":"x","size":1}`, `{"queue":"x","size":2}`, true},
		"most arguments":       {`{"id":"i-1","image":"x","size":1,"zone":"a"}`, `{"image":"x","size":2,"zone":"a"}`, true},
		"another name":         {`{"name":"x","size":1,"zone":"a"}`, `{"name":"y","size":1,"zone":"a"}`, false},
		"another id":           {`{"id":"arn:x","queue":"x","size":1,"zone":"a"}`, `{"queue":"y","size":1,"zone":"a"}`, false},
		"too little in common": {`{"id":"i-1","image":"x","size":1,"zone":"a"}`, `{"image":"y","size":2,"zone":"a"}`, false},
	} {
		p := inline(t, fmt.Sprintf(`"resource_changes":[
			{"address":"a.old","change":{"actions":["delete"],"before":%s,"after":null}},
			{"address":"a.new","change":{"actions":["create"],"before":null,"after":%s}}],
			"configuration":{"root_module":{"resources":[{"address":"a.new","expressions":{"name":{},"queue":{},"image":{},"size":{},"zone":{}}}]}}`, c.before, c.after))
		assert.Equal(t, c.isRename, len(suggested(p)) == 1, name)
	}
}
