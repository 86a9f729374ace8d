// Package layout places a dependency graph on a page, in time close to linear in its size.
//
// Nodes stand in columns, each to the right of what it depends on, inside the frames of nested
// groups. A node keeps its row clear as far as its last dependent, so every edge runs along that
// row and bends once, between two columns. No edge passes behind a node, and edges that share
// a line share their dependency.
package layout

import (
	"fmt"
	"math"
)

// Sizes in pixels.
const (
	NodeHeight  = 44
	FrameHeader = 28 // room for a group's name

	rowGap       = 12
	framePadding = 10
	minGutter    = 56 // between columns, not counting frames
)

// A Graph is what to lay out.
type Graph struct {
	Nodes  []Node
	Groups []Group // a parent before its children; the first is the page, and has no frame
	Edges  []Edge
}

// A Node is at least Width wide, and lies in Graph.Groups[Group].
type Node struct{ Width, Group int }

// A Group lies in Graph.Groups[Parent]. It must hold a node, at some depth.
type Group struct{ Parent int }

// An Edge says that the node with index From depends on the one with index To.
type Edge struct{ From, To int }

// A Box is a rectangle.
type Box struct{ X, Y, Width, Height int }

// A Layout holds a box for each node and group, in the order of the Graph.
// The first group's box is the page, with its corner at the origin.
type Layout struct {
	Nodes, Groups []Box
	gutter        int
}

// Place lays out g. The same graph always gets the same layout.
func Place(g Graph) *Layout {
	links := newAdjacency(g)
	columns := assignColumns(g, links)
	nodes, groups := buildItems(g, links, columns)
	arrange(nodes, groups, links)

	l := &Layout{Nodes: make([]Box, len(nodes)), Groups: make([]Box, len(groups))}
	margin := framePadding * groups[0].levels
	l.gutter = minGutter + 2*margin + 16*min(groups[0].height/500, 5) // tall bends need room to be told apart
	lefts, widths := measureColumns(g, columns, margin, l.gutter)
	for i, node := range nodes {
		l.Nodes[i] = Box{lefts[columns[i]], node.top(nil), widths[columns[i]], NodeHeight}
	}
	if len(nodes) == 0 {
		return l
	}
	for i, group := range groups {
		padding := framePadding * (group.levels + 1)
		if i == 0 {
			padding = margin
		}
		left, right := lefts[group.first], lefts[group.last]+widths[group.last]
		l.Groups[i] = Box{left - padding, group.top(nil), right - left + 2*padding, group.height - rowGap}
	}
	return l
}

func measureColumns(g Graph, columns []int, margin, gutter int) (lefts, widths []int) {
	for i, column := range columns {
		for len(widths) <= column {
			widths = append(widths, 0)
		}
		widths[column] = max(widths[column], g.Nodes[i].Width)
	}
	x := margin
	for _, width := range widths {
		lefts = append(lefts, x)
		x += width + gutter
	}
	return lefts, widths
}

// Path returns SVG path data that leads from the dependent to its dependency.
func (l *Layout) Path(e Edge) string {
	const arrowRoom = 12 // the straight end that an arrowhead sits on
	from, to := l.Nodes[e.From], l.Nodes[e.To]
	x, y, endY := from.X, from.Y+NodeHeight/2, to.Y+NodeHeight/2
	bendEnd := x - l.gutter + arrowRoom
	middle := (x + bendEnd) / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %dH%d", x, y, middle, y, middle, endY, bendEnd, endY, to.X+to.Width)
}

// An adjacency lists the neighbours of each node.
type adjacency struct{ dependencies, dependents [][]int }

func newAdjacency(g Graph) adjacency {
	a := adjacency{make([][]int, len(g.Nodes)), make([][]int, len(g.Nodes))}
	for _, e := range g.Edges {
		a.dependencies[e.From] = append(a.dependencies[e.From], e.To)
		a.dependents[e.To] = append(a.dependents[e.To], e.From)
	}
	return a
}

func (a adjacency) degree(node int) int { return len(a.dependencies[node]) + len(a.dependents[node]) }

// order returns the nodes depth first, each after its dependencies unless they form a cycle.
func (a adjacency) order() []int {
	var order []int
	seen := make([]bool, len(a.dependencies))
	var visit func(int)
	visit = func(node int) {
		if seen[node] {
			return
		}
		seen[node] = true
		for _, dependency := range a.dependencies[node] {
			visit(dependency)
		}
		order = append(order, node)
	}
	for node := range seen {
		visit(node)
	}
	return order
}

// assignColumns puts each node to the right of its dependencies, and keeps edges short.
func assignColumns(g Graph, links adjacency) []int {
	columns := make([]int, len(g.Nodes))
	order := links.order()
	for _, node := range order {
		for _, dependency := range links.dependencies[node] {
			columns[node] = max(columns[node], columns[dependency]+1)
		}
	}
	for i := len(order) - 1; i >= 0; i-- {
		node := order[i]
		if len(links.dependents[node]) <= len(links.dependencies[node]) {
			continue
		}
		nearest := math.MaxInt
		for _, dependent := range links.dependents[node] {
			nearest = min(nearest, columns[dependent])
		}
		columns[node] = max(columns[node], nearest-1)
	}
	spreadIsolated(g, links, columns)
	return columns
}

// spreadIsolated sets the nodes without edges in a grid as wide as the rest of their group,
// rather than in one long column.
func spreadIsolated(g Graph, links adjacency, columns []int) {
	const maxGridColumns = 6
	isolated := make([][]int, len(g.Groups))
	spans := make([]span, len(g.Groups))
	for i := range spans {
		spans[i] = emptySpan()
	}
	for i, node := range g.Nodes {
		if links.degree(i) == 0 {
			isolated[node.Group] = append(isolated[node.Group], i)
		} else {
			spans[node.Group].cover(span{columns[i], columns[i]})
		}
	}
	for group, nodes := range isolated {
		s := spans[group]
		if s == emptySpan() {
			s = span{}
		}
		square := int(math.Ceil(math.Sqrt(float64(len(nodes)) / 4))) // a node is about four times as wide as high
		across := min(maxGridColumns, max(s.last-s.first+1, square))
		for i, node := range nodes {
			columns[node] = s.first + i%across
		}
	}
}

// A span is a run of columns, both ends included.
type span struct{ first, last int }

func emptySpan() span { return span{first: math.MaxInt, last: -1} }

func (s *span) cover(other span) {
	s.first, s.last = min(s.first, other.first), max(s.last, other.last)
}
