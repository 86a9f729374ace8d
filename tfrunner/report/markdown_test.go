package report

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/internal/bigplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// outsideCode returns what is left of Markdown without its code blocks and spans.
func outsideCode(markdown string) string {
	fence := regexp.MustCompile("^ {0,5}```[a-z]*\n$")
	ticks := regexp.MustCompile("`+")
	var prose strings.Builder
	inBlock := false
	for line := range strings.Lines(markdown) {
		if fence.MatchString(line) {
			inBlock = !inBlock
		}
		open := ""
		runs := ticks.FindAllString(line, -1)
		for i, part := range ticks.Split(line, -1) {
			if open == "" && !inBlock {
				prose.WriteString(part)
			}
			if i < len(runs) && open == "" {
				open = runs[i]
			} else if i < len(runs) && open == runs[i] {
				open = ""
			}
		}
	}
	return prose.String()
}

func TestACommentKeepsWhatIsDestroyed(t *testing.T) {
	t.Parallel()
	r := &Report{Plan: parse(t, bigplan.Shape{Modules: 60, Blocks: 25, Instances: 1}.JSON())}
	comment := written(t, r.Write, Markdown)
	assert.LessOrEqual(t, len(comment), commentLimit)
	assert.Greater(t, len(comment), commentLimit*9/10, "the room is used")

	destroyed, rest, _ := strings.Cut(comment, "### Changes")
	assert.Equal(t, r.Plan.Summary().Destroy, strings.Count(destroyed, "\n- module."))
	listed, _, _ := strings.Cut(rest, "<details>")
	left := len(r.Plan.Changes()) - r.Plan.Summary().Destroy - strings.Count(listed, " module.")
	assert.Contains(t, listed, "\n_"+console.Number(left)+" not shown, to fit in a comment._\n")
	assert.Contains(t, outsideCode(comment), "</details>", "every block is closed")
}

func TestACommentAlwaysFits(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("\U0001D400`", 5000)
	r := &Report{
		Plan:    parse(t, bigplan.Shape{Modules: 1, Blocks: 10, Instances: 150}.JSON()),
		Title:   long,
		Results: slices.Repeat([]Result{{Name: long, Err: errors.New(strings.Repeat(long+"\n", 30))}}, 3),
	}
	comment := written(t, r.Write, Markdown)
	assert.LessOrEqual(t, len(comment), commentLimit)
	assert.Contains(t, comment, "❌", "a failure shows, however long its message")
}
