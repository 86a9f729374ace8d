package tfcover

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// WriteText writes a table of the measures, and the first misses by file and line.
func (r *Report) WriteText(w io.Writer) error {
	if len(r.Items) == 0 {
		_, err := io.WriteString(w, "Coverage: nothing was counted. Remote modules and examples are left out.\n")
		return err
	}
	var text strings.Builder
	paint := console.PainterFor(w)
	text.WriteString(paint.Paint(console.Bold, "Coverage") + "\n")
	for _, m := range Measures() {
		if share := r.Share(m); share.All > 0 {
			fmt.Fprintf(&text, "  %-25s %11s %6v\n", wording[m].row, fmt.Sprintf("%d of %d", share.Covered, share.All), share)
		}
	}

	lines, more := r.firstMisses()
	if len(lines) > 0 {
		text.WriteString(paint.Paint(console.Bold, "Missed") + "\n")
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		_, _ = io.WriteString(table, strings.Join(lines, ""))
		_ = table.Flush() // a Builder takes all
	}
	if more > 0 {
		fmt.Fprintf(&text, "  and %s more, which the LCOV and HTML reports show\n", console.Number(more))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// listed gives the kinds of miss in the order of the text, the gravest first, and how many of each it has room for.
var listed = []struct {
	measures []Measure
	room     int
}{{[]Measure{Planned}, 25}, {[]Measure{Dynamic}, 10}, {[]Measure{Applied, Checked}, 10}, {[]Measure{Validations}, 5}, {[]Measure{Variables}, 5}}

// firstMisses returns a row for each of the first misses of each kind, and the number of the others.
func (r *Report) firstMisses() (rows []string, more int) {
	short, inUse := r.shortNames(), r.inUse()
	for _, kind := range listed {
		for part := range runs(r.Items, byPart) {
			first := slices.IndexFunc(part, func(item Item) bool { return item.Hits == 0 && inUse(item.Measure) })
			if first < 0 || !slices.Contains(kind.measures, part[first].Measure) {
				continue
			}
			if kind.room--; kind.room < 0 {
				more++
				continue
			}
			rows = append(rows, fmt.Sprintf("  %s:%d\t%s\t%s\n", console.Line(short(part[0].File)), part[0].Line, console.Line(part[0].Name), misses(part, inUse)))
		}
	}
	return rows, more
}
