package report

import (
	"bufio"
	"fmt"
	"strings"
	"unicode"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

func (d *diagram) writeMermaid(out *bufio.Writer) {
	d = d.trimmed()
	fmt.Fprintln(out, "flowchart RL")
	if note := strings.TrimSpace(d.caption() + " " + d.omission()); note != "" {
		fmt.Fprintf(out, "  note>\"%s\"]\n", note)
	}
	d.mermaidModule(out, d.modules[0], "  ")
	for _, e := range d.edges {
		if len(e.via) == 0 {
			fmt.Fprintf(out, "  n%d --> n%d\n", e.From, e.To)
		} else {
			fmt.Fprintf(out, "  n%d -->|\"%s\"| n%d\n", e.From, mermaidText(e.shortRoute()), e.To)
		}
	}
	for _, s := range d.stylesInUse() {
		fmt.Fprintf(out, "  classDef %s fill:%s,stroke:%s,color:%s\n", mermaidClass(s), s.tint, s.ink, textInk)
	}
}

func (d *diagram) mermaidModule(out *bufio.Writer, m module, indent string) {
	for _, i := range m.blocks {
		b := d.blocks[i]
		fmt.Fprintf(out, "%sn%d(\"%s<br>%s\"):::%s\n", indent, i, mermaidText(b.localName()), b.tally, mermaidClass(b.style))
	}
	for _, i := range m.children {
		fmt.Fprintf(out, "%ssubgraph m%d[\"%s\"]\n", indent, i, mermaidText(d.modules[i].name))
		d.mermaidModule(out, d.modules[i], indent+"  ")
		fmt.Fprintf(out, "%send\n%[1]sstyle m%d fill:none,stroke:%s\n", indent, i, lineInk)
	}
}

func mermaidClass(s style) string { return strings.ReplaceAll(string(s.action), "-", "") }

// mermaidText writes as an entity whatever Mermaid, or the Markdown and HTML within it, might act on.
// An underscore between two letters is safe.
func mermaidText(text string) string {
	runes := []rune(console.Line(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		if inWord(i) || r > unicode.MaxASCII || strings.ContainsRune(". -", r) || r == '_' && inWord(i-1) && inWord(i+1) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
