package expect_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

const (
	web        = "fake_object.web"
	values     = "terraform_data.values"
	incomplete = "the plan is incomplete (-target, -refresh-only or deferred changes)"
)

// A verdict is a check with the lines of its failure, if it fails.
type verdict struct {
	check   tfplan.Check
	failure []string
}

func passing(check tfplan.Check) verdict                    { return verdict{check: check} }
func failing(check tfplan.Check, failure ...string) verdict { return verdict{check, failure} }

var deposedKey = regexp.MustCompile(`object [0-9a-f]{8}`)

// verify runs checks on the named plan of each engine.
func verify(t *testing.T, plan string, verdicts ...verdict) {
	t.Helper()
	recorded.Plans(t, plan, func(t *testing.T, p *tfplan.Plan) {
		for i, v := range verdicts {
			got := ""
			if err := v.check(p); err != nil {
				got = deposedKey.ReplaceAllString(err.Error(), "object KEY")
			}
			assert.Equal(t, strings.Join(v.failure, "\n"), got, "check %d", i)
		}
	})
}

func TestPresence(t *testing.T) {
	verify(t, "create",
		passing(expect.Exists(web)),
		passing(expect.Exists("data.fake_process.now")),
		passing(expect.Exists(`terraform_data.keyed["quote\"d\\"]`)),
		passing(expect.Exists(`terraform_data.keyed["日本"]`)),
		failing(expect.Exists("terraform_data.none"),
			"terraform_data.none: matches nothing; terraform_data.none is declared, but the plan has no instance of it"),

		passing(expect.Count("terraform_data.worker", 2)),
		passing(expect.Count("module.*.terraform_data.*", 2)),
		passing(expect.Count("terraform_data.none", 0)),
		failing(expect.Count("terraform_data.worker[*]", 3), "terraform_data.worker[*]: count = 2, want 3"),

		passing(expect.Absent("aws_iam_user.*")),
		failing(expect.Absent("terraform_data.worker"),
			"terraform_data.worker[0]: exists, want it absent",
			"terraform_data.worker[1]: exists, want it absent"),
		failing(expect.Absent("aws_iam_user"),
			"pattern `aws_iam_user`: want a dot and the resource's name at the end (patterns look like aws_subnet.app[0], module.net or **.aws_subnet.*)"),
	)
	verify(t, "changes",
		passing(expect.Absent("fake_object.deleted")),
		passing(expect.Count("fake_object.deposing", 1)),
		failing(expect.Exists("fake_object.deleted"), "fake_object.deleted: matches nothing that remains after apply (fake_object.deleted: delete)"),
	)
	verify(t, "forget", passing(expect.Absent("terraform_data.a")))
	verify(t, "targeted", failing(expect.Absent("a.b"), "a.b: cannot tell that it is absent: "+incomplete))
}

func TestMistakenAddressesGetSuggestions(t *testing.T) {
	verify(t, "create",
		failing(expect.Exists("fake_object.wbe"), "fake_object.wbe: matches nothing; did you mean fake_object.web?"),
		failing(expect.Exists("fake_process.now"), "fake_process.now: matches nothing; did you mean data.fake_process.now?"),
		failing(expect.Exists("terraform_data.bucket"), "terraform_data.bucket: matches nothing; did you mean module.site.terraform_data.bucket?"),
		failing(expect.Exists("terraform_data.worker[2]"),
			"terraform_data.worker[2]: matches nothing; did you mean terraform_data.worker[0] or terraform_data.worker[1]?"),
	)
}

func TestEach(t *testing.T) {
	refuse := func(*tfplan.Change) error { return errors.New("holds canary-schema") }
	verify(t, "create",
		passing(expect.Each("*", func(*tfplan.Change) error { return nil })),
		failing(expect.Each("module.site", refuse),
			`module.site["eu"].terraform_data.bucket: holds (sensitive)`,
			`module.site["us"].terraform_data.bucket: holds (sensitive)`),
		failing(expect.Each("aws_vpc.*", refuse), "aws_vpc.*: matches nothing"),
	)
}

func TestConditions(t *testing.T) {
	verify(t, "create",
		failing(expect.NoFailedChecks(), "check.enough: status = fail, want pass", "    Too few replicas for (sensitive)."),
		passing(expect.CheckStatus("check.region", tfplan.StatusPass)),
		passing(expect.CheckStatus("check.enough", tfplan.StatusFail)),
		failing(expect.CheckStatus(web, tfplan.StatusPass), "fake_object.web: status = unknown, want pass"),
		failing(expect.CheckStatus("check.regoin", tfplan.StatusPass), `check.regoin: no such check; did you mean "check.region"?`),
		failing(expect.CheckStatus("terraform_data.none", tfplan.StatusPass), "terraform_data.none: no such check"),
	)
	verify(t, "changes", passing(expect.NoFailedChecks()))
}

func TestACheckBlockThatWaitsForApplyDoesNotPass(t *testing.T) {
	waiting := func(kind, address string) *tfplan.Plan {
		p, err := tfplan.Parse(fmt.Appendf(nil, `{"format_version":"1.2","resource_changes":[],"checks":[{"address":{"kind":%q},"status":"unknown",
			"instances":[{"address":{"to_display":%q},"status":"unknown"}]}]}`, kind, address))
		require.NoError(t, err)
		return p
	}
	err := waiting("check", "check.up").Check(expect.NoFailedChecks())
	require.ErrorIs(t, err, tfplan.ErrUnknown)
	require.ErrorContains(t, err, "check.up: cannot tell that it passes")
	require.NoError(t, waiting("resource", "module.check.a.b").Check(expect.NoFailedChecks()), "Terraform enforces a postcondition")
}

var (
	aboutValues = []tfplan.Check{
		expect.Exists("*"), expect.Absent("a.b"), expect.Count("*", 2), expect.Each("*", func(*tfplan.Change) error { return nil }),
		expect.Attr("*", "id", "x"), expect.NoAttr("*", "a.b"), expect.Unknown("*", "id"), expect.Sensitive("*", "id"),
		expect.Output("a", 1), expect.UnknownOutput("a"), expect.SensitiveOutput("a"),
		expect.NoFailedChecks(), expect.CheckStatus("a.b", tfplan.StatusFail),
	}
	aboutChanges = []tfplan.Check{
		expect.Action("*", tfplan.NoOp), expect.Moved("*", "*"), expect.NoChanges(), expect.NoDestroy(), expect.NoReplace(),
		expect.NoDrift(), expect.OnlyChanges("*"), expect.NoMissingMoves(),
	}
)

func TestErroredPlanPassesNothing(t *testing.T) {
	recorded.Plans(t, "errored-condition", func(t *testing.T, p *tfplan.Plan) {
		for _, check := range append(aboutValues, aboutChanges...) {
			require.ErrorIs(t, check(p), tfplan.ErrErrored)
			require.EqualError(t, check(nil), "there is no plan to check")
		}
	})
}

func TestStatePassesNoCheckOfChanges(t *testing.T) {
	for _, check := range aboutChanges {
		verify(t, "state", failing(check, "this check is about changes, so it needs a plan, not a state"))
	}
}
