package tfplan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func lines[T fmt.Stringer](items []T) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return texts
}

func mustResource(t *testing.T, p *tfplan.Plan, pattern string) *tfplan.Change {
	t.Helper()
	c, err := p.Resource(pattern)
	require.NoError(t, err)
	return c
}

// inline parses a plan with the given members, for what no recorded engine writes.
func inline(t *testing.T, members string) *tfplan.Plan {
	t.Helper()
	p, err := tfplan.Parse([]byte(`{"format_version":"1.2","planned_values":{},` + members + `}`))
	require.NoError(t, err)
	return p
}

func inlineChange(t *testing.T, change string) *tfplan.Change {
	t.Helper()
	return inline(t, `"resource_changes":[{"address":"a.b","change":{`+change+`}}]`).Resources()[0]
}

func TestEveryAction(t *testing.T) {
	recorded.Plans(t, "changes", func(t *testing.T, p *tfplan.Plan) {
		deposing, err := p.Select("fake_object.deposing")
		require.NoError(t, err)
		require.Len(t, deposing, 2, "a deposed object shares its address with the live one")
		assert.Equal(t, tfplan.NoOp, mustResource(t, p, "fake_object.deposing").Action)

		assert.Equal(t, []string{
			"fake_object.created: create",
			"fake_object.deleted: delete",
			"fake_object.deposing (deposed object " + deposing[1].Deposed + "): delete",
			"fake_object.drifted: update",
			"fake_object.imported: import",
			"fake_object.marked: update",
			"fake_object.moved: move (moved from fake_object.origin)",
			"fake_object.replaced: replace (forced by name)",
			"fake_object.store: replace (forced by name; moved from fake_object.database)",
			"fake_object.swapped: replace (create before destroy; forced by name)",
			"fake_object.tainted: replace (because tainted)",
			"fake_object.updated: update",
			"fake_object.vanished: create",
		}, lines(p.Changes()))
		assert.Len(t, p.Resources(), 15)
		assert.Equal(t, []string{"fake_object.drifted: update", "fake_object.vanished: delete"}, lines(p.Drift()))
		assert.Equal(t, "6 to add, 3 to change, 6 to destroy, 1 to import, 2 to move, 3 outputs to change", p.String())
	})
}

func TestForgetLeavesTheObjectAlive(t *testing.T) {
	recorded.Plans(t, "forget", func(t *testing.T, p *tfplan.Plan) {
		c := mustResource(t, p, "terraform_data.a")
		assert.Equal(t, "terraform_data.a: forget", c.String(), "its reason speaks of a delete")
		assert.False(t, c.Destroys())
		assert.False(t, c.Remains())
		assert.Equal(t, tfplan.Absent, c.After.Kind())
		assert.Equal(t, tfplan.Summary{Forget: 1}, p.Summary())
	})
}

func TestRareActions(t *testing.T) {
	c := inlineChange(t, `"actions":["forget","create"]`)
	assert.Equal(t, tfplan.ForgetAndCreate, c.Action)
	assert.False(t, c.Destroys())

	c = inlineChange(t, `"actions":["shred","create"]`)
	assert.Equal(t, tfplan.Action("shred,create"), c.Action)
	assert.True(t, c.Destroys(), "an unknown action may destroy")

	c = inlineChange(t, `"actions":["no-op"],"importing":{"identity":{"name":"x"}}`)
	assert.Equal(t, tfplan.Import, c.Action)

	c = inlineChange(t, `"actions":["update"],"importing":{"id":"x"}`)
	assert.Equal(t, "a.b: update (imported)", c.String())
}

func TestDataSources(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		now := mustResource(t, p, "data.fake_process.now")
		assert.Equal(t, tfplan.NoOp, now.Action)
		assert.Equal(t, `"nowhere"`, now.After.At("region").String())

		later := mustResource(t, p, "data.fake_lookup.later")
		assert.Equal(t, tfplan.Read, later.Action)
		assert.Equal(t, tfplan.Unknown, later.After.At("value").Kind())
	})
}

