package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
)

var allFormats = []Format{Text, Markdown, JSON, JUnit, HTML, Mermaid, DOT, SVG}

// stack returns three plans: one with no changes, one that destroys, and one that fails its gate.
func stack(t *testing.T) *Set {
	t.Helper()
	quiet, renamed := recorded(t, "settled"), renames(t, 1)
	quiet.Title, renamed.Title = "quiet", "renamed"
	quiet.Check("the network stays")
	renamed.Check("the network stays", expect.Exists("a.new0"))
	return &Set{Title: "stack", Reports: []*Report{quiet, renamed, shop(t)}, Results: []Result{{Name: "every rule matches"}}}
}

func TestGoldenSet(t *testing.T) {
	t.Parallel()
	s := stack(t)
	s.Reports[2] = &Report{Title: "broken", PlanErr: errors.New("Error: No value for required variable")}
	for name, format := range map[string]Format{"txt": Text, "md": Markdown, "xml": JUnit, "mmd": Mermaid} {
		golden(t, "set."+name, written(t, s.Write, format))
	}
}

func TestASetNamesEveryPlanInEveryFormat(t *testing.T) {
	t.Parallel()
	s := stack(t)
	for _, format := range allFormats {
		text := written(t, s.Write, format)
		for _, r := range s.Reports {
			assert.Contains(t, text, r.Title, format)
		}
		assert.NotContains(t, text, "hunter2", format)
	}
	assert.EqualError(t, s.Err(), "shop: the queue stays: terraform_data.legacy[0]: delete, want no destroy (count no longer includes this index)")

	var got struct {
		Passed  bool
		Summary struct{ Destroy int }
		Plans   []struct{ Passed bool }
	}
	require.NoError(t, json.Unmarshal([]byte(written(t, s.Write, JSON)), &got))
	assert.Equal(t, "{false {3} [{true} {true} {false}]}", fmt.Sprint(got))
}

func TestASetOfOneIsItsReport(t *testing.T) {
	t.Parallel()
	r := shop(t)
	s := &Set{Title: r.Title, Reports: []*Report{{Plan: r.Plan, Results: r.Results[:1]}}, Results: r.Results[1:]}
	for _, format := range allFormats {
		assert.Equal(t, written(t, r.Write, format), written(t, s.Write, format), format)
	}
	assert.EqualError(t, s.Err(), r.Err().Error())
}

func TestASetFailsByItsOwnResults(t *testing.T) {
	t.Parallel()
	s := &Set{Reports: []*Report{update(t, 1, 2), shop(t)}, Results: []Result{{Name: "rule second-hunter2", Err: errors.New("matches no first-hunter2")}}}
	s.Reports[1].Results = nil
	assert.EqualError(t, s.Err(), "rule (sensitive): matches no (sensitive)")
	assert.Contains(t, written(t, s.Write, JSON), "{\n  \"passed\": false")
	assert.Contains(t, written(t, s.Write, Markdown), "> 1 check failed.")
	assert.ErrorContains(t, new(Set).Write(io.Discard, Text), "it has no plan")
}

func TestPlansWithOneNameStayApart(t *testing.T) {
	t.Parallel()
	s := &Set{Reports: []*Report{oddReport(t), oddReport(t), update(t, 1, 2)}}
	assert.Equal(t, []string{odd, odd + " (plan 2)", "plan 3"}, s.names())
	for _, format := range allFormats {
		assert.NotContains(t, written(t, s.Write, format), "\x1b", format)
	}
	assert.NotRegexp(t, "img|@all|script", outsideCode(written(t, s.Write, Markdown)))
	assert.NotContains(t, written(t, s.Write, HTML), "<img")
	assert.NoError(t, xml.Unmarshal([]byte(written(t, s.Write, SVG)), new(struct{})))
}

func TestTwoHundredPlansFitAComment(t *testing.T) {
	t.Parallel()
	s := new(Set)
	plan := bigReport(t, 1).Plan
	for i := range 200 {
		s.Reports = append(s.Reports, &Report{Plan: plan, Title: fmt.Sprint("live/eu-west-1/service-", i)})
		s.Reports[i].Check("no-op")
	}
	s.Reports[199].Check("no-destroy", expect.NoDestroy())
	comment := written(t, s.Write, Markdown)
	assert.LessOrEqual(t, len(comment), commentLimit)
	assert.Contains(t, comment, "- ❌ `live/eu-west-1/service-199: no-destroy`")
	assert.Contains(t, comment, "- ✅ `no-op (200 plans)`")
	assert.Contains(t, comment[:500], "This report is cut")
	assert.Contains(t, comment, " not shown, to fit in a comment, starting in `live/eu-west-1/service-")
	destroyed, _, _ := strings.Cut(comment, "### Changes")
	left := 200*plan.Summary().Destroy - strings.Count(destroyed, "\n- module.")
	assert.Contains(t, destroyed, fmt.Sprintf("\n_%d not shown", left))
	assert.Equal(t, 200, strings.Count(destroyed, " to destroy")-1, "each plan has its line")

	for _, r := range s.Reports {
		r.Check("again", expect.NoDestroy())
	}
	s.Reports[150] = &Report{PlanErr: errors.New("no credentials")}
	comment = written(t, s.Write, Markdown)
	assert.LessOrEqual(t, len(comment), commentLimit)
	assert.Equal(t, 199, strings.Count(comment, " to destroy; "), "each plan has its line, even if all fail")
	assert.Contains(t, comment, "no credentials")
}
