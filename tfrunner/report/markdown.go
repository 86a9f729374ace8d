package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

const (
	// commentLimit is GitHub's. It is held to in bytes, so that it holds however characters are counted.
	commentLimit = 65536
	// commentReserve is kept for headings and for the notes on what is left out.
	commentReserve = 2048

	maxLineColumns    = 1000
	maxMessageColumns = 2500
)

// A comment is Markdown that stays within commentLimit.
//
// Text from the plan stands only in code spans and code blocks, where nothing is markup, a link or
// a mention. Each line of a block starts with a marker of ours, so none can end the block.
type comment struct{ strings.Builder }

func (r *Report) writeMarkdown(out *bufio.Writer) {
	var c comment
	fmt.Fprintf(&c, "## %s: %s\n", markdownText(r.title()), r.Plan)
	if caveat := r.caveat(); caveat != "" {
		fmt.Fprintf(&c, "\n> [!WARNING]\n> %s\n", caveat)
	}

	checks := r.checks()
	failed := failures(checks)
	if len(failed) > 0 {
		fmt.Fprintf(&c, "\n> [!CAUTION]\n> %s failed.\n", console.Count(len(failed), "check"))
	}
	checks = slices.Concat(failed, slices.DeleteFunc(checks, verdict.failed))
	changes := gravestFirst(r.Plan.Changes())
	kept := slices.IndexFunc(changes, func(c *tfplan.Change) bool { return !c.Destroys() })
	if kept < 0 {
		kept = len(changes)
	}
	detailed := slices.DeleteFunc(slices.Clone(changes), func(c *tfplan.Change) bool {
		return !slices.Contains([]tfplan.Action{tfplan.Replace, tfplan.ForgetAndCreate, tfplan.Update, tfplan.Create}, c.Action)
	})

	// Each list may take a share of the room that is left. What is destroyed may take all of it.
	list(&c, plainList(headingChecks), c.room()/4, checks, func(v verdict) string {
		if v.failed() {
			return verdictItem("❌", v)
		}
		return verdictItem("✅", v)
	})
	list(&c, diffList("Destroyed or replaced"), c.room(), changes[:kept], changeLine)
	list(&c, plainList(headingConditions), c.room()/8, failures(r.conditions()), func(v verdict) string { return verdictItem("⚠️", v) })
	list(&c, foldedList(headingMoves, "hcl"), c.room()/4, r.Plan.SuggestMoves(), suggestionLines)
	list(&c, diffList("Changes"), c.room()*2/3, changes[kept:], changeLine)
	list(&c, diffList(headingOutputs), c.room()/4, r.Plan.OutputChanges(), func(o tfplan.OutputChange) string {
		return attributeLine(" ", outputDifference(o))
	})
	list(&c, diffList(headingDrift), c.room()/4, r.Plan.Drift(), changeLine)
	list(&c, foldedList("Attributes", "diff"), c.room(), detailed, attributeLines)
	fmt.Fprint(out, c.String())
}

func (c *comment) room() int { return commentLimit - commentReserve - c.Len() }

// A frame is what stands around a list. Its heading has a place for the number of items.
type frame struct{ heading, open, close, end string }

func plainList(heading string) frame { return frame{heading: "### " + heading + " (%s)"} }

func diffList(heading string) frame {
	return frame{"### " + heading + " (%s)", "```diff\n", "```\n", ""}
}

func foldedList(heading, language string) frame {
	return frame{"<details><summary>" + heading + " (%s)</summary>", "```" + language + "\n", "```\n", "\n</details>\n"}
}

// list adds as many items as fit in room, and says how many did not.
func list[T any](c *comment, f frame, room int, items []T, render func(T) string) {
	if len(items) == 0 {
		return
	}
	var body strings.Builder
	shown := 0
	for ; shown < len(items); shown++ {
		text := render(items[shown])
		if body.Len()+len(text) > room {
			break
		}
		body.WriteString(text)
	}
	fmt.Fprintf(c, "\n"+f.heading+"\n", console.Number(len(items)))
	if shown > 0 {
		c.WriteString("\n" + f.open + body.String() + f.close)
	}
	if left := len(items) - shown; left > 0 {
		fmt.Fprintf(c, "\n_%s not shown, to fit in a comment._\n", console.Number(left))
	}
	c.WriteString(f.end)
}

func verdictItem(icon string, v verdict) string {
	item := "- " + icon + " " + codeSpan(v.Name) + "\n"
	if lines := console.Excerpt(v.Message); len(lines) > 0 {
		item += "  ```\n  │ " + console.Cut(strings.Join(lines, "\n  │ "), maxMessageColumns) + "\n  ```\n"
	}
	return item
}

func changeLine(c *tfplan.Change) string {
	return styleOf(c.Action).marker + " " + shortLine(c.String()) + "\n"
}

func attributeLines(c *tfplan.Change) string {
	const maxAttributes = 50
	text := "@@ " + shortLine(c.Name()) + " @@\n"
	diff := c.Diff()
	for _, d := range diff[:min(len(diff), maxAttributes)] {
		text += attributeLine("   ", d)
	}
	if left := len(diff) - maxAttributes; left > 0 {
		text += "#   … and " + console.Count(left, "more attribute") + "\n"
	}
	return text
}

func attributeLine(gap string, d tfplan.Difference) string {
	action, line := differenceLine(d)
	return styleOf(action).marker + gap + shortLine(line) + "\n"
}

func suggestionLines(s tfplan.Suggestion) string {
	return "# " + shortLine(s.Explanation) + "\n" + strings.TrimSpace(console.Lines(s.HCL())) + "\n"
}

func shortLine(text string) string { return console.Cut(console.Line(text), maxLineColumns) }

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
