package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// odd is text that means something in each of the formats.
const odd = "</script>\"|<img src=x>]]>&amp;\\\n```\n::error::@all \x1b[2J\u202e"

func parse(t *testing.T, data []byte, options ...tfplan.Option) *tfplan.Plan {
	t.Helper()
	plan, err := tfplan.Parse(data, options...)
	require.NoError(t, err)
	return plan
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// shop returns a report on the plan that testdata/record.sh records, with one failed check and one passed.
func shop(t *testing.T, options ...tfplan.Option) *Report {
	t.Helper()
	r := &Report{Plan: parse(t, read(t, "testdata/shop.json"), append(options, tfplan.Sources("testdata/shop"))...), Title: "shop"}
	r.Check("the network stays", expect.NoDestroy("module.network"))
	r.Check("the queue stays", expect.NoDestroy("terraform_data.legacy"))
	return r
}

// recorded returns a report on one of package tfplan's plans.
func recorded(t *testing.T, name string) *Report {
	t.Helper()
	return &Report{Plan: parse(t, read(t, "../tfplan/testdata/terraform-1.15.5/"+name+".json"))}
}

func written(t *testing.T, write func(io.Writer, Format) error, format Format) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, write(&out, format))
	return out.String()
}

// everything returns the report and its graph in every format, by the name of a file for each.
func everything(t *testing.T, r *Report) map[string]string {
	t.Helper()
	all := map[string]string{}
	for name, format := range map[string]Format{"txt": Text, "md": Markdown, "json": JSON, "xml": JUnit, "html": HTML} {
		all["report."+name] = written(t, r.Write, format)
	}
	for name, format := range map[string]Format{"txt": Text, "json": JSON, "mmd": Mermaid, "dot": DOT, "svg": SVG} {
		all["graph."+name] = written(t, r.WriteGraph, format)
	}
	return all
}

// TestGolden leaves out the page, which is tested in a browser.
func TestGolden(t *testing.T) {
	t.Parallel()
	all := everything(t, shop(t))
	delete(all, "report.html")
	for name, got := range all {
		golden(t, name, got)
	}
}

// golden compares with a file in testdata/want, which TFRUNNER_TEST_UPDATE=1 rewrites.
func golden(t *testing.T, name, got string) {
	t.Helper()
	path := "testdata/want/" + name
	if os.Getenv("TFRUNNER_TEST_UPDATE") == "1" {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	assert.Equal(t, string(read(t, path)), got, name)
}

func TestSecretsAreMasked(t *testing.T) {
	t.Parallel()
	require.Contains(t, string(read(t, "testdata/shop.json")), "second-hunter2")
	// The first secret is in an instance key and an attribute's name, the second in a condition's message.
	r := shop(t, tfplan.Secrets("onerror=alert", "larger"))
	r.Title = "for second-hunter2"
	r.Results = append(r.Results, Result{Name: "is it first-hunter2?", Err: errors.New("it is second-hunter2")})
	for name, text := range everything(t, r) {
		assert.NotRegexp(t, "hunter2|onerror=alert|larger", text, name)
	}
}

// oddReport has odd text wherever a plan or a caller can put any.
func oddReport(t *testing.T) *Report {
	t.Helper()
	quoted, err := json.Marshal(odd)
	require.NoError(t, err)
	address, err := json.Marshal("module.m[" + string(quoted) + "].a.b[" + string(quoted) + "]")
	require.NoError(t, err)
	plan := strings.NewReplacer("ODD", string(quoted), "ADDRESS", string(address)).Replace(`{
		"format_version": "1.2", "terraform_version": ODD, "planned_values": {},
		"resource_changes": [
			{"address": ADDRESS, "deposed": ODD, "change": {"actions": [ODD], "before": {ODD: 1}, "after": {ODD: ODD}}},
			{"address": ADDRESS, "change": {"actions": ["update"], "before": {ODD: 1}, "after": {ODD: ODD}}}],
		"output_changes": {ODD: {"actions": ["create"], "after": ODD}},
		"checks": [{"address": {"to_display": ODD}, "status": "fail", "problems": [{"message": ODD}]}],
		"configuration": {"root_module": {}}}`)
	return &Report{Plan: parse(t, []byte(plan)), Title: odd, Results: []Result{{Name: odd, Err: errors.New(odd)}}}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	all := everything(t, oddReport(t))
	for name, text := range all {
		assert.NotContains(t, text, "\x1b", name)
		if strings.HasSuffix(name, ".json") {
			assert.True(t, json.Valid([]byte(text)), name)
		} else {
			assert.NotContains(t, text, "\u202e", name)
		}
	}
	for _, name := range []string{"report.html", "report.xml", "graph.svg", "graph.mmd"} {
		assert.NotContains(t, all[name], "<img", name)
	}
	assert.NotRegexp(t, `(?m)^\s*::`, all["report.txt"], "a CI system would take it for a command")
	assert.Equal(t, 2, strings.Count(all["report.html"], "</script>"))
	assert.NoError(t, xml.Unmarshal([]byte(all["graph.svg"]), new(struct{})))
	assert.NotRegexp(t, "img|@all|script", outsideCode(all["report.md"]))

	var junit struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	require.NoError(t, xml.Unmarshal([]byte(all["report.xml"]), &junit))
	assert.Equal(t, "</script>\"|<img src=x>]]>&amp;\\\n```\n::error::@all \\x1b[2J\\u202e", junit.Failures[0])
}

func TestLabelsAreEscaped(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `a_b.名 #34;#93;#60;#35;#96;#124; #95;c#95;#95;#92;n`, mermaidText("a_b.名 \"]<#`| _c__\n"))
	assert.Equal(t, `a\"\\N&amp;lt;\\n`, dotText("a\"\\N&lt;\n"))
}