func TestEphemeralResourcesAreNoChanges(t *testing.T) {
	recorded.Plans(t, "ephemeral", func(t *testing.T, p *tfplan.Plan) {
		assert.Equal(t, []string{"fake_object.a: create"}, lines(p.Resources()))
		assert.False(t, p.Incomplete)
	})
}

func TestStatus(t *testing.T) {
	type status struct{ incomplete, applyable bool }
	for name, want := range map[string]status{
		"create":       {applyable: true},
		"destroy":      {applyable: true},
		"move-only":    {applyable: true},
		"output-only":  {applyable: true},
		"settled":      {},
		"targeted":     {incomplete: true},
		"refresh-only": {incomplete: true},
	} {
		recorded.Plans(t, name, func(t *testing.T, p *tfplan.Plan) {
			assert.False(t, p.Errored)
			assert.Equal(t, want.incomplete, p.Incomplete)
			if name != "refresh-only" { // the engines disagree
				assert.Equal(t, want.applyable, p.Applyable)
			}
		})
	}
	recorded.Plans(t, "targeted-create", func(t *testing.T, p *tfplan.Plan) {
		assert.True(t, p.Incomplete)
	})
	assert.True(t, inline(t, `"deferred_changes":[{"resource_change":{"address":"a.b"}}]`).Incomplete)
}

func TestErroredPlans(t *testing.T) {
	passes := func(*tfplan.Plan) error { return nil }
	recorded.Plans(t, "errored-condition", func(t *testing.T, p *tfplan.Plan) {
		assert.ErrorIs(t, p.Check(passes), tfplan.ErrErrored)
		assert.False(t, p.Applyable)
	})
	recorded.Plans(t, "errored-expression", func(t *testing.T, p *tfplan.Plan) {
		if p.TerraformVersion == "1.5.7" {
			assert.True(t, p.Incomplete, "it looks just like a plan made with -target")
		} else {
			assert.ErrorIs(t, p.Check(passes), tfplan.ErrErrored)
		}
	})
}

func TestUnmarkedFailureIsNotCalledNoChanges(t *testing.T) {
	for module, want := range map[string]string{
		`{"outputs": {"a": {}}}`:                           "incomplete; planning may have failed",
		`{"resources": [{"address": "terraform_data.a"}]}`: "incomplete; planning may have failed",
		`{}`: "no changes",
	} {
		p, err := tfplan.Parse([]byte(`{"format_version": "1.2", "terraform_version": "1.5.7", "planned_values": {}, "configuration": {"root_module": ` + module + `}}`))
		require.NoError(t, err)
		assert.Equal(t, want, p.String())
		assert.Equal(t, want != "no changes", p.Incomplete)
	}
}

func TestCheckResults(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		assert.Equal(t, []tfplan.CheckResult{
			{Address: "check.enough", OnlyWarns: true, Status: tfplan.StatusFail, Problems: []string{"Too few replicas for (sensitive)."}},
			{Address: "check.region", OnlyWarns: true, Status: tfplan.StatusPass},
			{Address: "fake_object.web", Status: tfplan.StatusUnknown},
		}, p.CheckResults())
	})
}

func TestNullReadBackAsEmptyIsNoDrift(t *testing.T) {
	p := inline(t, `"resource_drift":[
		{"address":"a.quiet","change":{"actions":["update"],"before":{"tags":null,"ids":null},"after":{"tags":{},"ids":[]}}},
		{"address":"a.tagged","change":{"actions":["update"],"before":{"tags":null},"after":{"tags":{"a":"b"}}}},
		{"address":"a.emptied","change":{"actions":["update"],"before":{"ids":[1]},"after":{"ids":[]}}}]`)
	assert.Equal(t, []string{"a.tagged: update", "a.emptied: update"}, lines(p.Drift()))
}

