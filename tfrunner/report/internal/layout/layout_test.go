package layout

import (
	"flag"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still give another
		log.Fatal(err)
	}
	m.Run()
}

func (b Box) overlaps(o Box) bool {
	return b.X < o.X+o.Width && o.X < b.X+b.Width && b.Y < o.Y+o.Height && o.Y < b.Y+b.Height
}

func (b Box) holds(o Box) bool {
	return b.X <= o.X && b.Y <= o.Y && o.X+o.Width <= b.X+b.Width && o.Y+o.Height <= b.Y+b.Height
}

// acyclic draws a graph whose edges lead to earlier nodes, with a node in every group.
func acyclic(t *rapid.T) Graph {
	g := Graph{Groups: []Group{{}}, Nodes: []Node{{Width: 100}}}
	for i := range rapid.IntRange(0, 30).Draw(t, "nodes") {
		group := rapid.IntRange(0, len(g.Groups)-1).Draw(t, "group")
		if rapid.IntRange(0, 3).Draw(t, "opens") == 0 {
			g.Groups, group = append(g.Groups, Group{Parent: group}), len(g.Groups)
		}
		g.Nodes = append(g.Nodes, Node{Width: rapid.IntRange(40, 300).Draw(t, "width"), Group: group})
		for _, to := range rapid.SliceOfNDistinct(rapid.IntRange(0, i), 0, 3, rapid.ID).Draw(t, "dependencies") {
			g.Edges = append(g.Edges, Edge{From: i + 1, To: to})
		}
	}
	return g
}

func within(g Graph, group, ancestor int) bool {
	for group != ancestor && group != 0 {
		group = g.Groups[group].Parent
	}
	return group == ancestor
}

func TestNothingCollides(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		g := acyclic(t)
		l := Place(g)
		require.Equal(t, l, Place(g))

		for i, box := range l.Nodes {
			require.GreaterOrEqual(t, box.Width, g.Nodes[i].Width)
			for j, other := range l.Nodes[:i] {
				require.False(t, box.overlaps(other), "nodes %d and %d overlap", i, j)
			}
			for j, frame := range l.Groups {
				member := within(g, g.Nodes[i].Group, j)
				require.Equal(t, member, frame.holds(box), "group %d holds node %d", j, i)
				require.Equal(t, member, frame.overlaps(box), "group %d touches node %d", j, i)
			}
		}
		for i, frame := range l.Groups {
			for j, other := range l.Groups[:i] {
				require.Equal(t, within(g, i, j), other.holds(frame), "group %d holds group %d", j, i)
				require.Equal(t, within(g, i, j), other.overlaps(frame), "group %d touches group %d", j, i)
			}
		}
		for _, e := range g.Edges {
			from, to := l.Nodes[e.From], l.Nodes[e.To]
			require.Greater(t, from.X, to.X+to.Width, "%v points backward", e)
			run := Box{to.X + to.Width, to.Y + NodeHeight/2, from.X - to.X - to.Width - 1, 1}
			for i, box := range l.Nodes {
				require.False(t, run.overlaps(box), "%v passes behind node %d", e, i)
			}
		}
	})
}

func TestAChainIsStraight(t *testing.T) {
	t.Parallel()
	l := Place(Graph{Groups: []Group{{}}, Nodes: []Node{{Width: 100}, {Width: 100}, {Width: 100}}, Edges: []Edge{{0, 1}, {1, 2}}})
	assert.Equal(t, []Box{{312, 0, 100, 44}, {156, 0, 100, 44}, {0, 0, 100, 44}}, l.Nodes)
	assert.Equal(t, "M312 22C290 22 290 22 268 22H256", l.Path(Edge{0, 1}))
}

func TestOddGraphs(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []Box{{}}, Place(Graph{Groups: []Group{{}}}).Groups, "an empty graph")

	cycle := Place(Graph{Groups: []Group{{}}, Nodes: []Node{{Width: 50}, {Width: 50}}, Edges: []Edge{{0, 1}, {1, 0}, {1, 1}}})
	assert.False(t, cycle.Nodes[0].overlaps(cycle.Nodes[1]))
}

func TestSkylineAgreesWithASlice(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		levels := make([]int, rapid.IntRange(1, 40).Draw(t, "columns"))
		k := newSkyline(span{3, 2 + len(levels)}, 0)
		for range 30 {
			first := rapid.IntRange(0, len(levels)-1).Draw(t, "first")
			last := rapid.IntRange(first, len(levels)-1).Draw(t, "last")
			require.Equal(t, slices.Max(levels[first:last+1]), k.highest(span{3 + first, 3 + last}))

			level := rapid.IntRange(0, 99).Draw(t, "level")
			k.raise(span{3 + first, 3 + last}, level)
			for i := first; i <= last; i++ {
				levels[i] = max(levels[i], level)
			}
		}
	})
}

// BenchmarkDeepGraph has the longest edges there can be: a chain, and a node that depends on all of it.
func BenchmarkDeepGraph(b *testing.B) {
	const n = 50_000
	g := Graph{Groups: []Group{{}}, Nodes: make([]Node, n+1)}
	for i := 1; i < n; i++ {
		g.Edges = append(g.Edges, Edge{i, i - 1}, Edge{n, i})
	}
	for b.Loop() {
		Place(g)
	}
}
