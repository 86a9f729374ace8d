package expect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// planOf makes a plan from changes such as `a.b delete,create {"size": 1}`. The object may be left out,
// and may be followed by " from " and a previous address.
func planOf(t *testing.T, changes ...string) *tfplan.Plan {
	t.Helper()
	for i, change := range changes {
		change, previous, _ := strings.Cut(change, " from ")
		fields := append(strings.SplitN(change, " ", 3), "{}")
		changes[i] = fmt.Sprintf(`{"address": %q, "previous_address": %q, "change": {"actions": ["%s"], "after": %s}}`,
			fields[0], previous, strings.ReplaceAll(fields[1], ",", `","`), fields[2])
	}
	p, err := tfplan.Parse([]byte(`{"format_version": "1.2", "resource_changes": [` + strings.Join(changes, ",") + `]}`))
	require.NoError(t, err)
	return p
}

func TestGuardsCoverEveryDepth(t *testing.T) {
	p := planOf(t, "db.reporting no-op", `module.orders["eu"].module.store.db.orders delete,create`)
	for _, guard := range []func(...string) tfplan.Check{expect.NoDestroy, expect.NoReplace, expect.NoChanges} {
		for _, pattern := range []string{"db.*", "*.orders", "d*.*s"} {
			require.ErrorContains(t, p.Check(guard(pattern)), "module.store.db.orders: replace", pattern)
		}
		require.NoError(t, p.Check(guard("db.reporting")))
		require.ErrorIs(t, p.Check(guard("db.orders")), tfplan.ErrNoMatch, "an exact address is in the root")
		require.ErrorIs(t, p.Check(guard("module.orders.db.*")), tfplan.ErrNoMatch)
	}
	require.ErrorContains(t, p.Check(expect.OnlyChanges("db.*")), "not among the changes allowed", "a list of what is allowed never widens")

	drifted, err := tfplan.Parse([]byte(`{"format_version": "1.2", "resource_changes": [{"address": "db.a", "change": {"actions": ["no-op"]}}],
		"resource_drift": [{"address": "module.m.db.b", "change": {"actions": ["delete"]}}]}`))
	require.NoError(t, err)
	assert.ErrorContains(t, drifted.Check(expect.NoDrift("db.*")), "module.m.db.b: delete")
}

func TestSelectionDeny(t *testing.T) {
	everything := expect.Resources("fake_object.*")
	verify(t, "changes",
		failing(everything.Deny(tfplan.Delete),
			"fake_object.deleted: delete, want no delete (no longer in the configuration)",
			"fake_object.deposing (deposed object KEY): delete, want no delete (left over from an unfinished replacement)"),
		failing(everything.Except("*.de*", "fake_object.s*", "fake_object.replaced", "*.database").Deny(tfplan.Delete, tfplan.Replace),
			"fake_object.tainted: replace (because tainted), want no delete or replace"),
		failing(expect.Resources("*.origin").Deny(tfplan.Move), "fake_object.moved: move (moved from fake_object.origin), want no move"),
		failing(everything.Deny(tfplan.Import), "fake_object.imported: import, want no import"),
		failing(expect.Resources("*.created", "*.c*").Deny(tfplan.Create), "fake_object.created: create, want no create"),
		passing(everything.Deny(tfplan.Forget)),
		passing(everything.Except("*").Deny(tfplan.Delete)),
		passing(expect.Resources("fake_object.same", "no.such").Except("nor.this").Deny(tfplan.Update)),
		passing(expect.Resources("no.such").Optional().Deny(tfplan.Delete)),

		failing(expect.Resources("fake_object.smae").Deny(tfplan.Delete), "fake_object.smae: matches nothing; did you mean fake_object.same?"),
		failing(everything.Deny("destroy"), `"destroy" is not an action that can be denied`),
		failing(expect.Selection{}.Optional().Deny(tfplan.Delete), "the zero Selection selects nothing; use expect.Resources"),
		failing(everything.Optional().Except("a").Deny(tfplan.Delete),
			"pattern `a`: want a dot and the resource's name at the end (patterns look like aws_subnet.app[0], module.net or **.aws_subnet.*)"),
	)
	verify(t, "forget", failing(expect.Resources("*").Deny(tfplan.Forget), "terraform_data.a: forget, want no forget"))
	verify(t, "state", failing(everything.Deny(tfplan.Delete), "this check is about changes, so it needs a plan, not a state"))

	unheardOf := planOf(t, "db.a shred")
	require.Error(t, unheardOf.Check(expect.Resources("db.a").Deny(tfplan.Delete)))
	require.Error(t, unheardOf.Check(expect.Resources("db.a").Deny(tfplan.Replace)))
}

func TestAMoveDoesNotEscapeASelection(t *testing.T) {
	changes := []string{"module.preview.db.a delete,create from db.a"}
	for i := range 100 { // enough for the plan to build its index
		changes = append(changes, fmt.Sprintf("other.r%d no-op", i))
	}
	p := planOf(t, append(changes, "store.b delete,create from db.b")...)
	for range 50 {
		err := p.Check(expect.Resources("db.*").Except("module.preview").Deny(tfplan.Replace))
		require.ErrorContains(t, err, "module.preview.db.a: replace")
		require.ErrorContains(t, err, "store.b: replace")
	}
}

func TestSelectionValues(t *testing.T) {
	verify(t, "create",
		failing(expect.Resources("terraform_data.bucket").Except(`module.site["eu"]`).Attr("input.region", "eu"),
			`module.site["us"].terraform_data.bucket: input.region = "us", want "eu"`),
		passing(expect.Resources("aws_vpc.*").Optional().Attr("a", 1)),
		failing(expect.Resources(web).Attr("id", "web"), `fake_object.web: id = (known after apply), want "web"`),
	)
	verify(t, "changes", passing(expect.Resources("fake_object.deleted").Each(func(*tfplan.Change) error { return errors.New("it is gone") })))
}

func TestSelectionTag(t *testing.T) {
	p := planOf(t,
		`aws_vpc.own create {"tags": {"owner": "a"}}`,
		`aws_vpc.by_default create {"tags": null, "tags_all": {"owner": "a"}}`,
		`aws_route.untaggable create {"id": "r"}`,
		`google_compute_route.network_tags create {"tags": null}`,
		`google_compute_instance.labelled create {"tags": ["web"], "labels": {"owner": "a"}}`,
		`module.m.aws_vpc.none create {"tags": null, "tags_all": {}}`,
		`google_storage_bucket.other create {"labels": {"owner": "b"}}`,
	)
	require.EqualError(t, p.Check(expect.Resources("*").Tag("owner", "a")),
		"module.m.aws_vpc.none: tags.owner is not set, want \"a\"\ngoogle_storage_bucket.other: labels.owner = \"b\", want \"a\"")
	require.NoError(t, p.Check(expect.Resources("*").Except("module.m").Tag("owner", expect.Not(""))))
	require.EqualError(t, p.Check(expect.Resources("aws_route.*").Tag("owner", "a")), "aws_route.*: matches nothing that can be tagged")
	require.NoError(t, p.Check(expect.Resources("aws_route.*").Optional().Tag("owner", "a")))

	unknown := planOf(t, `aws_vpc.a create {}, "after_unknown": {"tags": true}`)
	assert.ErrorIs(t, unknown.Check(expect.Resources("*").Tag("owner", expect.Not(""))), tfplan.ErrUnknown)
}
