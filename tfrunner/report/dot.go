package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// writeDOT names each node by its address, as `terraform graph` does, for tools that read the graph.
func (d *diagram) writeDOT(out *bufio.Writer) {
	fmt.Fprintf(out, `digraph plan {
  graph [rankdir=RL, fontname="Helvetica", fontsize=11, style=rounded, color=%[1]q]
  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11, fontcolor=%[2]q]
  edge [color=%[1]q, arrowsize=0.7, fontname="Helvetica", fontsize=9, fontcolor=%[3]q]
`, lineInk, textInk, mutedInk)
	if caption := d.caption(); caption != "" {
		fmt.Fprintf(out, "  label=\"%s\"\n", caption)
	}
	ids := make([]string, len(d.blocks))
	for i, b := range d.blocks {
		ids[i] = `"` + dotText(b.name) + `"`
	}
	d.dotModule(out, ids, d.modules[0], "  ")
	for _, e := range d.edges {
		fmt.Fprintf(out, "  %s -> %s", ids[e.From], ids[e.To])
		if len(e.via) > 0 {
			fmt.Fprintf(out, ` [label="%s", tooltip="%s"]`, dotText(e.shortRoute()), dotText(e.route()))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, "}")
}

func (d *diagram) dotModule(out *bufio.Writer, ids []string, m module, indent string) {
	for _, i := range m.blocks {
		b := d.blocks[i]
		fmt.Fprintf(out, "%s%s [label=\"%s\\n%s\", color=%q, fillcolor=%q]\n",
			indent, ids[i], dotText(b.localName()), b.tally, b.style.ink, b.style.tint)
	}
	for _, i := range m.children {
		fmt.Fprintf(out, "%ssubgraph cluster_%d {\n%[1]s  label=\"%[3]s\"\n", indent, i, dotText(d.modules[i].name))
		d.dotModule(out, ids, d.modules[i], indent+"  ")
		fmt.Fprintf(out, "%s}\n", indent)
	}
}

// dotText escapes text for a quoted string, in which Graphviz also reads HTML entities.
func dotText(text string) string {
	text = strings.ReplaceAll(console.Line(text), `\`, `\\`)
	text = strings.ReplaceAll(text, `"`, `\"`)
	return strings.ReplaceAll(text, "&", "&amp;")
}
