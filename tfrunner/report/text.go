package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// writeText ends with the checks and the summary, which are what stays on the screen.
func (r *Report) writeText(out *bufio.Writer, painter console.Painter) {
	t := terminal{out, painter}
	section(t, headingDrift, r.Plan.Drift(), t.change)
	section(t, "Changes", gravestFirst(r.Plan.Changes()), t.change)
	section(t, headingOutputs, r.Plan.OutputChanges(), func(o tfplan.OutputChange) { t.difference("  ", outputDifference(o)) })
	section(t, headingMoves, r.Plan.SuggestMoves(), t.suggestion)
	section(t, headingConditions, failures(r.conditions()), func(v verdict) { t.verdict(console.Yellow, "warning", v) })
	section(t, headingChecks, r.checks(), func(v verdict) {
		if v.failed() {
			t.verdict(console.Red, "FAIL", v)
		} else {
			t.verdict(console.Green, "pass", v)
		}
	})
	if caveat := r.caveat(); caveat != "" {
		fmt.Fprintln(out, t.Paint(console.Yellow, caveat))
	}
	fmt.Fprintln(out, t.Paint(console.Bold, console.Line(r.title())+":"), r.Plan.String())
}

type terminal struct {
	out *bufio.Writer
	console.Painter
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

func (t terminal) change(c *tfplan.Change) {
	name, what := describe(c)
	s := styleOf(c.Action)
	fmt.Fprintf(t.out, "  %s %s: %s\n", t.Paint(s.color, s.symbol), console.Line(name), t.Paint(s.color, console.Line(what)))
	if alters(c) {
		for _, d := range c.Diff() {
			t.difference("      ", d)
		}
	}
}

func (t terminal) difference(indent string, d tfplan.Difference) {
	action, line := differenceLine(d)
	s := styleOf(action)
	fmt.Fprintf(t.out, "%s%s %s\n", indent, t.Paint(s.color, s.symbol), line)
}

func (t terminal) suggestion(s tfplan.Suggestion) {
	fmt.Fprintln(t.out, "  # "+console.Line(s.Explanation))
	for line := range strings.Lines(console.Lines(s.HCL())) {
		fmt.Fprintln(t.out, strings.TrimRight("  "+line, " \n"))
	}
}

func (t terminal) verdict(color console.Color, word string, v verdict) {
	fmt.Fprintf(t.out, "  %s  %s\n", t.Paint(color, word), console.Line(v.Name))
	for _, line := range console.Excerpt(v.Message) {
		// The bar keeps a CI system from taking a line of the message for a command.
		fmt.Fprintf(t.out, "      %s %s\n", t.Paint(color, "│"), line)
	}
}
