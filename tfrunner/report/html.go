package report

import (
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/changes.js
	changesScript string
	//go:embed page/graph.js
	graphScript string
	//go:embed page/page.js
	pageScript string
)

// A page fills page.html. The changes travel as JSON, and the script builds only the rows in view.
type page struct {
	Title, Caveat      string
	Plan               *tfplan.Plan
	Checks, Conditions []verdict
	Failures           int
	Moves              []tfplan.Suggestion
	Actions            []actionCount
	Rows               template.JS
	Graph              template.HTML
	GraphNote          string
	Gaps               []string
	Style              template.CSS
	Script             template.JS
	ScriptHash         string
}

type actionCount struct {
	Action    tfplan.Action
	Ink, Tint template.CSS
	Count     int
}

// A row is a resource or an output in the page's list.
type row struct {
	Section string        `json:"section,omitempty"`
	Name    string        `json:"name"`
	Block   string        `json:"block,omitempty"`
	Action  tfplan.Action `json:"action"`
	Symbol  string        `json:"symbol"`
	What    string        `json:"what"`
	Diff    []attribute   `json:"diff"`
}

// An attribute has short names, since a page may hold a million.
type attribute struct {
	Path   string `json:"p"`
	Before string `json:"b,omitempty"`
	After  string `json:"a,omitempty"`
	Forces bool   `json:"f,omitzero"`
}

func (r *Report) writeHTML(out io.Writer) error {
	script := strings.ReplaceAll(changesScript+graphScript+pageScript, "\r", "") // as a browser hashes it, whatever Git did
	hash := sha256.Sum256([]byte(script))
	p := page{
		Title: r.title(), Caveat: r.caveat(), Plan: r.Plan,
		Checks: r.checks(), Conditions: failures(r.conditions()), Actions: countActions(r.Plan),
		Style: template.CSS(pageStyle), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	p.Failures = len(failures(p.Checks))

	var parts errgroup.Group
	parts.Go(p.drawGraph)
	parts.Go(func() error {
		rows, err := json.Marshal(r.rows(), jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
		p.Rows = template.JS(rows) // with no <, they cannot end their script element
		return err
	})
	p.Moves = r.Plan.SuggestMoves()
	if err := parts.Wait(); err != nil {
		return err
	}

	functions := template.FuncMap{"number": console.Number, "count": console.Count, "line": console.Line, "lines": console.Lines}
	t, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(out, p)
}

// drawGraph leaves a note in place of a graph that is too large to draw.
func (p *page) drawGraph() error {
	if p.Plan.IsState() {
		p.GraphNote = "A state has no graph."
		return nil
	}
	d, err := newDiagram(p.Plan, SVG)
	if errors.Is(err, errTooLarge) {
		p.GraphNote = "Not drawn: " + err.Error() + "."
		return nil
	}
	if err != nil {
		return err
	}
	var svg strings.Builder
	p.GraphNote, p.Gaps = d.caption(), console.Excerpt(strings.Join(d.gaps, "\n"))
	d.writeSVG(&svg)
	p.Graph = template.HTML(svg.String()) // it escapes its own text
	return nil
}

func countActions(plan *tfplan.Plan) []actionCount {
	var counts []actionCount
	for _, s := range styles() {
		counts = append(counts, actionCount{Action: s.action, Ink: template.CSS(s.ink), Tint: template.CSS(s.tint)})
	}
	for _, c := range plan.Changes() {
		counts[rank(c.Action)].Count++
	}
	return counts
}

func (r *Report) rows() []row {
	var rows []row
	for _, c := range gravestFirst(r.Plan.Changes()) {
		rows = append(rows, changeRow("", c))
	}
	for _, o := range r.Plan.OutputChanges() {
		rows = append(rows, newRow(headingOutputs, o.Name, string(o.Action), o.Action, outputDifference(o)))
	}
	for _, c := range r.Plan.Drift() {
		rows = append(rows, changeRow(headingDrift, c))
	}
	return rows
}

func changeRow(section string, c *tfplan.Change) row {
	name, what := describe(c)
	r := newRow(section, name, what, c.Action, c.Diff()...)
	r.Block = c.Address.Block().String()
	return r
}

func newRow(section, name, what string, action tfplan.Action, diff ...tfplan.Difference) row {
	s := styleOf(action)
	r := row{Section: section, Name: console.Line(name), Action: s.action, Symbol: s.symbol, What: console.Line(what)}
	r.Diff = make([]attribute, len(diff))
	for i, d := range diff {
		r.Diff[i] = attribute{console.Line(d.Path), cell(d.Before), cell(d.After), d.ForcesReplacement}
	}
	return r
}

func cell(v tfplan.Value) string {
	if v.Kind() == tfplan.Absent {
		return ""
	}
	return console.Line(v.String())
}
