package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/redact"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/align"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Line is one line of a long value, or a fold that stands for several.
type Line struct {
	Op     Op     `json:"o"`
	Number int    `json:"n,omitzero"` // within a string of several lines; that of the old string for Remove
	Text   Text   `json:"t"`
	Folded []Line `json:"l,omitempty"`
}

// String returns the line without its sign.
func (l Line) String() string {
	if l.Number == 0 {
		return "│ " + l.Text.String()
	}
	return strings.TrimSuffix(fmt.Sprintf("│ %3d  %s", l.Number, l.Text), "  ")
}

func fold(lines []Line, noun, rest string) Line {
	return Line{Op: Fold, Text: Text{console.Count(len(lines), noun) + rest}, Folded: lines}
}

// A side is the value before or after, ready to compare.
type side struct {
	printed string   // on one line
	lines   []string // as it is shown
	text    string   // what printed quotes, if it is a string
	isText  bool     // lines are those of text, each with its line end
	isJSON  bool     // text holds an object or a list
	secrets []string // what each (sensitive) in text hides; never shown
}

func newSide(v tfplan.Value) *side {
	s := &side{printed: v.String()}
	s.text = unquote(s.printed)
	compact, isJSON := asJSON(s.text)
	switch {
	case isJSON:
		s.isJSON, s.lines = true, appendValue(nil, 0, "jsonencode(", compact, ")")
	case hasLines(s.text):
		s.isText, s.lines = true, slices.Collect(strings.Lines(s.text))
	default:
		s.lines = appendValue(nil, 0, "", s.printed, "")
	}
	return s
}

func (s *side) short() bool { return len(s.lines) == 1 && len(s.lines[0]) <= maxInline }

// findSecrets recovers what masking took out of the string v, so that a line in which
// only a secret changes is not taken for an unchanged one.
func (s *side) findSecrets(v tfplan.Value) {
	shown := strings.Split(s.text, redact.Mark)
	if len(shown) == 1 {
		return
	}
	rest, _ := tfplan.As[string](v.AllowMadeUp()) // it printed as a string
	rest = strings.TrimSuffix(strings.TrimPrefix(rest, shown[0]), shown[len(shown)-1])
	for _, between := range shown[1 : len(shown)-1] {
		var secret string
		secret, rest, _ = strings.Cut(rest, between)
		s.secrets = append(s.secrets, secret)
	}
	s.secrets = append(s.secrets, rest)
}

// keys returns what the lines are compared by: each with the secrets that it hides.
func (s *side) keys() []string {
	keys, secrets := slices.Clone(s.lines), s.secrets
	for i, line := range keys {
		if n := min(strings.Count(line, redact.Mark), len(secrets)); n > 0 {
			keys[i], secrets = line+strings.Join(secrets[:n], "\x00"), secrets[n:]
		}
	}
	return keys
}

// line returns a line without its line end, and its number if it has one.
func (s *side) line(i int) (text string, number int) {
	if !s.isText {
		return s.lines[i], 0
	}
	if text, ok := strings.CutSuffix(s.lines[i], "\n"); ok {
		return strings.TrimSuffix(text, "\r"), i + 1
	}
	return s.lines[i], i + 1
}

func (s *side) take(op Op, start, end int) []Line {
	lines := make([]Line, 0, end-start)
	for i := start; i < end; i++ {
		text, number := s.line(i)
		lines = append(lines, Line{Op: op, Number: number, Text: newText(text)})
	}
	return lines
}

// compareLines returns every changed line, with the unchanged ones around it. The others are folded.
func compareLines(was, is *side) []Line {
	var lines []Line
	done := 0
	for _, edit := range align.Edits(was.keys(), is.keys()) {
		lines = append(lines, foldUnchanged(is.take(Keep, done, edit.After.Start), len(lines) > 0, true)...)
		removed, added := was.take(Remove, edit.Before.Start, edit.Before.End), is.take(Add, edit.After.Start, edit.After.End)
		for n := range min(len(removed), len(added)) {
			i, j := edit.Before.Start+n, edit.After.Start+n
			before, _ := was.line(i)
			after, _ := is.line(j)
			if before == after && was.lines[i] != is.lines[j] { // only the line end differs, so show it
				before, after = was.lines[i], is.lines[j]
			}
			removed[n].Text, added[n].Text = compareWords(before, after)
		}
		lines, done = append(append(lines, removed...), added...), edit.After.End
	}
	return append(lines, foldUnchanged(is.take(Keep, done, len(is.lines)), true, false)...)
}

// foldUnchanged folds a run of unchanged lines, except for the few that are next to a change.
func foldUnchanged(lines []Line, afterChange, beforeChange bool) []Line {
	const context = 2
	start, end := 0, len(lines)
	if afterChange {
		start += context
	}
	if beforeChange {
		end -= context
	}
	if end-start < 2 {
		return lines
	}
	return slices.Concat(lines[:start], []Line{fold(lines[start:end], "unchanged line", "")}, lines[end:])
}
