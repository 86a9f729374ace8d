package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/diff"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

type terminal struct {
	out *bufio.Writer
	console.Painter
}

var (
	levelColors = map[level]console.Color{levelFailed: console.Red, levelWarning: console.Yellow, levelNoGate: console.Dim, levelPassed: console.Green}
	opColors    = map[diff.Op]console.Color{diff.Add: console.Green, diff.Remove: console.Red, diff.Change: console.Yellow, diff.Fold: console.Dim}
)

// writeText ends with the checks and the summary, which are what stays on the screen.
func (doc *document) writeText(t terminal) {
	for _, p := range doc.plans {
		t.plan(p)
	}
	checks := doc.plans[0].checks
	if !doc.single() {
		section(t, headingPlans, doc.byUrgency(), func(p *planView) {
			fmt.Fprintf(t.out, "  %s %s\n", t.Paint(levelColors[p.outcome().level], "•"), console.Line(qualify(p.name, p.status())))
		})
		failed, warned, passed := doc.allChecks()
		checks = slices.Concat(passed, warned, failed)
	}
	section(t, headingGuesses, doc.guessesByReason(), func(v verdict) { t.verdict(console.Yellow, "guess", v) })
	section(t, headingConditions, doc.warnings(), func(v verdict) { t.verdict(console.Yellow, "warning", v) })
	section(t, headingChecks, checks, func(v verdict) {
		switch {
		case v.failed():
			t.verdict(console.Red, "FAIL", v)
		case v.Status == statusWarn:
			t.verdict(console.Yellow, "warn", v)
		default:
			t.verdict(console.Green, "pass", v)
		}
	})
	for _, caveat := range doc.caveats() {
		fmt.Fprintln(t.out, t.Paint(console.Yellow, caveat))
	}
	if o := doc.outcome(); o.level == levelWarning || o.level == levelNoGate { // the list of checks does not say these
		fmt.Fprintln(t.out, t.Paint(levelColors[o.level], o.text+"."))
	}
	fmt.Fprintln(t.out, t.Paint(console.Bold, console.Line(doc.heading())+":"), doc.summary())
}

func (t terminal) plan(p *planView) {
	drift, outputs := p.Drift(), p.OutputChanges()
	if p.name != "" && (len(drift)+len(p.changes)+len(outputs)+len(p.Targets) > 0 || p.failed && !p.missing) {
		fmt.Fprintf(t.out, "%s\n\n", t.Paint(console.Bold, "══ "+console.Line(qualify(p.name, p.summary()))))
	}
	if p.apply == nil {
		change := func(c *tfplan.Change) { t.change(p, c) }
		section(t, headingDrift, drift, change)
		section(t, "Changes", p.changes, change)
		section(t, headingOutputs, outputs, func(o tfplan.OutputChange) { t.differences("  ", o.Diff()) })
		section(t, headingMoves, p.SuggestMoves(), t.suggestion)
	}
	for _, g := range slices.Backward(p.groups) {
		section(t, g.heading, g.changes, func(c *tfplan.Change) { t.changeLine(p, c) })
	}
	section(t, headingTargets, p.targets(), func(line string) { fmt.Fprintln(t.out, "  "+console.Line(line)) })
}

func section[T any](t terminal, heading string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintln(t.out, t.Paint(console.Bold, heading))
	for _, item := range items {
		write(item)
	}
	fmt.Fprintln(t.out)
}

func (t terminal) changeLine(p *planView, c *tfplan.Change) {
	name, what := p.describe(c)
	s := styleOfChange(c)
	fmt.Fprintf(t.out, "  %s %s: %s\n", t.Paint(s.color, s.symbol), console.Line(name), t.Paint(s.color, console.Line(what)))
}

func (t terminal) change(p *planView, c *tfplan.Change) {
	t.changeLine(p, c)
	if hasAfter(c) {
		t.differences("      ", attributes(c))
	}
}

func (t terminal) differences(indent string, differences []tfplan.Difference) {
	for op, line := range diffLines(differences) {
		if strings.HasPrefix(line, " ") { // of a long value, where colour picks out the changed lines
			line = t.Paint(opColors[op], line)
		}
		fmt.Fprintf(t.out, "%s%s %s\n", indent, t.Paint(opColors[op], string(op)), line)
	}
}

func (t terminal) suggestion(s tfplan.Suggestion) {
	fmt.Fprintln(t.out, "  # "+console.Line(s.Explanation))
	for line := range strings.Lines(console.Lines(s.HCL())) {
		fmt.Fprintln(t.out, strings.TrimRight("  "+line, " \n"))
	}
}

func (t terminal) verdict(color console.Color, word string, v verdict) {
	fmt.Fprintf(t.out, "  %s  %s\n", t.Paint(color, word), console.Line(v.label()))
	for _, line := range console.Excerpt(v.Message) {
		// The bar keeps a CI system from taking a line of the message for a command.
		fmt.Fprintf(t.out, "      %s %s\n", t.Paint(color, "│"), line)
	}
}
