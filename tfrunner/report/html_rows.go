package report

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/diff"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A row is an object or an output in the page's list.
type row struct {
	Plan     string           `json:"plan,omitempty"`
	Section  string           `json:"section,omitempty"`
	Aside    bool             `json:"aside,omitzero"` // no count includes it
	Name     string           `json:"name"`
	Block    string           `json:"block,omitempty"` // as the graph names it
	Action   tfplan.Action    `json:"action"`
	Symbol   string           `json:"symbol"`
	What     string           `json:"what"`
	Destroys bool             `json:"destroys,omitzero"`
	Quiet    bool             `json:"quiet,omitzero"` // listed only if a filter finds it
	Diff     []diff.Attribute `json:"diff"`
}

func (doc *document) rows() []row {
	var rows []row
	for _, p := range doc.byUrgency() {
		for _, g := range p.groups {
			for _, c := range g.changes {
				rows = append(rows, p.changeRow(g.heading, c))
			}
		}
		if p.apply == nil {
			rows = p.appendPlanRows(rows)
		}
	}
	return rows
}

func (p *planView) appendPlanRows(rows []row) []row {
	aside := func(r row) {
		r.Aside, r.Destroys = true, false
		rows = append(rows, r)
	}
	section := ""
	if p.failed {
		section = "Planned before the failure"
	}
	for _, c := range p.changes {
		rows = append(rows, p.changeRow(section, c))
	}
	for _, o := range p.OutputChanges() {
		aside(p.row(headingOutputs, o.Name, string(o.Action), styleOf(o.Action), o.Diff()))
	}
	for _, c := range p.Drift() {
		aside(p.changeRow(headingDrift, c))
	}
	// These let the page tell an object that does not change from a name that is misspelt.
	quiet := func(section, what string, c *tfplan.Change) {
		r := p.row(section, c.Name(), what, styleOfChange(c), nil)
		r.Block, r.Quiet = p.blockName(c), true
		aside(r)
	}
	for _, c := range p.Resources() {
		switch {
		case c.Action != tfplan.NoOp || c.Skipped:
		case c.Guess != "":
			quiet("No change in this plan", "unchanged (a guess)", c)
		default:
			quiet("No change in this plan", "unchanged", c)
		}
	}
	if !p.failed {
		for _, c := range p.Unplanned() {
			quiet(headingUnplanned, "not planned", c)
		}
	}
	return rows
}

func (p *planView) changeRow(section string, c *tfplan.Change) row {
	name, what := p.describe(c)
	r := p.row(section, name, what, styleOfChange(c), attributes(c))
	r.Block, r.Destroys = p.blockName(c), c.Destroys()
	if invokes(c) {
		r.Block = console.Line(qualify(p.name, c.Trigger.Block().String()))
	}
	return r
}

func (p *planView) blockName(c *tfplan.Change) string {
	return console.Line(qualify(p.name, c.Address.Block().String()))
}

func (p *planView) row(section, name, what string, s style, differences []tfplan.Difference) row {
	return row{
		Plan: console.Line(p.name), Section: section, Name: console.Line(name),
		Action: s.action, Symbol: s.symbol, What: console.Line(what), Diff: diff.Attributes(differences),
	}
}
