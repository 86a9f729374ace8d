package layout

import (
	"cmp"
	"math"
	"slices"
)

// rounds is how often rows are sorted again in search of shorter edges.
const rounds = 8

// An item is a node or a group, as a rectangle among the children of its parent.
type item struct {
	span       // the columns that it is drawn in
	reach  int // the last column in which its row, or a row within it, stays clear
	y      int // below the top of the parent
	height int // with the gap below it
	key    float64

	parent   *item
	depth    int
	levels   int // of frames within it
	children []*item
	edges    []siblingEdge
	placed   bool
}

// A siblingEdge is an edge between two siblings, or between nodes within them.
type siblingEdge struct{ own, sibling, other *item }

// top returns the item's distance from the top of an ancestor, or of the page for nil.
func (it *item) top(ancestor *item) int {
	y := 0
	for ; it != ancestor; it = it.parent {
		y += it.y
	}
	return y
}

func buildItems(g Graph, links adjacency, columns []int) (nodes, groups []*item) {
	add := func(it, parent *item) *item {
		it.parent, it.depth = parent, parent.depth+1
		parent.children = append(parent.children, it)
		return it
	}
	groups = []*item{{span: emptySpan()}}
	for _, group := range g.Groups[1:] {
		groups = append(groups, add(&item{span: emptySpan()}, groups[group.Parent]))
	}
	for i, node := range g.Nodes {
		it := &item{span: span{columns[i], columns[i]}, reach: columns[i], height: NodeHeight + rowGap}
		for _, dependent := range links.dependents[i] {
			it.reach = max(it.reach, columns[dependent]-1)
		}
		nodes = append(nodes, add(it, groups[node.Group]))
	}
	for _, group := range slices.Backward(groups) {
		for _, child := range group.children {
			group.cover(child.span)
			group.reach = max(group.reach, child.reach)
			if child.children != nil {
				group.levels = max(group.levels, child.levels+1)
			}
		}
	}
	for _, e := range g.Edges {
		addSiblingEdge(nodes[e.From], nodes[e.To])
	}
	return nodes, groups
}

// addSiblingEdge records an edge on the two ancestors of its ends that are siblings.
func addSiblingEdge(from, to *item) {
	a, b := from, to
	for a.parent != b.parent {
		if a.depth > b.depth {
			a = a.parent
		} else {
			b = b.parent
		}
	}
	a.edges = append(a.edges, siblingEdge{from, b, to})
	b.edges = append(b.edges, siblingEdge{to, a, from})
}

// arrange gives every item its row. Each round sorts the nodes by where their neighbours were
// in the last one, and the round with the least vertical length of edges wins.
func arrange(nodes, groups []*item, links adjacency) {
	keys := make([]float64, len(nodes))
	for position, node := range links.order() {
		keys[node] = float64(position)
	}
	best, shortest := keys, math.MaxInt
	for range rounds {
		var length int
		tried := keys
		if keys, length = links.meanOfNeighbours(placeRows(nodes, groups, tried, links)); length < shortest {
			best, shortest = tried, length
		}
	}
	placeRows(nodes, groups, best, links)
}

// meanOfNeighbours returns the mean height of each node and its neighbours, and the vertical length of all edges.
func (a adjacency) meanOfNeighbours(tops []int) (keys []float64, length int) {
	keys = make([]float64, len(tops))
	for node, top := range tops {
		sum := top
		for _, dependency := range a.dependencies[node] {
			sum += tops[dependency]
			length += max(top-tops[dependency], tops[dependency]-top)
		}
		for _, dependent := range a.dependents[node] {
			sum += tops[dependent]
		}
		keys[node] = float64(sum) / float64(1+a.degree(node))
	}
	return keys, length
}

// placeRows fills the groups from the inside out, in the order of keys, and returns the top of each node.
func placeRows(nodes, groups []*item, keys []float64, links adjacency) []int {
	for i, node := range nodes {
		node.key = keys[i]
		if links.degree(i) == 0 {
			node.key = math.MaxInt32 + float64(i) // after the rest, in the order given
		}
	}
	for _, group := range slices.Backward(groups) {
		slices.SortStableFunc(group.children, func(a, b *item) int { return cmp.Compare(a.key, b.key) })
		if len(group.children) > 0 {
			group.key = group.children[(len(group.children)-1)/2].key
			group.placeChildren()
		}
	}
	tops := make([]int, len(nodes))
	for i, node := range nodes {
		tops[i] = node.top(nil)
	}
	return tops
}

// placeChildren lets the children rise, in order, until they meet another or are level with their
// neighbours; then it lets them sink, in reverse, toward the middle of their neighbours.
func (it *item) placeChildren() {
	header, footer := FrameHeader, framePadding
	if it.parent == nil {
		header, footer = 0, 0
	}
	for _, child := range it.children {
		child.placed = false
	}
	ceiling := newSkyline(it.reserved(), header)
	for _, child := range it.children {
		highest, _ := child.levelWithNeighbours()
		child.y, child.placed = max(ceiling.highest(child.reserved()), highest), true
		ceiling.raise(child.reserved(), child.y+child.height)
	}

	bottom := ceiling.highest(it.reserved())
	floor := newSkyline(it.reserved(), 0) // measured up from the bottom
	for _, child := range slices.Backward(it.children) {
		_, middle := child.levelWithNeighbours()
		child.y = max(child.y, min(middle, bottom-floor.highest(child.reserved())-child.height))
		floor.raise(child.reserved(), bottom-child.y)
	}
	it.height = bottom + footer
}

// levelWithNeighbours returns the least and the mean y at which an edge to a placed sibling
// is horizontal, or zeros if there is none.
func (it *item) levelWithNeighbours() (least, mean int) {
	sum, count := 0, 0
	for _, t := range it.edges {
		if !t.sibling.placed {
			continue
		}
		y := t.other.top(it.parent) - t.own.top(it)
		if count == 0 || y < least {
			least = y
		}
		sum, count = sum+y, count+1
	}
	return least, sum / max(count, 1)
}

// reserved returns the columns in which nothing else may share the item's rows.
func (it *item) reserved() span { return span{it.first, it.reach} }
