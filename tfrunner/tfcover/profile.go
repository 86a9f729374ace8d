package tfcover

import (
	"cmp"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
)

// A Measure is one way in which tests can exercise part of a module.
type Measure string

// The measures. The first three apply to resource, data and module blocks.
const (
	Planned     Measure = cover.Planned     // a plan held an instance of the block
	Applied     Measure = cover.Applied     // such a plan was applied
	Checked     Measure = cover.Checked     // a check, a rule or an assert named the block
	Dynamic     Measure = cover.Dynamic     // a dynamic block gave a block
	Variables   Measure = cover.Variables   // a plan was made with a variable not at its default
	Validations Measure = cover.Validations // a validation block rejected a value

	// Total sums all but Applied and Checked, so each part of a module counts once.
	Total Measure = "total"
)

// Measures returns every measure, in the order of a report.
func Measures() []Measure {
	return []Measure{Planned, Applied, Checked, Dynamic, Variables, Validations, Total}
}

func (m Measure) includes(other Measure) bool {
	return m == other || m == Total && other != Applied && other != Checked
}

// An Item is one part of a module, under one measure.
type Item struct {
	Measure Measure
	File    string // absolute; for a module in an fs.FS, its path there
	Line    int
	Name    string // such as aws_vpc.main or var.name
	Hits    int    // the number of plans, applies or checks that covered it
}

// A Profile adds up the coverage of many runners. The zero value is empty and ready. It is safe for concurrent use.
type Profile struct{ records }

type records = cover.Profile

// Load adds up what was recorded in directories that TFRUNNER_COVER named. It leaves out what was recorded of an
// earlier version of a module, and fails if nothing was recorded of the present one.
func Load(dirs ...string) (*Profile, error) {
	p := &Profile{}
	if err := cover.Load(&p.records, dirs...); err != nil {
		return nil, err
	}
	return p, nil
}

// Report returns the coverage so far.
func (p *Profile) Report() *Report {
	r := &Report{texts: map[string]string{}, survivors: map[string][]cover.Survivor{}}
	modules, survivors := cover.Snapshot(&p.records)
	for _, s := range survivors {
		r.survivors[s.File] = append(r.survivors[s.File], s)
	}
	for _, m := range modules {
		maps.Copy(r.texts, m.Files)
		for _, item := range m.Items {
			r.Items = append(r.Items, Item{Measure(item.Measure), item.File, item.Line, item.Name, item.Hits})
		}
	}
	slices.SortStableFunc(r.Items, func(a, b Item) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return r
}
