package vars

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// maxCell is the number of columns of a value that the table shows.
const maxCell = 60

// String gives a table of each variable's value and origin, and below it what it shadowed.
// Long values are cut short; [Set.MarshalJSON] gives them whole.
func (s *Set) String() string {
	rows := [][3]string{{"VARIABLE", "VALUE", "ORIGIN"}}
	add := func(label string, value Value, origin Origin) {
		rows = append(rows, [3]string{label, console.Cut(value.String(), maxCell), console.Line(origin.String())})
	}
	for _, e := range s.entries {
		add(e.Name, e.Value, e.Origin)
		for _, lost := range e.Shadowed {
			add("  shadows", lost.Value, lost.Origin)
		}
	}

	var widths [2]int
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], console.Width(row[i]))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		for i, w := range widths {
			fmt.Fprint(&table, row[i], strings.Repeat(" ", w-console.Width(row[i])+2))
		}
		fmt.Fprintln(&table, row[2])
	}
	return table.String()
}

// MarshalJSON explains the set, as an object with a member for each variable.
func (s *Set) MarshalJSON() ([]byte, error) {
	type setting struct {
		Value  Value  `json:"value"`
		Origin string `json:"origin"`
	}
	type variable struct {
		setting
		Type      string    `json:"type"`
		Sensitive bool      `json:"sensitive"`
		Ephemeral bool      `json:"ephemeral"`
		Shadowed  []setting `json:"shadowed"`
	}
	byName := make(map[string]variable, len(s.entries))
	for _, e := range s.entries {
		shadowed := make([]setting, len(e.Shadowed))
		for i, lost := range e.Shadowed {
			shadowed[i] = setting{lost.Value, lost.Origin.String()}
		}
		byName[e.Name] = variable{setting{e.Value, e.Origin.String()}, e.Type, e.Sensitive, e.Ephemeral, shadowed}
	}
	return json.Marshal(byName, json.Deterministic(true), jsontext.AllowDuplicateNames(true)) // masked keys may coincide
}
