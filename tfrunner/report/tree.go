package report

import (
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// A tree prints modules, their blocks, and under each block what it depends on directly.
// Following dependencies any deeper would repeat them, without bound.
type tree struct {
	terminal
	*diagram
	edgesFrom [][]edge
}

func (d *diagram) writeTree(term terminal) {
	out := term.out
	t := tree{term, d, make([][]edge, len(d.blocks))}
	for _, e := range d.edges {
		t.edgesFrom[e.From] = append(t.edgesFrom[e.From], e)
	}
	fmt.Fprintln(out, t.Paint(console.Bold, "root module"))
	t.module(d.modules[0], "")
	fmt.Fprintf(out, "\n%s, %s\n", console.Count(len(d.blocks), "block"), console.Count(len(d.edges), "edge"))
	if caption := d.caption(); caption != "" {
		fmt.Fprintln(out, t.Paint(console.Yellow, caption))
		for _, line := range console.Excerpt(strings.Join(d.gaps, "\n")) {
			fmt.Fprintln(out, "  │ "+line)
		}
	}
}

func (t tree) module(m module, indent string) {
	left := len(m.blocks) + len(m.children)
	branch := func() (first, rest string) {
		if left--; left == 0 {
			return indent + "└── ", indent + "    "
		}
		return indent + "├── ", indent + "│   "
	}
	for _, i := range m.blocks {
		first, rest := branch()
		t.block(i, first, rest)
	}
	for _, i := range m.children {
		first, rest := branch()
		fmt.Fprintln(t.out, t.Paint(console.Dim, first)+t.Paint(console.Bold, console.Line(t.modules[i].name)))
		t.module(t.modules[i], rest)
	}
}

func (t tree) block(i int, first, rest string) {
	b := t.blocks[i]
	fmt.Fprintf(t.out, "%s%s %s: %s\n", t.Paint(console.Dim, first),
		t.Paint(b.style.color, b.style.symbol), console.Line(b.localName()), t.Paint(b.style.color, b.tally))
	for _, e := range t.edgesFrom[i] {
		line := t.Paint(console.Dim, rest+"    needs ") + console.Line(t.blocks[e.To].name)
		if len(e.via) > 0 {
			line += t.Paint(console.Dim, " via "+console.Line(e.route()))
		}
		fmt.Fprintln(t.out, line)
	}
}
