package report

import "github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"

// trimmed returns the diagram without its disabled blocks, which in a general module are most of them.
// One stays if it lies on a chain between two blocks that are not disabled, so that no dependency is lost.
func (d *diagram) trimmed() *diagram {
	dependencies, dependents := make([][]int, len(d.blocks)), make([][]int, len(d.blocks))
	for _, e := range d.edges {
		dependencies[e.From], dependents[e.To] = append(dependencies[e.From], e.To), append(dependents[e.To], e.From)
	}
	below, above := d.reachedFromEnabled(dependencies), d.reachedFromEnabled(dependents)

	t, kept := &diagram{gaps: d.gaps}, map[int]int{}
	for i, b := range d.blocks {
		if below[i] && above[i] {
			kept[i], t.blocks = len(t.blocks), append(t.blocks, b)
		}
	}
	for _, e := range d.edges {
		from, hasFrom := kept[e.From]
		to, hasTo := kept[e.To]
		if hasFrom && hasTo {
			e.From, e.To = from, to
			t.edges = append(t.edges, e)
		}
	}
	t.omitted = len(d.blocks) - len(t.blocks)
	t.group()
	return t
}

// reachedFromEnabled marks the blocks that are not disabled, and all that links lead to from them.
func (d *diagram) reachedFromEnabled(links [][]int) []bool {
	reached := make([]bool, len(d.blocks))
	var visit func(int)
	visit = func(i int) {
		if reached[i] {
			return
		}
		reached[i] = true
		for _, next := range links[i] {
			visit(next)
		}
	}
	for i, b := range d.blocks {
		if !b.disabled() {
			visit(i)
		}
	}
	return reached
}

// omission says what trimming left out, or returns "".
func (d *diagram) omission() string {
	if d.omitted == 0 {
		return ""
	}
	return "Not shown: " + console.Count(d.omitted, "block") + " with no instances."
}
