package report_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

func writeUpgrade(t *testing.T, u report.Upgrade, format report.Format) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, u.Write(&out, format))
	return out.String()
}

func TestTextInAnUpgradeStaysText(t *testing.T) {
	const text = "<script>\x1b[2J\n```\n@everyone"
	caller := tfupgrade.Caller{Name: text, Vars: map[string]any{"name": text}, Error: text}
	finding := tfupgrade.Finding{Subject: text, Summary: text, Details: []string{text, "```"}, Objects: []string{text, text}, Caller: &caller}
	u := report.Upgrade{RunErr: errors.New(text), Results: []*tfupgrade.Result{
		{Module: text, From: text, Verdict: tfupgrade.Major, Breaks: []tfupgrade.Finding{finding}, Skipped: []tfupgrade.Caller{caller}},
	}}
	for _, format := range []report.Format{report.Text, report.Markdown, report.JSON, report.JUnit, report.HTML} {
		assert.NotContains(t, writeUpgrade(t, u, format), "\x1b", format)
	}
	assert.NotContains(t, writeUpgrade(t, u, report.HTML), "<script>")
	assert.Equal(t, 4, strings.Count(writeUpgrade(t, u, report.Markdown), "\n```"), "two lists, each opened and closed")
	assert.True(t, json.Valid([]byte(writeUpgrade(t, u, report.JSON))))
	assert.NoError(t, xml.Unmarshal([]byte(writeUpgrade(t, u, report.JUnit)), new(struct{})))
}

func TestALargeUpgradeFitsInAComment(t *testing.T) {
	var u report.Upgrade
	for i := range 1000 {
		finding := tfupgrade.Finding{Subject: fmt.Sprint("a.b", i), Summary: "is deleted", Details: []string{strings.Repeat("x", 500)}}
		u.Results = append(u.Results, &tfupgrade.Result{Module: fmt.Sprint("modules/m", i), Verdict: tfupgrade.Major, Breaks: []tfupgrade.Finding{finding}})
	}
	comment := writeUpgrade(t, u, report.Markdown)
	assert.LessOrEqual(t, len(comment), 65536)
	assert.Contains(t, comment, "not shown, to fit in a comment")
}
