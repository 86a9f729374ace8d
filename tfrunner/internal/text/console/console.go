// Package console prepares text for a terminal or a log.
package console

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Size returns the columns and rows of the terminal behind w.
// It reports false if w is not a terminal that understands escape sequences.
func Size(w io.Writer) (columns, rows int, ok bool) {
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	columns, rows, err := term.GetSize(int(file.Fd()))
	return columns, rows, err == nil
}

// A Color is the parameter of an ANSI escape sequence.
type Color string

// The colours and weights in use.
const (
	Plain   Color = ""
	Bold    Color = "1"
	Dim     Color = "2"
	Red     Color = "31"
	Green   Color = "32"
	Yellow  Color = "33"
	Blue    Color = "34"
	Magenta Color = "35"
	Cyan    Color = "36"
)

// A Painter colours text. The zero value leaves it as it is.
type Painter struct{ Enabled bool }

// PainterFor returns a Painter that colours only if w is a terminal and NO_COLOR is not set.
func PainterFor(w io.Writer) Painter {
	_, _, terminal := Size(w)
	return Painter{Enabled: terminal && os.Getenv("NO_COLOR") == ""}
}

// Paint returns text in the colour c.
func (p Painter) Paint(c Color, text string) string {
	if !p.Enabled || c == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Line returns text as one line that shows what it holds. Whatever could move the cursor,
// reorder the line or make an XML document invalid is written as an escape such as \n or \x1b.
func Line(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if hidden(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Lines is like [Line], but keeps line breaks.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, "\t") // tabs that indent, as in a stack trace, need no escape
		lines[i] = strings.Repeat("  ", len(line)-len(rest)) + Line(strings.TrimSuffix(rest, "\r"))
	}
	return strings.Join(lines, "\n")
}

// Excerpt returns the first lines of a message, each fit to print, and says how many more there are.
func Excerpt(message string) []string {
	const maxLines, maxColumns = 20, 500
	var lines []string
	for line := range strings.Lines(message) {
		if len(lines) == maxLines {
			left := strings.Count(strings.TrimSuffix(message, "\n"), "\n") + 1 - maxLines
			return append(lines, "… and "+Count(left, "more line"))
		}
		lines = append(lines, Cut(Line(strings.TrimRight(line, "\r\n")), maxColumns))
	}
	return lines
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point)
}

// widths does not depend on the locale, so a report is the same everywhere.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

// Width returns the number of columns that text takes in a fixed-width font.
func Width(text string) int { return widths.StringWidth(text) }

// Cut shortens text to at most columns, and ends it with an ellipsis if anything is left out.
func Cut(text string, columns int) string { return widths.Truncate(text, columns, "…") }

// Count returns n and a noun that is regular in the plural: "1 check", "5,000 checks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number returns a count with its thousands apart.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
