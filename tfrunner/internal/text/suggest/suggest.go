// Package suggest finds the names that a misspelt one may have meant.
package suggest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	maxSuggestions = 3
	maxLength      = 512 // of a name; comparing takes time in its square
)

// Near returns up to three of the known names that are closest to name, if they are close at all.
func Near(name string, known []string) []string {
	// A name that has to be retyped whole is not close, however short it is.
	best := min(max(2, len(name)/4), 6, len(name)-1)
	lower := strings.ToLower(name)

	var near []string
	for _, k := range known {
		switch d := distance(lower, strings.ToLower(k), best); {
		case k == name:
		case d < best:
			near, best = []string{k}, d
		case d == best:
			near = append(near, k)
		}
	}
	slices.Sort(near)
	near = slices.Compact(near)
	return near[:min(len(near), maxSuggestions)]
}

// distance counts the edits between two names, or gives more than limit. Leaving off whole words counts as one.
func distance(name, known string, limit int) int {
	switch {
	case strings.HasPrefix(known, name) && strings.HasPrefix(known[len(name):], "_"):
		return 1
	case len(known) > min(len(name)+limit, maxLength) || len(name) > len(known)+limit:
		return limit + 1
	}
	return levenshtein.Distance(name, known, nil)
}

// Hint returns an ending for an error message, such as `; did you mean "tier"?`,
// or "" when nothing is close.
func Hint(name string, known []string) string {
	near := Near(name, known)
	if len(near) == 0 {
		return ""
	}
	for i, n := range near {
		near[i] = strconv.Quote(n)
	}
	return "; did you mean " + strings.Join(near, " or ") + "?"
}
