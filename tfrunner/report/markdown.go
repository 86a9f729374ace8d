package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/diff"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Text from the plan stands only in code spans and code blocks, where nothing is markup, a link or
// a mention. Each line of a block starts with a marker of ours, so none can end the block.

const (
	maxLineColumns    = 1000
	minMessageColumns = 200
	maxMessageColumns = 2500
)

var (
	levelAlerts = map[level]string{levelFailed: "CAUTION", levelWarning: "WARNING", levelNoGate: "NOTE"}
	levelIcons  = map[level]string{levelFailed: "❌", levelWarning: "⚠️", levelNoGate: "▫️", levelPassed: "✅"}
	opMarkers   = map[diff.Op]string{diff.Add: "+", diff.Remove: "-", diff.Change: "!", diff.Keep: " ", diff.Fold: "#"}
)

func (doc *document) writeMarkdown(out io.Writer) {
	alert := func(kind, text string) string { return "\n> [!" + kind + "]\n> " + text + "\n" }
	top := fmt.Sprintf("## %s: %s\n", markdownText(doc.heading()), doc.summary())
	o := doc.outcome()
	caveats := doc.caveats()
	if doc.single() && doc.plans[0].failed { // the caveat says the same, and more
		top, caveats = top+alert("CAUTION", caveats[0]), caveats[1:]
	} else if o.level != levelPassed {
		top += alert(levelAlerts[o.level], o.text+".")
	}
	for _, caveat := range caveats {
		top += alert("WARNING", caveat)
	}

	c := &comment{limit: commentLimit - commentReserve - len(top)}
	doc.addLists(c)
	if c.cut {
		top += alert("IMPORTANT", "This report is cut to fit in a comment, and says where. The text and HTML reports list every change.")
	}
	fmt.Fprint(out, top, c.String())
}

// addLists gives each list a share of the room that is left. What is destroyed may take all of it.
func (doc *document) addLists(c *comment) {
	plans := doc.byUrgency()
	changes := func(which func(*tfplan.Change) bool, render func(*planView, *tfplan.Change) []string) []entry {
		return entriesOfPlans(plans, func(p *planView) []*tfplan.Change { return filter(p.changes, which) }, render)
	}
	failed, warned, passed := doc.allChecks()
	c.list(plainList(headingChecks), c.room()/4,
		slices.Concat(verdictEntries(levelFailed, failed), verdictEntries(levelWarning, warned), verdictEntries(levelPassed, passed)))
	c.list(frame{heading: "### " + headingTargets + " (%s)", open: "```\n", close: "```\n"}, c.room()/16,
		entriesOfPlans(plans, (*planView).targets, func(_ *planView, line string) []string { return []string{"│ " + shortLine(line) + "\n"} }))
	if doc.single() && plans[0].apply != nil {
		addGroups(c, plans)
		c.list(plainList(headingConditions), c.room(), verdictEntries(levelWarning, doc.warnings()))
		return
	}
	if !doc.single() {
		c.list(plainList("Plans to review"), c.room()*3/5, entriesOf("", slices.DeleteFunc(slices.Clone(plans), (*planView).quiet), planItem))
	}
	c.list(diffList(headingDestroyed), c.room(), changes((*tfplan.Change).Destroys, changeLine))
	c.list(diffList("Actions to invoke"), c.room()/2, changes(invokes, changeWithAttributes))
	addGroups(c, plans)
	c.list(plainList(headingConditions), c.room()/8, verdictEntries(levelWarning, doc.warnings()))
	c.list(plainList(headingGuesses), c.room()/8, verdictEntries(levelWarning, doc.guessesByReason()))
	moves := frame{heading: headingMoves + " (%s)", open: "```hcl\n", close: "```\n"}
	c.list(moves.folded(), c.room()/4, entriesOfPlans(plans, (*planView).SuggestMoves, suggestionLines))
	c.list(diffList("Changes"), c.room()*2/3, changes(func(c *tfplan.Change) bool { return !c.Destroys() && !invokes(c) }, changeLine))
	c.list(diffList(headingOutputs), c.room()/4, entriesOfPlans(plans, (*planView).OutputChanges, func(_ *planView, o tfplan.OutputChange) []string {
		return attributeLines("", " ", o.Diff())
	}))
	c.list(diffList(headingDrift), c.room()/4, entriesOfPlans(plans, (*planView).Drift, changeWithAttributes))
	if !doc.single() {
		c.list(plainList("Plans with no changes").folded(), c.room()/4, entriesOf("", filter(plans, (*planView).quiet), planItem))
	}
	detailed := func(c *tfplan.Change) bool {
		return hasAfter(c) && c.Action != tfplan.Move && c.Action != tfplan.Import && !invokes(c)
	}
	c.list(diffList("Attributes").folded(), c.room(), changes(detailed, func(_ *planView, c *tfplan.Change) []string {
		return attributeLines("@@ "+shortLine(c.Name())+" @@\n", "   ", attributes(c))
	}))
}

