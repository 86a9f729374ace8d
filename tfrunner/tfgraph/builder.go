package tfgraph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Builder collects the parts of a graph, in any order. The zero Builder is ready to use.
//
// A name is the address of a node, or else stands for a value such as "local.tags",
// which passes dependencies on and appears in [Edge.Via].
type Builder struct {
	nodes map[string]Node
	uses  map[string][]string
	gaps  map[string]string
}

func (b *Builder) prepare() {
	if b.nodes == nil {
		*b = Builder{nodes: map[string]Node{}, uses: map[string][]string{}, gaps: map[string]string{}}
	}
}

// Add adds a block, or replaces the one with the same address.
func (b *Builder) Add(node Node) {
	b.prepare()
	b.nodes[node.Address.String()] = node
}

// Link records that from uses each of the other names. A use of itself is ignored.
func (b *Builder) Link(from string, to ...string) {
	b.prepare()
	b.uses[from] = append(b.uses[from], to...)
}

// Gap records that a name may use more than its links say.
func (b *Builder) Gap(at, reason string) {
	b.Link(at)
	b.gaps[at] = reason
}

// Build returns the graph, or an error that shows a cycle.
func (b *Builder) Build() (*Graph, error) {
	g := b.number()
	g.uses, g.usedBy = make(links, len(g.names)), make(links, len(g.names))
	for from, name := range g.names {
		for _, used := range b.uses[name] {
			// A value with no links and no gap has no vertex, since it leads nowhere.
			if to, ok := g.vertices[used]; ok && to != from {
				g.uses[from] = append(g.uses[from], to)
			}
		}
		slices.Sort(g.uses[from])
		g.uses[from] = slices.Compact(g.uses[from])
		for _, to := range g.uses[from] {
			g.usedBy[to] = append(g.usedBy[to], from)
		}
	}
	if err := g.assignStages(); err != nil {
		return nil, err
	}
	return g, nil
}

// number starts a graph with its vertices: the blocks, then the values, each sorted by name.
func (b *Builder) number() *Graph {
	g := &Graph{names: slices.Sorted(maps.Keys(b.nodes)), nodes: make([]Node, len(b.nodes)), gaps: map[vertex]string{}}
	for v, name := range g.names {
		g.nodes[v] = b.nodes[name]
	}
	for name := range b.uses {
		if _, isBlock := b.nodes[name]; !isBlock {
			g.names = append(g.names, name)
		}
	}
	slices.Sort(g.names[len(g.nodes):])

	g.vertices = make(map[string]vertex, len(g.names))
	for v, name := range g.names {
		g.vertices[name] = v
	}
	for name, reason := range b.gaps {
		g.gaps[g.vertices[name]] = reason
	}
	return g
}

// assignStages visits each vertex after all that it uses, which a cycle makes impossible.
func (g *Graph) assignStages() error {
	g.stages = make([]int, len(g.names))
	waiting := make([]int, len(g.names))
	var ready []vertex
	for v, used := range g.uses {
		if waiting[v] = len(used); waiting[v] == 0 {
			ready = append(ready, v)
		}
	}
	for i := 0; i < len(ready); i++ {
		stage := g.stages[ready[i]]
		if g.isBlock(ready[i]) {
			stage++
		}
		for _, user := range g.usedBy[ready[i]] {
			g.stages[user] = max(g.stages[user], stage)
			if waiting[user]--; waiting[user] == 0 {
				ready = append(ready, user)
			}
		}
	}
	if len(ready) < len(g.names) {
		return fmt.Errorf("dependency cycle: %s", strings.Join(g.namesOf(g.cycle(waiting)), " -> "))
	}
	return nil
}

// cycle follows vertices that are still waiting, each of which uses another, until one repeats.
func (g *Graph) cycle(waiting []int) []vertex {
	var route []vertex
	position := map[vertex]int{}
	v := slices.IndexFunc(waiting, func(n int) bool { return n > 0 })
	for {
		if first, seen := position[v]; seen {
			return append(route[first:], v)
		}
		position[v] = len(route)
		route = append(route, v)
		v = g.uses[v][slices.IndexFunc(g.uses[v], func(next vertex) bool { return waiting[next] > 0 })]
	}
}
