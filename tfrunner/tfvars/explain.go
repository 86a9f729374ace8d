package tfvars

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// maxCell is the number of characters of a value that the table shows.
const maxCell = 60

// String gives a table of each variable's value and origin, and below it what it shadowed.
// Long values are cut short; [Set.MarshalJSON] gives them whole.
func (s *Set) String() string {
	rows := [][3]string{{"VARIABLE", "VALUE", "ORIGIN"}}
	for _, e := range s.entries {
		rows = append(rows, [3]string{e.Name, shorten(e.Value.String()), e.Origin.String()})
		for _, lost := range e.Shadowed {
			rows = append(rows, [3]string{"  shadows", shorten(lost.Value.String()), lost.Origin.String()})
		}
	}

	var widths [2]int
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], columns(row[i]))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		for i, w := range widths {
			fmt.Fprint(&table, row[i], strings.Repeat(" ", w-columns(row[i])+2))
		}
		fmt.Fprintln(&table, row[2])
	}
	return table.String()
}

func shorten(text string) string {
	if utf8.RuneCountInString(text) <= maxCell {
		return text
	}
	return fmt.Sprintf("%.*s...", maxCell-3, text)
}

func columns(text string) int {
	n := 0
	for _, c := range text {
		n++
		if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// MarshalJSON explains the set, as an object with a member for each variable:
//
//	{"port": {"value": 443, "origin": "prod.tfvars:2", "type": "number", "sensitive": false,
//	          "ephemeral": false, "shadowed": [{"value": 80, "origin": "default (main.tf:3)"}]}}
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
	return json.Marshal(byName)
}
