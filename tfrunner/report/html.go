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

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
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
	//go:embed page/print.js
	printScript string
)

// A page fills page.html. The changes travel as JSON, and the script builds only the rows in view.
type page struct {
	Title      string
	Whole      head
	Heads      []head // of each plan, if there are several
	Destroyed  foldable[row]
	Notices    []foldable[notice]
	Plans      foldable[planLine]
	Moves      foldable[movesView]
	Actions    []actionStyle
	Empty      string // what to say if there are no rows
	Rows       template.JS
	Graph      template.HTML
	GraphNote  string
	Gaps       []string
	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

// A head is the top of the page, for all the plans or for the one that is chosen.
type head struct {
	Plan, Summary, Status, Version string
	Level                          level
	Outcome                        string
	Targets, Caveats               []string
}

func (doc *document) head(plan string) head {
	o := doc.outcome()
	h := head{Plan: plan, Summary: doc.summary(), Level: o.level, Outcome: o.text, Caveats: doc.caveats()}
	if doc.single() {
		p := doc.plans[0]
		h.Status, h.Version, h.Targets = p.status(), p.TerraformVersion, p.targets()
	}
	return h
}

// A foldable is a list whose end is behind a line that says how much more there is.
type foldable[T any] struct {
	Shown, Folded []T
	More          string
}

func newFoldable[T any](items []T, shown int, noun string) foldable[T] {
	if len(items) <= shown+2 {
		return foldable[T]{Shown: items}
	}
	return foldable[T]{items[:shown], items[shown:], console.Count(len(items)-shown, "more "+noun)}
}

// A notice is a check or a condition at the top of the page.
type notice struct {
	Level       level
	Badge, Name string
	Lines       foldable[string]
}

type planLine struct {
	Level        level
	Name, Status string
}

type movesView struct{ Plan, Blocks, HCL string }

type actionStyle struct {
	Action    tfplan.Action
	Ink, Tint template.CSS
	Used      bool
}

func (doc *document) writeHTML(out io.Writer) error {
	script := strings.ReplaceAll(changesScript+graphScript+pageScript+printScript, "\r", "") // as a browser hashes it, whatever Git did
	hash := sha256.Sum256([]byte(script))
	failed, warned, passed := doc.allChecks()
	p := page{
		Title: doc.heading(), Whole: doc.head(""), Destroyed: newFoldable(doc.destroyed(), 8, "object"), Actions: doc.actionStyles(), Empty: "No changes to list.",
		Notices: []foldable[notice]{
			newFoldable(notices(levelFailed, "fail", failed), 4, "failed check"),
			newFoldable(notices(levelWarning, "warn", warned), 4, "warning"),
			newFoldable(notices(levelWarning, "warning", doc.warnings()), 4, "failed condition"),
			newFoldable(notices(levelWarning, "guess", doc.guessesByReason()), 2, "guess reason"),
			newFoldable(notices(levelPassed, "pass", passed), 3, "passed check"),
		},
		Style: template.CSS(pageStyle), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	if doc.count(func(p *planView) bool { return p.failed || p.missing }) > 0 {
		p.Empty = "Terraform gave no plan, so nothing is known of any object."
	}

	var parts errgroup.Group
	parts.Go(func() error { return p.drawGraph(doc) })
	parts.Go(func() error {
		rows, err := json.Marshal(doc.rows(), jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
		p.Rows = template.JS(rows) // with no <, they cannot end their script element
		return err
	})
	p.addPlans(doc)
	if err := parts.Wait(); err != nil {
		return err
	}

	functions := template.FuncMap{"line": console.Line, "join": strings.Join}
	t, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(out, p)
}

func notices(l level, badge string, verdicts []verdict) []notice {
	notices := make([]notice, len(verdicts))
	for i, v := range verdicts {
		notices[i] = notice{Level: l, Badge: badge, Name: v.label()}
		if v.Message != "" {
			notices[i].Lines = newFoldable(strings.Split(strings.TrimSpace(console.Lines(v.Message)), "\n"), 10, "line")
		}
	}
	return notices
}

func (p *page) addPlans(doc *document) {
	var items []planLine
	var moves []movesView
	for _, plan := range doc.byUrgency() {
		items = append(items, planLine{plan.outcome().level, plan.name, plan.status()})
		blocks, texts := 0, []string{}
		for _, s := range plan.SuggestMoves() {
			blocks, texts = blocks+len(s.Moves), append(texts, "# "+console.Line(s.Explanation)+"\n"+console.Lines(s.HCL()))
		}
		if blocks > 0 && plan.apply == nil {
			moves = append(moves, movesView{plan.name, console.Count(blocks, "moved block"), strings.Join(texts, "\n")})
		}
	}
	p.Moves = newFoldable(moves, 2, "plan")
	if doc.single() {
		return
	}
	p.Plans = newFoldable(items, 8, "plan")
	for _, plan := range doc.plans {
		p.Heads = append(p.Heads, (&document{plans: []*planView{plan}}).head(plan.name))
	}
}

// drawGraph leaves a note in place of a graph that is too large to draw.
func (p *page) drawGraph(doc *document) error {
	if doc.single() && doc.plans[0].IsState() {
		p.GraphNote = "A state has no graph."
		return nil
	}
	d, err := newDiagram(doc.plans, SVG)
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

// destroyed returns what a reviewer must see first.
func (doc *document) destroyed() []row {
	var rows []row
	for _, p := range doc.byUrgency() {
		for _, c := range p.changes {
			if c.Destroys() && p.apply == nil {
				name, what := p.describe(c)
				rows = append(rows, p.row("", name, what, styleOf(c.Action), nil))
			}
		}
	}
	return rows
}

func (doc *document) actionStyles() []actionStyle {
	used := map[tfplan.Action]bool{}
	for _, p := range doc.plans {
		for _, c := range p.changes {
			used[styleOf(c.Action).action] = true
		}
		used[notPlanned] = used[notPlanned] || p.failed
	}
	var all []actionStyle
	for _, s := range styles {
		all = append(all, actionStyle{s.action, template.CSS(s.ink), template.CSS(s.tint), used[s.action]})
	}
	return all
}