// addGroups adds a list for each heading that the plans' groups have.
func addGroups(c *comment, plans []*planView) {
	var headings []string
	entries := map[string][]entry{}
	for _, p := range plans {
		for _, g := range p.groups {
			if !slices.Contains(headings, g.heading) {
				headings = append(headings, g.heading)
			}
			entries[g.heading] = append(entries[g.heading], entriesOf(p.name, g.changes, func(c *tfplan.Change) []string { return changeLine(p, c) })...)
		}
	}
	for _, heading := range headings {
		c.list(diffList(heading), c.room()/2, entries[heading])
	}
}

func invokes(c *tfplan.Change) bool { return c.Action == tfplan.Invoke }

func planItem(p *planView) []string {
	return []string{"- " + levelIcons[p.outcome().level] + " " + codeSpan(p.name) + ": " + p.status() + "\n"}
}

func verdictEntries(l level, verdicts []verdict) []entry {
	columns := max(minMessageColumns, min(maxMessageColumns, commentLimit/8/max(len(verdicts), 1))) // so that more of them fit
	return entriesOf("", verdicts, func(v verdict) []string {
		item := "- " + levelIcons[l] + " " + codeSpan(v.label()) + "\n"
		if lines := console.Excerpt(v.Message); len(lines) > 0 {
			item += "  ```\n  │ " + cut(strings.Join(lines, "\n  │ "), columns) + "\n  ```\n"
		}
		return []string{item}
	})
}

func changeLine(p *planView, c *tfplan.Change) []string {
	name, what := p.describe(c)
	return []string{styleOfChange(c).marker + " " + shortLine(name+": "+what) + "\n"}
}

func changeWithAttributes(p *planView, c *tfplan.Change) []string {
	if !hasAfter(c) {
		return changeLine(p, c)
	}
	return attributeLines(changeLine(p, c)[0], "   ", attributes(c))
}

// attributeLines returns the heading, then the lines of the differences with a gap after each marker.
func attributeLines(heading, gap string, differences []tfplan.Difference) []string {
	lines := []string{heading}
	for op, line := range diffLines(differences) {
		lines = append(lines, opMarkers[op]+gap+line+"\n")
	}
	return lines
}

func suggestionLines(_ *planView, s tfplan.Suggestion) []string {
	pieces := []string{"# " + shortLine(s.Explanation) + "\n"}
	for _, move := range s.Moves {
		pieces = append(pieces, console.Lines(tfplan.Suggestion{Moves: []tfplan.MovedBlock{move}}.HCL()))
	}
	return pieces
}

// cut shortens text to a number of columns, and says so.
func cut(text string, columns int) string {
	if short := console.Cut(text, columns); short != text {
		return short + " [cut]"
	}
	return text
}

func shortLine(text string) string { return cut(console.Line(text), maxLineColumns) }

// codeSpan encloses text in more backticks than it has in a row.
func codeSpan(text string) string {
	text = shortLine(text)
	ticks := "`"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// markdownText leaves plain words as they are, and makes anything else a code span.
func markdownText(text string) string {
	if len(text) > maxLineColumns || strings.ContainsAny(text, "\\`*_[]<>&#@~$|:.") || text != console.Line(text) {
		return codeSpan(text)
	}
	return text
}
