package report

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

const (
	// commentLimit is GitHub's. It is held to in bytes, so that it holds however characters are counted.
	commentLimit = 65536
	// commentReserve is kept for headings and for the notes on what is left out.
	commentReserve = 4096
	// minShare is the least room that an entry is cut to. Below that, later entries are left out instead.
	minShare = 400
)

// A comment is the lists of a Markdown report, which stay within a number of bytes.
type comment struct {
	strings.Builder
	limit int
	cut   bool // something did not fit
}

func (c *comment) room() int { return c.limit - c.Len() }

// A frame is what stands around a list. Its heading has a place for the number of entries.
type frame struct{ heading, open, close, end string }

func plainList(heading string) frame { return frame{heading: "### " + heading + " (%s)"} }

func diffList(heading string) frame {
	return frame{"### " + heading + " (%s)", "```diff\n", "```\n", ""}
}

// folded hides the list until the reader opens it.
func (f frame) folded() frame {
	f.heading, f.end = "<details><summary>"+strings.TrimPrefix(f.heading, "### ")+"</summary>", "\n</details>\n"
	return f
}

// An entry is one item of a list.
type entry struct {
	plan string // its name, if the list is a code block that covers several plans
	// render returns the entry's text in pieces that each end a line. The first is never cut
	// from the entry. The others may be, so they must be lines of a code block.
	render func() []string
}

// list adds the entries that fit in room, and says how many did not. Long entries are all cut
// to the same size, so that one large value does not push out the others.
func (c *comment) list(f frame, room int, entries []entry) {
	if len(entries) == 0 {
		return
	}
	var shown [][]string
	needed, plan := 0, ""
	for _, e := range entries {
		pieces := e.render()
		if e.plan != plan {
			pieces[0], plan = "# ══ "+shortLine(e.plan)+"\n"+pieces[0], e.plan
		}
		if needed += cutSize(pieces, minShare); needed > room {
			break
		}
		shown = append(shown, pieces)
	}

	fmt.Fprintf(c, "\n"+f.heading+"\n", console.Number(len(entries)))
	if len(shown) > 0 {
		c.WriteString("\n" + f.open)
		share := largestShare(shown, room)
		for _, pieces := range shown {
			c.writeCut(pieces, share)
		}
		c.WriteString(f.close)
	}
	if left := entries[len(shown):]; len(left) > 0 {
		where := ""
		if left[0].plan != "" {
			where = ", starting in " + codeSpan(console.Cut(left[0].plan, 60))
		}
		fmt.Fprintf(c, "\n_%s not shown, to fit in a comment%s._\n", console.Number(len(left)), where)
		c.cut = true
	}
	c.WriteString(f.end)
}

// cutNoteSize is more than the note at the end of a cut entry takes.
const cutNoteSize = 64

// cutSize returns the most room that an entry takes when its lines are cut to share.
func cutSize(pieces []string, share int) int {
	if kept, size := fitting(pieces, share); kept == len(pieces) {
		return size
	}
	return len(pieces[0]) + share + cutNoteSize
}

// fitting returns how many pieces to keep so that those after the first fit in share, and the size of all that is kept.
func fitting(pieces []string, share int) (kept, size int) {
	size = len(pieces[0])
	for kept = 1; kept < len(pieces) && len(pieces[kept]) <= share; kept++ {
		share, size = share-len(pieces[kept]), size+len(pieces[kept])
	}
	return kept, size
}

// largestShare returns the most that each entry may take if all are to fit in room.
func largestShare(entries [][]string, room int) int {
	return minShare + sort.Search(commentLimit, func(more int) bool {
		total := 0
		for _, pieces := range entries {
			total += cutSize(pieces, minShare+more+1)
		}
		return total > room
	})
}

func (c *comment) writeCut(pieces []string, share int) {
	kept, _ := fitting(pieces, share)
	c.WriteString(strings.Join(pieces[:kept], ""))
	if kept < len(pieces) {
		fmt.Fprintf(c, "#   … %s cut, to fit in a comment\n", console.Count(strings.Count(strings.Join(pieces[kept:], ""), "\n"), "more line"))
		c.cut = true
	}
}

// entriesOf makes an entry of each item.
func entriesOf[T any](plan string, items []T, render func(T) []string) []entry {
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{plan, func() []string { return render(item) }}
	}
	return entries
}

// entriesOfPlans makes an entry of each item of each plan.
func entriesOfPlans[T any](plans []*planView, items func(*planView) []T, render func(*planView, T) []string) []entry {
	lists := make([][]entry, len(plans))
	for i, p := range plans {
		lists[i] = entriesOf(p.name, items(p), func(item T) []string { return render(p, item) })
	}
	return slices.Concat(lists...)
}
