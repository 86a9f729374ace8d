package report

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// A Set is several reports that are written as one, such as those of a monorepo's root modules.
// The Title of each report names its plan.
//
// A Set of one report is written just as that report is.
type Set struct {
	Title   string
	Reports []*Report
	Results []Result // of checks that belong to no single plan
}

// Err returns the failures of the set and of its reports, joined. Each starts with the name of its plan.
func (s *Set) Err() error {
	var failures []error
	for i, name := range s.names() {
		for _, err := range s.Reports[i].failures() {
			if name != "" {
				err = fmt.Errorf("%s: %w", name, err)
			}
			failures = append(failures, err)
		}
	}
	for _, result := range s.Results {
		if result.Err != nil {
			err := fmt.Errorf("%s: %w", result.Name, result.Err)
			for _, r := range s.Reports {
				err = r.Plan.MaskError(err)
			}
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// Write is [Report.Write] for all the plans together.
func (s *Set) Write(w io.Writer, format Format) error { return s.write(w, format, (*document).write) }

// names returns a different name for each plan, or "" for a plan that is alone.
func (s *Set) names() []string {
	names := make([]string, len(s.Reports))
	if len(names) == 1 {
		return names
	}
	for i, r := range s.Reports {
		name := r.Plan.Mask(r.Title)
		if name == "" {
			name = fmt.Sprint("plan ", i+1)
		} else if slices.Contains(names[:i], name) {
			name = fmt.Sprintf("%s (plan %d)", name, i+1)
		}
		names[i] = name
	}
	return names
}

// mask hides the secrets of every plan.
func (s *Set) mask(text string) string {
	for _, r := range s.Reports {
		text = r.Plan.Mask(text)
	}
	return text
}
