package tfcover

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
)

// A Report is a profile at one moment.
type Report struct {
	Items []Item // by file and line

	texts map[string]string // by file
}

// A Share is how many of some items are covered.
type Share struct{ Covered, All int }

// Percent returns the share from 0 to 100. With nothing to cover it is 100.
func (s Share) Percent() float64 {
	if s.All == 0 {
		return 100
	}
	return 100 * float64(s.Covered) / float64(s.All)
}

// String gives the percentage, rounded down so that only all is 100%.
func (s Share) String() string {
	if s.All == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", float64(1000*s.Covered/s.All)/10)
}

// Share returns the coverage by one measure.
func (r *Report) Share(m Measure) Share { return shareOf(r.Items, m) }

func shareOf(items []Item, m Measure) (s Share) {
	for _, item := range items {
		if m.includes(item.Measure) {
			s.All++
			s.Covered += min(item.Hits, 1)
		}
	}
	return s
}

// Require fails if the coverage by a measure is below percent, or if no module was counted at all.
func (r *Report) Require(m Measure, percent float64) error {
	switch share := r.Share(m); {
	case !slices.Contains(Measures(), m):
		return fmt.Errorf("coverage has no measure %q", m)
	case len(r.Items) == 0:
		return fmt.Errorf("coverage (%s) should be at least %v%%, but nothing was counted", m, percent)
	case share.Percent() < percent:
		return fmt.Errorf("coverage (%s) is %v, below the minimum of %v%%", m, share, percent)
	}
	return nil
}

var wording = map[Measure]struct{ row, miss string }{
	Planned:     {"blocks planned", "never planned"},
	Applied:     {"blocks applied", "never applied"},
	Checked:     {"blocks checked", "never checked"},
	Dynamic:     {"dynamic blocks used", "never gave a block"},
	Variables:   {"variables changed", "always at its default"},
	Validations: {"validations that rejected", "never rejected a value"},
	Total:       {"total", ""},
}

// runs yields the stretches of items for which key is the same.
func runs[K comparable](items []Item, key func(Item) K) iter.Seq[[]Item] {
	return func(yield func([]Item) bool) {
		for rest := items; len(rest) > 0; {
			n := slices.IndexFunc(rest, func(item Item) bool { return key(item) != key(rest[0]) })
			if n < 0 {
				n = len(rest)
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func byFile(item Item) string { return item.File }
func byLine(item Item) int    { return item.Line }

// byPart keeps together the measures of one block.
func byPart(item Item) Item { return Item{File: item.File, Line: item.Line, Name: item.Name} }

// misses says in words which of one part's items are not covered. A block that was never planned needs no more said.
func misses(part []Item, worthSaying func(Measure) bool) string {
	var words []string
	for _, item := range part {
		if item.Hits == 0 && worthSaying(item.Measure) {
			if words = append(words, wording[item.Measure].miss); item.Measure == Planned {
				break
			}
		}
	}
	return strings.Join(words, ", ")
}

// inUse returns whether a measure is worth listing the misses of. If no block was applied or checked, one row says it all.
func (r *Report) inUse() func(Measure) bool {
	used := map[Measure]bool{Applied: r.Share(Applied).Covered > 0, Checked: r.Share(Checked).Covered > 0}
	return func(m Measure) bool { return used[m] || Total.includes(m) }
}

// shortNames returns a function that names files relative to the working directory if they are all within it,
// and otherwise relative to the directory that holds them all.
func (r *Report) shortNames() func(string) string {
	base, _ := os.Getwd()
	base, _ = filepath.EvalSymlinks(base)
	onDisk := slices.DeleteFunc(slices.Clone(r.Items), func(item Item) bool { return !filepath.IsAbs(item.File) })
	outside := func(item Item) bool { return !cover.Within(base, item.File) }
	if slices.ContainsFunc(onDisk, outside) {
		for base = filepath.Dir(onDisk[0].File); base != filepath.Dir(base) && slices.ContainsFunc(onDisk, outside); {
			base = filepath.Dir(base)
		}
	}
	return func(file string) string {
		relative, _ := filepath.Rel(base, file)
		return cmp.Or(relative, file)
	}
}

// maxMisses is the number of misses that the text lists.
const maxMisses = 40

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

	var lines []string
	short, inUse := r.shortNames(), r.inUse()
	for _, wanted := range [][]Measure{{Planned}, {Dynamic}, {Applied, Checked}, {Validations}, {Variables}} { // the gravest first
		for part := range runs(r.Items, byPart) {
			first := slices.IndexFunc(part, func(item Item) bool { return item.Hits == 0 && inUse(item.Measure) })
			if first >= 0 && slices.Contains(wanted, part[first].Measure) {
				lines = append(lines, fmt.Sprintf("  %s:%d\t%s\t%s\n", console.Line(short(part[0].File)), part[0].Line, console.Line(part[0].Name), misses(part, inUse)))
			}
		}
	}
	if len(lines) > 0 {
		text.WriteString(paint.Paint(console.Bold, "Missed") + "\n")
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		_, _ = io.WriteString(table, strings.Join(lines[:min(len(lines), maxMisses)], ""))
		_ = table.Flush() // a Builder takes all
	}
	if more := len(lines) - maxMisses; more > 0 {
		fmt.Fprintf(&text, "  and %s more, which the LCOV and HTML reports show\n", console.Number(more))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteLCOV writes the report as an LCOV tracefile. The first line of each block, variable and validation is
// a line of code, so line coverage is [Total]. Applied and Checked are the two branches of a block's line.
func (r *Report) WriteLCOV(w io.Writer) error {
	var text strings.Builder
	for file := range runs(r.Items, byFile) {
		fmt.Fprintf(&text, "TN:\nSF:%s\n", console.Line(filepath.ToSlash(file[0].File)))
		var lines, branches Share
		for line := range runs(file, byLine) {
			hits := line[0].Hits // a line that holds several parts, as in JSON, is covered if all are
			for i, item := range line {
				if Total.includes(item.Measure) {
					hits = min(hits, item.Hits)
					continue
				}
				fmt.Fprintf(&text, "BRDA:%d,0,%d,%d\n", item.Line, i-1, item.Hits)
				branches = Share{branches.Covered + min(item.Hits, 1), branches.All + 1}
			}
			fmt.Fprintf(&text, "DA:%d,%d\n", line[0].Line, hits)
			lines = Share{lines.Covered + min(hits, 1), lines.All + 1}
		}
		fmt.Fprintf(&text, "BRF:%d\nBRH:%d\nLF:%d\nLH:%d\nend_of_record\n", branches.All, branches.Covered, lines.All, lines.Covered)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
