package tfgraph

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Builder collects the parts of a graph, in any order. A plan's Graph method fills one in for you.
//
// A name is the address of a block, or else stands for a value such as "local.tags",
// which passes dependencies on.
type Builder struct {
	parts []part
	links [][2]int       // from one of parts to another
	gaps  map[int]string // the reason, by the index in parts

	byName map[string]int // index in parts
	last   int            // the part that was named last, which the next call is likely to name too
}

// A part is a block or a value.
type part struct {
	Name     string
	Block    tfaddr.Address // zero for a value
	Declared bool
}

// NewBuilder returns a builder with room for about size names.
func NewBuilder(size int) *Builder {
	return &Builder{
		parts: make([]part, 0, size), byName: make(map[string]int, size),
		links: make([][2]int, 0, 2*size), gaps: map[int]string{},
	}
}

func (b *Builder) index(name string) int {
	if b.last < len(b.parts) && b.parts[b.last].Name == name {
		return b.last
	}
	i, ok := b.byName[name]
	if !ok {
		i = len(b.parts)
		b.byName[name], b.parts = i, append(b.parts, part{Name: name})
	}
	return i
}

// Declare adds a block of the configuration.
func (b *Builder) Declare(block tfaddr.Address) {
	b.Mention(block)
	b.parts[b.last].Declared = true
}

// Mention adds a block, which is an orphan unless it is declared too.
func (b *Builder) Mention(block tfaddr.Address) {
	// Blocks tend to come again in the same order, and then need no look-up.
	for i := b.last; i < min(b.last+2, len(b.parts)); i++ {
		if b.parts[i].Block == block {
			b.last = i
			return
		}
	}
	b.last = b.index(block.String())
	b.parts[b.last].Block = block
}

// Link records that one name uses another. A use of itself is ignored.
func (b *Builder) Link(from, to string) {
	if from != to {
		b.links = append(b.links, [2]int{b.index(from), b.index(to)})
	}
}

// Gap records that a name may use more than its links say.
func (b *Builder) Gap(at, reason string) { b.gaps[b.index(at)] = reason }

// Build returns the graph, or an error that shows a cycle.
// It reads instances, which may be nil, only when [Graph.Nodes] is first called.
func (b *Builder) Build(instances iter.Seq[Instance]) (*Graph, error) {
	g := &Graph{
		names: make([]string, len(b.parts)), blocks: make([]tfaddr.Address, 0, len(b.parts)),
		orphans: map[vertex]bool{}, gaps: map[vertex]string{},
	}
	vertexOf := make([]vertex, len(b.parts))
	for v, i := range b.sorted() {
		p := &b.parts[i]
		vertexOf[i], g.names[v] = v, p.Name
		if !p.Block.IsZero() {
			g.blocks = append(g.blocks, p.Block)
			if !p.Declared {
				g.orphans[v] = true
			}
		}
	}
	for i, reason := range b.gaps {
		g.gaps[vertexOf[i]] = reason
	}
	g.uses, g.usedBy = b.neighbors(vertexOf, 0), b.neighbors(vertexOf, 1)
	if err := g.assignStages(); err != nil {
		return nil, err
	}
	if instances != nil {
		g.instances = sync.OnceValue(func() map[tfaddr.Address][]Instance { return byBlock(instances) })
	}
	return g, nil
}

// sorted returns the indexes of the blocks and then of the values, each by name.
func (b *Builder) sorted() []int {
	blocks, values := make([]int, 0, len(b.parts)), []int{}
	for i := range b.parts {
		if b.parts[i].Block.IsZero() {
			values = append(values, i)
		} else {
			blocks = append(blocks, i)
		}
	}
	byName := func(i, j int) int { return strings.Compare(b.parts[i].Name, b.parts[j].Name) }
	slices.SortFunc(blocks, byName)
	slices.SortFunc(values, byName)
	return append(blocks, values...)
}

// neighbors groups the links by one of their ends, 0 or 1, in a single allocation.
func (b *Builder) neighbors(vertexOf []vertex, end int) links {
	counts := make([]int32, len(vertexOf))
	for _, link := range b.links {
		counts[vertexOf[link[end]]]++
	}
	all, room := make(links, len(counts)), make([]vertex, len(b.links))
	for v, n := range counts {
		all[v], room = room[:0:n], room[n:]
	}
	for _, link := range b.links {
		v := vertexOf[link[end]]
		all[v] = append(all[v], vertexOf[link[1-end]])
	}
	for v := range all {
		slices.Sort(all[v])
		all[v] = slices.Compact(all[v])
	}
	return all
}

func byBlock(instances iter.Seq[Instance]) map[tfaddr.Address][]Instance {
	grouped := map[tfaddr.Address][]Instance{}
	for instance := range instances {
		block := instance.Address.Block()
		grouped[block] = append(grouped[block], instance)
	}
	return grouped
}

// assignStages visits each vertex after all that it uses, which a cycle makes impossible.
// On the way it drops links to values that lead nowhere, which most do, so that no query walks them.
func (g *Graph) assignStages() error {
	g.stages = make([]int, len(g.names))
	waiting := make([]int, len(g.names))
	ready := make([]vertex, 0, len(g.names))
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
