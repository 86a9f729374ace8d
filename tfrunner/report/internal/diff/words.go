package diff

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/align"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// Text is one line in parts. Those at odd indexes differ from the other side.
// A line that was not compared, or has little in common with the other, is a single part.
type Text []string

func newText(line string) Text { return Text{escape(line)} }

func escape(text string) string {
	if !strings.Contains(text, "\t") {
		return console.Line(text)
	}
	cells := strings.Split(text, "\t")
	for i, cell := range cells {
		cells[i] = console.Line(cell)
	}
	return strings.Join(cells, "\t")
}

// Limits of [Text.String], in characters.
const (
	maxUnchanged = 200
	maxChanged   = 4000
	keptAtEnds   = 60
)

// String returns the line for a format that cannot unfold anything.
// Very long parts lose their middle, and say so.
func (t Text) String() string {
	var line strings.Builder
	for i, part := range t {
		if i%2 == 0 && len(t) > 1 {
			line.WriteString(shorten(part, maxUnchanged, keptAtEnds, "unchanged characters"))
		} else {
			line.WriteString(shorten(part, maxChanged, maxChanged/4, "characters cut"))
		}
	}
	return line.String()
}

func shorten(text string, limit, kept int, what string) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes := []rune(text)
	return string(runes[:kept]) + "[… " + console.Number(len(runes)-2*kept) + " " + what + " …]" + string(runes[len(runes)-kept:])
}

// compareWords marks the words in which two lines differ.
func compareWords(before, after string) (was, is Text) {
	a, b := words(before), words(after)
	join := func(words []string) string { return escape(strings.Join(words, "")) }
	var last align.Edit
	shared := 0
	for _, edit := range align.Edits(a, b) {
		same := join(a[last.Before.End:edit.Before.Start])
		was = append(was, same, join(a[edit.Before.Start:edit.Before.End]))
		is = append(is, same, join(b[edit.After.Start:edit.After.End]))
		last, shared = edit, shared+len(same)
	}
	end := join(a[last.Before.End:])
	if 3*(shared+len(end)) < min(len(before), len(after)) || shared+len(end) == 0 {
		return newText(before), newText(after)
	}
	return append(was, end), append(is, end)
}

// words splits text into runs of letters and digits, and single other characters.
// A long run, as in base64 or a script with no spaces, is split further.
func words(text string) []string {
	const maxWord = 64
	var words []string
	start, inWord := 0, false
	for i, r := range text {
		letter := unicode.IsLetter(r) || unicode.IsDigit(r)
		if i > 0 && (!letter || !inWord || i-start >= maxWord) {
			words, start = append(words, text[start:i]), i
		}
		inWord = letter
	}
	return append(words, text[start:])
}
