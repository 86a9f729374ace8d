// Package suggest finds the names that a misspelt one may have meant.
package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

const maxSuggestions = 3

// Near returns up to three of the known names that are close to name, the closest first.
func Near(name string, known []string) []string {
	type candidate struct {
		name     string
		distance int
	}
	limit := min(max(2, len(name)/4), 6)
	params := levenshtein.NewParams().MaxCost(limit + 1)
	lower := strings.ToLower(name)

	var near []candidate
	for _, k := range known {
		if k == name || len(k) > len(name)+limit || len(name) > len(k)+limit {
			continue
		}
		// A name that has to be retyped whole is not close, however short it is.
		if d := levenshtein.Distance(lower, strings.ToLower(k), params); d <= limit && d < len(name) {
			near = append(near, candidate{k, d})
		}
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
	})
	near = slices.Compact(near)

	var names []string
	for _, c := range near[:min(len(near), maxSuggestions)] {
		names = append(names, c.name)
	}
	return names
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
