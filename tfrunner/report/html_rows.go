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
		for _, c := range p.changes {
			r := p.changeRow("", c)
			r.Destroys = c.Destroys()
			rows = append(rows, r)
		}
		for _, o := range p.OutputChanges() {
			rows = append(rows, p.row(headingOutputs, o.Name, string(o.Action), o.Action, o.Diff()))
		}
		for _, c := range p.Drift() {
			rows = append(rows, p.changeRow(headingDrift, c))
		}
		for _, c := range p.Resources() {
			if c.Action == tfplan.NoOp {
				rows = append(rows, p.quietRow(c))
			}
		}
	}
	return rows
}

func (p *planView) changeRow(section string, c *tfplan.Change) row {
	name, what := describe(c)
	r := p.row(section, name, what, c.Action, c.Diff())
	r.Block = p.blockName(c)
	return r
}

// quietRow lets the page tell an object that does not change from a name that is misspelt.
func (p *planView) quietRow(c *tfplan.Change) row {
	action, what := tfplan.NoOp, "unchanged"
	if c.Skipped {
		action, what = notPlanned, "not planned"
	} else if c.Guess != "" {
		what += " (a guess)"
	}
	r := p.row("No change in this plan", c.Name(), what, action, nil)
	r.Block, r.Quiet = p.blockName(c), true
	return r
}

func (p *planView) blockName(c *tfplan.Change) string {
	return console.Line(qualify(p.name, c.Address.Block().String()))
}

func (p *planView) row(section, name, what string, action tfplan.Action, differences []tfplan.Difference) row {
	s := styleOf(action)
	return row{
		Plan: console.Line(p.name), Section: section, Name: console.Line(name),
		Action: s.action, Symbol: s.symbol, What: console.Line(what), Diff: diff.Attributes(differences),
	}
}
