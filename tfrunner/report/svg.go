package report

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/layout"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Sizes in pixels, but for the label's.
const (
	pageMargin      = 20
	footerLine      = 24
	boxPadding      = 12
	maxLabelColumns = 48
)

// A picture is a diagram with a place for everything. It is drawn with attributes alone,
// which every viewer understands; its classes and data are for the HTML page.
type picture struct {
	*diagram
	*layout.Layout
	out io.Writer
}

func (d *diagram) writeSVG(out io.Writer) {
	d = d.trimmed()
	p := picture{d, layout.Place(d.outline()), out}
	page := p.Groups[0]
	legend, legendWidth := d.legend()
	width := max(page.Width, legendWidth, textWidth(d.caption(), 11)) + 2*pageMargin
	height := page.Height + footerLine + 2*pageMargin + 8
	if d.caption() != "" {
		height += footerLine
	}

	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" aria-label="Dependency graph" `+
		`font-family="ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="11" fill="%s">
<defs><marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z" fill="%s"/></marker></defs>
<rect class="paper" width="100%%" height="100%%" rx="8" fill="#ffffff"/>
<g transform="translate(%d %[5]d)">
`, width, height, mutedInk, lineInk, pageMargin)
	for i := 1; i < len(d.modules); i++ {
		p.drawModule(i)
	}
	fmt.Fprintf(out, `<g fill="none" stroke="%s" stroke-width="1.2" marker-end="url(#arrow)">`+"\n", lineInk)
	for _, e := range d.edges {
		p.drawEdge(e)
	}
	fmt.Fprintln(out, "</g>\n<g>")
	for i := range d.blocks {
		p.drawBlock(i)
	}
	fmt.Fprintln(out, "</g>")
	fmt.Fprintf(out, `<g transform="translate(0 %d)">%s`, page.Height+footerLine+4, legend)
	if caption := d.caption(); caption != "" {
		fmt.Fprintf(out, `<text y="%d" fill="%s">%s</text>`, footerLine, styleOf(tfplan.Update).ink, caption)
	}
	fmt.Fprint(out, "</g>\n</g>\n</svg>\n")
}

// outline returns what the layout needs to know.
func (d *diagram) outline() layout.Graph {
	var g layout.Graph
	for _, b := range d.blocks {
		kind, name := b.labels()
		width := max(textWidth(kind, 11), textWidth(name, 13)+boxPadding+textWidth(b.tally, 11))
		g.Nodes = append(g.Nodes, layout.Node{Width: max(width+2*boxPadding, 140), Group: b.module})
	}
	for _, m := range d.modules {
		g.Groups = append(g.Groups, layout.Group{Parent: m.parent})
	}
	for _, e := range d.edges {
		g.Edges = append(g.Edges, e.Edge)
	}
	return g
}

// labels returns the two lines of a box, such as "data.aws_ami" and "ubuntu".
func (b block) labels() (kind, name string) {
	kind = strings.TrimSuffix(b.localName(), "."+b.address.Name)
	return console.Cut(kind, maxLabelColumns), console.Cut(b.address.Name, maxLabelColumns)
}

func (p picture) drawModule(i int) {
	box, m := p.Groups[i], p.modules[i]
	fmt.Fprintf(p.out, `<g class="module"><title>%s</title><rect x="%d" y="%d" width="%d" height="%d" rx="10" fill="%s" fill-opacity=".07" stroke="%[6]s" stroke-opacity=".4"/>`+
		`<text x="%d" y="%d" font-weight="bold">%s</text></g>`+"\n",
		xmlText(m.title), box.X, box.Y, box.Width, box.Height, lineInk,
		box.X+boxPadding, box.Y+18, xmlText(console.Cut(m.name, (box.Width-2*boxPadding)/7)))
}

func (p picture) drawEdge(e edge) {
	fmt.Fprintf(p.out, `<path class="edge" data-from="%d" data-to="%d" d="%s">`, e.From, e.To, p.Path(e.Edge))
	if len(e.via) > 0 {
		fmt.Fprintf(p.out, "<title>via %s</title>", xmlText(e.route()))
	}
	fmt.Fprintln(p.out, "</path>")
}

func (p picture) drawBlock(i int) {
	box, b := p.Nodes[i], p.blocks[i]
	kind, name := b.labels()
	dashes := ""
	if b.disabled() {
		dashes = ` stroke-dasharray="4 3"`
	}
	fmt.Fprintf(p.out, `<g class="block %s" transform="translate(%d %d)"><title>%s</title><rect width="%d" height="%d" rx="6" fill="%s" stroke="%s"%s/>`,
		b.style.action, box.X, box.Y, xmlText(b.name), box.Width, box.Height, b.style.tint, b.style.ink, dashes)
	fmt.Fprintf(p.out, `<text x="%d" y="17" fill="%s">%s</text><text x="%[1]d" y="34" font-size="13" font-weight="bold" fill="%[2]s">%[4]s</text>`,
		boxPadding, textInk, xmlText(kind), xmlText(name))
	fmt.Fprintf(p.out, `<text class="tally" x="%d" y="34" text-anchor="end" fill="%s">%s</text></g>`+"\n", box.Width-boxPadding, b.style.ink, b.tally)
}

func (d *diagram) legend() (markup string, width int) {
	for _, s := range d.stylesInUse() {
		markup += fmt.Sprintf(`<rect class="key %s" x="%d" y="-10" width="12" height="12" rx="3" fill="%s" stroke="%s"/><text x="%d">%[1]s</text>`,
			s.action, width, s.tint, s.ink, width+18)
		width += 36 + textWidth(string(s.action), 11)
	}
	hint := "← arrows point to dependencies"
	if len(d.blocks) == 0 {
		hint = "The plan has no resources."
	}
	hint = strings.TrimSuffix(hint+" · "+d.omission(), " · ")
	return markup + fmt.Sprintf(`<text x="%d">%s</text>`, width, hint), width + textWidth(hint, 11)
}

// textWidth relies on a fixed-width font, whose letters are 0.6 em wide or a little less.
func textWidth(text string, fontSize int) int { return console.Width(text) * fontSize * 61 / 100 }

func xmlText(text string) string { return html.EscapeString(console.Line(text)) }
