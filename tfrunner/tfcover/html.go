package tfcover

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html
var pageTemplate string

type page struct {
	Measures []string
	Total    pageFile
	Files    []pageFile
}

type pageFile struct {
	Name   string
	Shares []Share // by measure
	Lines  []pageLine
}

type pageLine struct {
	Number            int
	Text, Class, Note string
}

// WriteHTML writes one page that needs no other file: a table of the files, and their sources with each miss marked.
func (r *Report) WriteHTML(w io.Writer) error {
	p := page{Total: pageFile{Name: "all files", Shares: sharesOf(r.Items)}}
	for _, m := range Measures() {
		p.Measures = append(p.Measures, wording[m].row)
	}
	short, inUse := r.shortNames(), r.inUse()
	for items := range runs(r.Items, byFile) {
		file := pageFile{Name: short(items[0].File), Shares: sharesOf(items)}
		for text := range strings.Lines(strings.TrimPrefix(r.texts[items[0].File], "\ufeff")) {
			file.Lines = append(file.Lines, pageLine{Number: len(file.Lines) + 1, Text: strings.TrimRight(text, "\r\n")})
		}
		for onLine := range runs(items, byLine) {
			if i := onLine[0].Line - 1; i >= 0 && i < len(file.Lines) {
				file.Lines[i].mark(onLine, inUse)
			}
		}
		p.Files = append(p.Files, file)
	}
	return template.Must(template.New("coverage").Parse(pageTemplate)).Execute(w, p)
}

func sharesOf(items []Item) (shares []Share) {
	for _, m := range Measures() {
		shares = append(shares, shareOf(items, m))
	}
	return shares
}

func (l *pageLine) mark(items []Item, inUse func(Measure) bool) {
	var notes []string
	for part := range runs(items, byPart) {
		notes = append(notes, misses(part, inUse))
	}
	l.Note = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	switch total := shareOf(items, Total); {
	case total.Covered < total.All:
		l.Class = "missed"
	case l.Note != "":
		l.Class = "partial"
	default:
		l.Class, l.Note = "covered", "covered"
	}
}
