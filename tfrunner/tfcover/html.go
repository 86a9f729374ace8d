package tfcover

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html
var pageTemplate string

type page struct {
	Total     Share
	Measures  []pageMeasure
	Files     []pageFile
	Misses    []pageMiss
	Survivors []pageMiss
}

type pageMeasure struct {
	Name    string
	Share   Share
	InTotal bool
}

type pageFile struct {
	Name                    string
	Total, Applied, Checked Share
	Lines                   []pageLine
}

type pageLine struct {
	Number                int
	ID, Text, Class, Note string
	Survivors             []string
}

type pageMiss struct {
	ID, File string
	Line     int
	Text     string
}

// WriteHTML writes one page that needs no other file: the figures, a list of the misses, and the sources with each miss marked.
// So is each mutant that survived, if package tfmutate was given the profile.
func (r *Report) WriteHTML(w io.Writer) error {
	p := page{Total: r.Share(Total)}
	for _, m := range Measures() {
		if share := r.Share(m); m != Total && share.All > 0 {
			p.Measures = append(p.Measures, pageMeasure{wording[m].row, share, Total.includes(m)})
		}
	}
	itemsOf, short, inUse := map[string][]Item{}, r.shortNames(), r.inUse()
	for items := range runs(r.Items, byFile) {
		itemsOf[items[0].File] = items
	}
	for n, name := range r.files() {
		items := itemsOf[name]
		file := pageFile{Name: short(name), Total: shareOf(items, Total), Applied: shareOf(items, Applied), Checked: shareOf(items, Checked)}
		for text := range strings.Lines(strings.TrimPrefix(r.texts[name], "\ufeff")) {
			file.Lines = append(file.Lines, pageLine{Number: len(file.Lines) + 1, Text: strings.TrimRight(text, "\r\n")})
		}
		link := func(number int) *pageLine {
			if number < 1 || number > len(file.Lines) {
				return &pageLine{}
			}
			file.Lines[number-1].ID = fmt.Sprintf("file%d-%d", n, number)
			return &file.Lines[number-1]
		}
		for onLine := range runs(items, byLine) {
			line := link(onLine[0].Line)
			if line.mark(onLine, inUse); line.Class != "covered" {
				p.Misses = append(p.Misses, pageMiss{line.ID, file.Name, onLine[0].Line, onLine[0].Name + ": " + line.Note})
			}
		}
		for _, s := range r.survivors[name] {
			line := link(s.Line)
			line.Survivors = append(line.Survivors, s.Change)
			p.Survivors = append(p.Survivors, pageMiss{line.ID, file.Name, s.Line, s.Change})
		}
		p.Files = append(p.Files, file)
	}
	return template.Must(template.New("coverage").Parse(pageTemplate)).Execute(w, p)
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
