package tfgraph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Builder collects the parts of a graph, in any order. The zero Builder is ready to use.
//
// A name is the address of a block, or else stands for a value such as "local.tags",
// which passes dependencies on and appears in [Edge.Via].
type Builder struct {
	parts map[string]*part
	last  *part // the block that was named last: the next call is likely to be about it too
}

type part struct {
	name   string
	node   Node // zero for a value
	uses   []*part
	gap    string
	vertex vertex
}

func (b *Builder) part(name string) *part {
	if b.last != nil && b.last.name == name {
		return b.last
	}
	p := b.parts[name]
	if p == nil {
		if b.parts == nil {
			b.parts = map[string]*part{}
		}
		p = &part{name: name}
		b.parts[name] = p
	}
	return p
}

func (b *Builder) node(block tfaddr.Address) *Node {
	if b.last == nil || b.last.node.Address != block {
		b.last = b.part(block.String())
	}
	return &b.last.node
}

// Declare adds a block of the configuration.
func (b *Builder) Declare(block tfaddr.Address) {
	node := b.node(block)
	node.Address, node.Orphan = block, false
}

// Add adds an instance to its block, which is an orphan unless it is declared.
func (b *Builder) Add(instance Instance) {
	block := instance.Address.Block()
	node := b.node(block)
	if node.Address.IsZero() {
		node.Address, node.Orphan = block, true
	}
	node.Instances = append(node.Instances, instance)
}

// Link records that one name uses another. A use of itself is ignored.
func (b *Builder) Link(from, to string) {
	if from != to {
		user := b.part(from)
		user.uses = append(user.uses, b.part(to))
	}
}

// Gap records that a name may use more than its links say.
func (b *Builder) Gap(at, reason string) { b.part(at).gap = reason }

// Build returns the graph, or an error that shows a cycle. It empties the builder.
func (b *Builder) Build() (*Graph, error) {
	g := &Graph{gaps: map[vertex]string{}}
	parts := b.sorted()
	g.names, g.uses, g.usedBy = make([]string, len(parts)), make(links, len(parts)), make(links, len(parts))
	g.nodes = make([]*Node, 0, len(parts))
	for v, p := range parts {
		g.names[v] = p.name
		if !p.node.Address.IsZero() {
			g.nodes = append(g.nodes, &p.node)
		}
		if p.gap != "" {
			g.gaps[v] = p.gap
		}
		uses := make([]vertex, len(p.uses))
		for i, used := range p.uses {
			uses[i] = used.vertex
		}
		p.uses = nil // the graph keeps the part for its node
		slices.Sort(uses)
		g.uses[v] = slices.Compact(uses)
		for _, used := range g.uses[v] {
			g.usedBy[used] = append(g.usedBy[used], v)
		}
	}
	*b = Builder{}
	if err := g.assignStages(); err != nil {
		return nil, err
	}
	return g, nil
}

// sorted numbers the parts: the blocks, then the values, each by name.
func (b *Builder) sorted() []*part {
	blocks, values := make([]*part, 0, len(b.parts)), []*part{}
	for _, p := range b.parts {
		if p.node.Address.IsZero() {
			values = append(values, p)
		} else {
			blocks = append(blocks, p)
		}
	}
	byName := func(a, b *part) int { return strings.Compare(a.name, b.name) }
	slices.SortFunc(blocks, byName)
	slices.SortFunc(values, byName)
	parts := slices.Concat(blocks, values)
	for v, p := range parts {
		p.vertex = v
	}
	return parts
}

// assignStages visits each vertex after all that it uses, which a cycle makes impossible.
// On the way it drops links to values that lead nowhere, which most do, so that no query walks them.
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
		g.uses[ready[i]] = slices.DeleteFunc(g.uses[ready[i]], g.leadsNowhere)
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

func (g *Graph) leadsNowhere(v vertex) bool {
	return !g.isBlock(v) && len(g.uses[v]) == 0 && g.gaps[v] == ""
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
