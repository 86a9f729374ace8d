package expect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestAction(t *testing.T) {
	verify(t, "changes",
		passing(expect.Action("fake_object.created", tfplan.Create)),
		passing(expect.Action("fake_object.swapped", tfplan.Replace)),
		passing(expect.Action("fake_object.imported", tfplan.Import)),
		passing(expect.Action("fake_object.deposing", tfplan.NoOp)),
		failing(expect.Action("fake_object.moved", tfplan.NoOp), "fake_object.moved: action = move, want no-op"),
		failing(expect.Action("fake_object.replaced", tfplan.Create),
			"fake_object.replaced: action = replace, want create", `    name: "old" -> "new"`),
	)
	verify(t, "targeted",
		passing(expect.Action(web, tfplan.NoOp)),
		failing(expect.Action(values, tfplan.NoOp), "terraform_data.values: not planned: "+incomplete),
	)
}

func TestMoved(t *testing.T) {
	verify(t, "changes",
		passing(expect.Moved("fake_object.origin", "fake_object.moved")),
		failing(expect.Moved("fake_object.other", "fake_object.moved"), "fake_object.moved: moved from fake_object.origin, want from fake_object.other"),
		failing(expect.Moved("a.b", "fake_object.same"), "fake_object.same: not moved (action = no-op), want moved from a.b"),
		failing(expect.Moved("fake_object.database", "fake_object.store"), "fake_object.store: moved, but action = replace", `    name: "db-1" -> "db-2"`),
	)
}

func TestNoChanges(t *testing.T) {
	verify(t, "settled", passing(expect.NoChanges()))
	verify(t, "scoped-data", passing(expect.NoChanges()))
	verify(t, "move-only", failing(expect.NoChanges(), "terraform_data.b: move (moved from terraform_data.a), want no changes"))
	verify(t, "output-only", failing(expect.NoChanges(), "output.a: create, want no changes", `    null -> "a"`))
	verify(t, "forget", failing(expect.NoChanges(), "terraform_data.a: forget, want no changes"))
	verify(t, "refresh-only", failing(expect.NoChanges(), "cannot tell that nothing else would change: "+incomplete))
	verify(t, "targeted",
		passing(expect.NoChanges(web)),
		failing(expect.NoChanges(values), "terraform_data.values: not planned: "+incomplete),
		failing(expect.NoChanges(), "cannot tell that nothing else would change: "+incomplete),
	)
	verify(t, "changes",
		passing(expect.NoChanges("fake_object.same")),
		failing(expect.NoChanges("fake_object.imported"), "fake_object.imported: import, want no changes"),
		failing(expect.NoChanges("fake_object.drifted"), "fake_object.drifted: update, want no changes", `    value: "by hand" -> "as coded"`),
	)

	p, err := tfplan.Parse([]byte(`{"format_version":"1.2","planned_values":{},"action_invocations":[{"address":"action.a.b"}]}`))
	require.NoError(t, err)
	assert.EqualError(t, p.Check(expect.NoChanges()), "action.a.b: invoke, want no changes")
}

func TestNoDestroy(t *testing.T) {
	verify(t, "create", passing(expect.NoDestroy()))
	verify(t, "forget", passing(expect.NoDestroy()))
	verify(t, "changes",
		failing(expect.NoDestroy(),
			"fake_object.deleted: delete, want no destroy (no longer in the configuration)",
			"fake_object.deposing (deposed object KEY): delete, want no destroy (left over from an unfinished replacement)",
			"fake_object.replaced: replace (forced by name), want no destroy",
			`    name: "old" -> "new"`,
			"fake_object.store: replace (forced by name; moved from fake_object.database), want no destroy",
			`    name: "db-1" -> "db-2"`,
			"fake_object.swapped: replace (create before destroy; forced by name), want no destroy",
			`    name: "blue" -> "green"`,
			"fake_object.tainted: replace (because tainted), want no destroy"),

		passing(expect.NoDestroy("fake_object.updated", "fake_object.origin")),
		failing(expect.NoDestroy("fake_object.database"), // a move does not escape protection
			"fake_object.store: replace (forced by name; moved from fake_object.database), want no destroy", `    name: "db-1" -> "db-2"`),
		failing(expect.NoDestroy("fake_object.stoer"), "fake_object.stoer: matches nothing; did you mean fake_object.store?"),
	)
	verify(t, "destroy", failing(expect.NoDestroy(`module.site["us"]`), `module.site["us"].terraform_data.bucket: delete, want no destroy (the plan was made to destroy)`))
}

func TestNoReplace(t *testing.T) {
	verify(t, "destroy", passing(expect.NoReplace()))
	verify(t, "changes", failing(expect.NoReplace("fake_object.t*"), "fake_object.tainted: replace (because tainted), want no replacement"))
}

func TestOnlyChanges(t *testing.T) {
	verify(t, "create",
		passing(expect.OnlyChanges(web, "**.terraform_data.*")),
		failing(expect.OnlyChanges("**.terraform_data.*"), "fake_object.web: create, which is not among the changes allowed"),
		failing(expect.OnlyChanges("*", "aws_vpc.main"), "aws_vpc.main: matches nothing"),
	)
	verify(t, "move-only", failing(expect.OnlyChanges(), "terraform_data.b: move (moved from terraform_data.a), which is not among the changes allowed"))
}

func TestNoDrift(t *testing.T) {
	refreshed := func(patterns ...string) tfplan.Check {
		return func(p *tfplan.Plan) error {
			p.Refreshed = true
			return expect.NoDrift(patterns...)(p)
		}
	}
	verify(t, "settled",
		failing(expect.NoDrift(), "cannot tell that nothing has drifted: a plan made with -refresh=false looks the same; if this one was not, set Plan.Refreshed"),
		passing(refreshed()),
	)
	verify(t, "move-only", passing(refreshed()))
	verify(t, "refresh-only", passing(refreshed()))
	verify(t, "changes",
		passing(expect.NoDrift("fake_object.updated")),
		failing(expect.NoDrift(),
			"fake_object.drifted: update, made outside Terraform; want no drift",
			`    value: "as coded" -> "by hand"`,
			"fake_object.vanished: delete, made outside Terraform; want no drift"),
	)
	verify(t, "targeted",
		passing(refreshed(web)),
		failing(refreshed(values), "terraform_data.values: not planned: "+incomplete),
	)
}

func TestNoMissingMoves(t *testing.T) {
	verify(t, "changes", passing(expect.NoMissingMoves()))
	verify(t, "shift", failing(expect.NoMissingMoves(),
		"terraform_data.pool: count indexes shift, so what is now [2] is remade as [1]; "+
			"replace count with for_each, keyed by triggers_replace, and add these moved blocks:",
		`
moved {
  from = terraform_data.pool[0]
  to   = terraform_data.pool["red"]
}

moved {
  from = terraform_data.pool[1]
  to   = terraform_data.pool["green"]
}

moved {
  from = terraform_data.pool[2]
  to   = terraform_data.pool["blue"]
}
`))
}
