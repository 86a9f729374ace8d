package tfgraph

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Dependencies returns the blocks that those matching the patterns depend on directly.
func (g *Graph) Dependencies(patterns ...string) ([]tfaddr.Address, error) {
	return g.below(patterns, direct)
}

// AllDependencies returns the blocks that those matching the patterns depend on, directly or not.
func (g *Graph) AllDependencies(patterns ...string) ([]tfaddr.Address, error) {
	return g.below(patterns, transitive)
}

// Dependents returns the blocks that depend directly on one matching the patterns.
func (g *Graph) Dependents(patterns ...string) ([]tfaddr.Address, error) {
	return g.above(patterns, direct)
}

// AllDependents returns the blocks that depend, directly or not, on one matching
// the patterns. They are all that a change to those can affect.
func (g *Graph) AllDependents(patterns ...string) ([]tfaddr.Address, error) {
	return g.above(patterns, transitive)
}

func (g *Graph) below(patterns []string, d depth) ([]tfaddr.Address, error) {
	starts, err := g.findAll(patterns)
	if err != nil {
		return nil, err
	}
	w := g.walk(g.uses, starts, d)
	return g.blocksIn(w.reached), g.gapIn(w.followed)
}

func (g *Graph) above(patterns []string, d depth) ([]tfaddr.Address, error) {
	starts, err := g.findAll(patterns)
	if err != nil {
		return nil, err
	}
	// A gap anywhere may hide a dependent.
	return g.blocksIn(g.walk(g.usedBy, starts, d).reached), g.gapIn(slices.Sorted(maps.Keys(g.gaps)))
}

// Path returns a shortest chain of edges from a block matching from to one
// matching to. With no error, an empty chain proves that there is none.
func (g *Graph) Path(from, to string) ([]Edge, error) {
	starts, err := g.find(from)
	if err != nil {
		return nil, err
	}
	ends, err := g.find(to)
	if err != nil {
		return nil, err
	}
	w := g.walk(g.uses, starts, transitive)
	for _, v := range w.reached {
		if _, isEnd := slices.BinarySearch(ends, v); isEnd {
			return g.edgesAlong(w.routeTo(v)), nil
		}
	}
	return nil, g.gapIn(w.followed)
}

// edgesAlong splits a route, which starts and ends at a block, at every block.
func (g *Graph) edgesAlong(route []vertex) []Edge {
	var edges []Edge
	last := 0
	for i := 1; i < len(route); i++ {
		if g.isBlock(route[i]) {
			from, to := g.blocks[route[last]], g.blocks[route[i]]
			edges = append(edges, Edge{From: from, To: to, Via: g.namesOf(route[last+1 : i])})
			last = i
		}
	}
	return edges
}

// Edges returns every direct dependency, sorted by From and then To.
// It keeps those that a longer chain implies, which `terraform graph` drops.
func (g *Graph) Edges() []Edge { return slices.Collect(g.EdgesSeq()) }

// EdgesSeq yields the [Graph.Edges] one by one. There can be millions: depends_on
// between two modules joins every block of one to every block of the other.
func (g *Graph) EdgesSeq() iter.Seq[Edge] { return g.yieldEdges }

func (g *Graph) yieldEdges(yield func(Edge) bool) {
	var hops []hop
	behind := map[vertex][]hop{} // many blocks use the same value
	for from, block := range g.blocks {
		hops = hops[:0]
		for _, next := range g.uses[from] {
			if _, known := behind[next]; !known {
				behind[next] = g.hopsThrough(next)
			}
			hops = append(hops, behind[next]...)
		}
		slices.SortStableFunc(hops, func(a, b hop) int { return cmp.Or(a.to-b.to, len(a.via)-len(b.via)) })
		for _, h := range slices.CompactFunc(hops, func(a, b hop) bool { return a.to == b.to }) {
			if !yield(Edge{From: block, To: g.blocks[h.to], Via: h.via}) {
				return
			}
		}
	}
}

// A hop is the far end of an edge, and the route to it.
type hop struct {
	to  vertex
	via []string
}

// hopsThrough returns the edges that a block gains by using v.
func (g *Graph) hopsThrough(v vertex) []hop {
	if g.isBlock(v) {
		return []hop{{to: v, via: []string{}}}
	}
	var hops []hop
	w := g.walk(g.uses, []vertex{v}, direct)
	for _, end := range w.reached {
		if g.isBlock(end) {
			route := w.routeTo(end)
			hops = append(hops, hop{to: end, via: g.namesOf(route[:len(route)-1])})
		}
	}
	return hops
}

func (g *Graph) namesOf(vertices []vertex) []string {
	names := make([]string, len(vertices))
	for i, v := range vertices {
		names[i] = g.names[v]
	}
	return names
}

func (g *Graph) blocksIn(vertices []vertex) []tfaddr.Address {
	blocks := make([]tfaddr.Address, 0, len(vertices))
	for _, v := range slices.Sorted(slices.Values(vertices)) {
		if g.isBlock(v) {
			blocks = append(blocks, g.blocks[v])
		}
	}
	return blocks
}
