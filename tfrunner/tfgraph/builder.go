package tfgraph

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/graph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Build is for package tfplan, whose plans are the way to get a graph. It returns an error that shows a cycle, if
// there is one. It reads instances, which may be nil, only when [Graph.Nodes] is first called.
func Build(b *graph.Builder, instances iter.Seq[Instance]) (*Graph, error) {
	g := &Graph{
		names: make([]string, len(b.Parts)), blocks: make([]tfaddr.Address, 0, len(b.Parts)),
		orphans: map[vertex]bool{}, gaps: map[vertex]string{},
	}
	vertexOf := make([]vertex, len(b.Parts))
	for v, i := range sorted(b) {
		p := &b.Parts[i]
		vertexOf[i], g.names[v] = v, p.Name
		if !p.Block.IsZero() {
			g.blocks = append(g.blocks, p.Block)
			if !p.Declared {
				g.orphans[v] = true
			}
		}
	}
	for i, reason := range b.Gaps {
		g.gaps[vertexOf[i]] = reason
	}
	g.uses, g.usedBy = neighbors(b, vertexOf, 0), neighbors(b, vertexOf, 1)
	if err := g.assignStages(); err != nil {
		return nil, err
	}
	if instances != nil {
		g.instances = sync.OnceValue(func() map[tfaddr.Address][]Instance { return byBlock(instances) })
	}
	return g, nil
}

// sorted returns the indexes of the blocks and then of the values, each by name.
func sorted(b *graph.Builder) []int {
	blocks, values := make([]int, 0, len(b.Parts)), []int{}
	for i := range b.Parts {
		if b.Parts[i].Block.IsZero() {
			values = append(values, i)
		} else {
			blocks = append(blocks, i)
		}
	}
	byName := func(i, j int) int { return strings.Compare(b.Parts[i].Name, b.Parts[j].Name) }
	slices.SortFunc(blocks, byName)
	slices.SortFunc(values, byName)
	return append(blocks, values...)
}

// neighbors groups the links by one of their ends, 0 or 1, in a single allocation.
func neighbors(b *graph.Builder, vertexOf []vertex, end int) links {
	counts := make([]int32, len(vertexOf))
	for _, link := range b.Links {
		counts[vertexOf[link[end]]]++
	}
	all, room := make(links, len(counts)), make([]vertex, len(b.Links))
	for v, n := range counts {
		all[v], room = room[:0:n], room[n:]
	}
	for _, link := range b.Links {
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
