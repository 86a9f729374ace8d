package tfcover

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
)

// A Report is a profile at one moment.
type Report struct {
	Items []Item // by file and line

	// These are by file.
	texts     map[string]string
	survivors map[string][]cover.Survivor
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

// files returns the sorted names of those that have an item or a survivor.
func (r *Report) files() []string {
	files := slices.Collect(maps.Keys(r.survivors))
	for items := range runs(r.Items, byFile) {
		files = append(files, items[0].File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// shortNames returns a function that names files relative to the working directory if they are all within it,
// and otherwise relative to the directory that holds them all.
func (r *Report) shortNames() func(string) string {
	base, _ := os.Getwd()
	base, _ = filepath.EvalSymlinks(base)
	onDisk := slices.DeleteFunc(r.files(), func(file string) bool { return !filepath.IsAbs(file) })
	outside := func(file string) bool { return !cover.Within(base, file) }
	if slices.ContainsFunc(onDisk, outside) {
		for base = filepath.Dir(onDisk[0]); base != filepath.Dir(base) && slices.ContainsFunc(onDisk, outside); {
			base = filepath.Dir(base)
		}
	}
	return func(file string) string {
		relative, _ := filepath.Rel(base, file)
		return cmp.Or(relative, file)
	}
}