func TestAFailedPlanNeverPasses(t *testing.T) {
	t.Parallel()
	r := recorded(t, "errored-expression")
	require.ErrorIs(t, r.Err(), tfplan.ErrErrored)
	all := everything(t, r)
	assert.Contains(t, all["report.json"], `"passed": false`)
	assert.Contains(t, all["report.xml"], `failures="1"`)
	for _, name := range []string{"report.txt", "report.md", "report.html"} {
		assert.Contains(t, all[name], "Planning failed", name)
	}
	assert.NoError(t, recorded(t, "create").Err())
}

func TestWhatAReviewerMustSee(t *testing.T) {
	t.Parallel()
	for plan, want := range map[string]string{
		"targeted":     "This plan is incomplete",
		"refresh-only": "Too few replicas for (sensitive).",
		"rename":       "moved {",
		"move-only":    "move (moved from ",
		"changes":      headingDrift,
		"settled":      "no changes",
	} {
		all := everything(t, recorded(t, plan))
		for _, name := range []string{"report.txt", "report.md", "report.html"} {
			assert.True(t, strings.Contains(all[name], want), "%s of %s lacks %q", name, plan, want)
		}
	}
}

func TestAnIncompleteGraphSaysSo(t *testing.T) {
	t.Parallel()
	r := &Report{Plan: parse(t, read(t, "testdata/shop.json"))}
	for _, format := range []Format{Text, Mermaid, DOT, SVG} {
		assert.Contains(t, written(t, r.WriteGraph, format), "Incomplete: ", format)
	}
	assert.Contains(t, written(t, r.WriteGraph, JSON), `"complete": false`)
	assert.Contains(t, written(t, r.Write, HTML), "<summary>Incomplete: ")
}

func TestPicturesLeaveOutDisabledBlocks(t *testing.T) {
	t.Parallel()
	r := &Report{Plan: parse(t, []byte(`{"format_version": "1.2", "planned_values": {},
		"resource_changes": [
			{"address": "a.first", "change": {"actions": ["create"]}},
			{"address": "a.last", "change": {"actions": ["create"]}}],
		"configuration": {"root_module": {"resources": [
			{"address": "a.first"},
			{"address": "a.between", "depends_on": ["a.first"]},
			{"address": "a.aside", "depends_on": ["a.first"]},
			{"address": "a.last", "depends_on": ["a.between"]}]}}}`))}
	for _, format := range []Format{SVG, Mermaid} {
		picture := written(t, r.WriteGraph, format)
		assert.Contains(t, picture, "a.between", "the only link from last to first")
		assert.NotContains(t, picture, "a.aside")
		assert.Contains(t, picture, "Not shown: 1 block with no instances.")
	}
	assert.Equal(t, 2, strings.Count(written(t, r.WriteGraph, Mermaid), " --> "))
	for _, format := range []Format{Text, JSON, DOT} {
		assert.Contains(t, written(t, r.WriteGraph, format), "a.aside")
	}
}

func TestAStateHasAReportButNoGraph(t *testing.T) {
	t.Parallel()
	state, err := tfplan.ParseState(read(t, "../tfplan/testdata/terraform-1.15.5/state.json"))
	require.NoError(t, err)
	r := &Report{Plan: state}
	assert.Contains(t, written(t, r.Write, HTML), "A state has no graph.")
	assert.ErrorContains(t, r.WriteGraph(io.Discard, SVG), "needs a plan")
}

func TestAPictureHasALimit(t *testing.T) {
	t.Parallel()
	var blocks []string
	for i := range 2000 { // for four million edges
		blocks = append(blocks, fmt.Sprintf(`{"address": "a.r%d"}`, i))
	}
	r := &Report{Plan: parse(t, fmt.Appendf(nil, `{"format_version": "1.2", "planned_values": {}, "configuration": {"root_module": {"module_calls": {
		"base": {"module": {"resources": [%s]}},
		"top": {"module": {"resources": [%[1]s]}, "depends_on": ["module.base"]}}}}}`, strings.Join(blocks, ",")))}
	assert.ErrorContains(t, r.WriteGraph(io.Discard, SVG), "more than 200,000 edges")
	assert.Contains(t, written(t, r.Write, HTML), "Not drawn: the graph has more than 200,000 edges")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestErrors(t *testing.T) {
	t.Parallel()
	r := shop(t)
	assert.EqualError(t, r.Err(), "the queue stays: terraform_data.legacy[0]: delete, want no destroy (count no longer includes this index)")
	assert.ErrorContains(t, r.Write(io.Discard, "yaml"), `there is no format "yaml"`)
	assert.ErrorContains(t, r.WriteGraph(io.Discard, JUnit), `a graph has no format "junit"`)
	for _, format := range allFormats {
		assert.ErrorIs(t, r.Write(fullDisk{}, format), io.ErrShortWrite, format)
	}
	assert.ErrorContains(t, new(Report).Write(io.Discard, Text), "it has no plan")
	assert.Error(t, new(Report).Err())
}