func TestOutputs(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		outputs := p.Outputs()
		assert.Equal(t, tfplan.Unknown, outputs["id"].Kind())
		assert.Equal(t, `{"id": (known after apply), "ports": [80, 443]}`, outputs["web"].String())
		assert.True(t, outputs["password"].IsSensitive())
		assert.Equal(t, tfplan.Absent, outputs["other"].Kind())
	})
	recorded.Plans(t, "changes", func(t *testing.T, p *tfplan.Plan) {
		got, err := json.Marshal(p.OutputChanges())
		require.NoError(t, err)
		assert.JSONEq(t, `[
			{"name": "changed", "action": "update", "before": "before", "after": "after"},
			{"name": "dropped", "action": "delete", "before": true, "after": null},
			{"name": "exposed", "action": "update", "before": "(sensitive)", "after": "(sensitive)"}]`, string(got))
		assert.NotContains(t, p.Outputs(), "dropped")
		assert.False(t, p.Outputs()["exposed"].IsSensitive(), "the plan still marks it")
	})
	recorded.Files(t, "outputs.json", func(t *testing.T, data []byte) {
		outputs, err := tfplan.ParseOutputs(data)
		require.NoError(t, err)
		assert.Equal(t, "9223372036854775809", outputs["big"].String())
		assert.Equal(t, "(sensitive)", outputs["password"].String())
	})
}

func TestState(t *testing.T) {
	recorded.Plans(t, "state", func(t *testing.T, p *tfplan.Plan) {
		assert.Equal(t, "state of 15 resources", p.String())
		assert.Empty(t, p.Changes())
		assert.False(t, p.Incomplete)
		assert.Equal(t, `"us"`, mustResource(t, p, `module.site["us"].terraform_data.bucket`).After.At("output.region").String())
		assert.Equal(t, `"web"`, p.Outputs()["id"].String())
	})
	recorded.Plans(t, "deposed-state", func(t *testing.T, p *tfplan.Plan) {
		assert.Equal(t, `"second"`, mustResource(t, p, "fake_object.deposing").After.At("name").String())
	})
	recorded.Plans(t, "empty-state", func(t *testing.T, p *tfplan.Plan) {
		assert.Empty(t, p.Resources())
		assert.Empty(t, p.Outputs())
	})
}

func TestAgreesWithTerraformJSON(t *testing.T) {
	for _, name := range []string{"create", "changes", "destroy", "settled"} {
		recorded.Plans(t, name, func(t *testing.T, p *tfplan.Plan) {
			raw, err := p.Raw()
			require.NoError(t, err)
			require.NotEmpty(t, raw.ResourceChanges)
			for i, want := range raw.ResourceChanges {
				got := p.Resources()[i]
				assert.Equal(t, want.Address, got.Address.String())
				before, err := tfplan.As[any](got.Before)
				require.NoError(t, err)
				assert.Equal(t, want.Change.Before, before)
			}
		})
	}
}

func TestSelectFindsEachInstanceOfALargePlan(t *testing.T) {
	var changes []string
	address := func(i int) string { return fmt.Sprintf("module.m[%d].a.b[%d]", i/3, i%3) }
	for i := range 300 {
		changes = append(changes, fmt.Sprintf(`{"address":%q,"change":{"actions":["create"]}}`, address(i)))
	}
	p := inline(t, `"resource_changes":[`+strings.Join(changes, ",")+`]`)
	for i := range changes {
		assert.Equal(t, address(i), mustResource(t, p, address(i)).Name())
	}
	_, err := p.Resource("module.m.a.b[1]")
	assert.EqualError(t, err, "module.m.a.b[1]: matches 100 instances, want one")
	_, err = p.Select("module.m[100]")
	assert.ErrorIs(t, err, tfplan.ErrNoMatch)
}

func TestZeroValuesAreSafe(t *testing.T) {
	for _, p := range []*tfplan.Plan{nil, {}} {
		assert.EqualError(t, p.Check(), "there is no plan to check")
		assert.Equal(t, "no changes", p.String())
		assert.Empty(t, p.SuggestMoves())
		assert.Empty(t, p.Variables())
		_, err := p.Select(`a.b["c"]`)
		assert.ErrorIs(t, err, tfplan.ErrNoMatch)
	}
	assert.Empty(t, tfplan.Change{}.Diff())
	assert.Equal(t, "(absent)", tfplan.Value{}.At("a[*].b").JSON().String())
	assert.False(t, tfplan.Value{}.IsMasked())
}
