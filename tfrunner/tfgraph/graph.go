package tfgraph

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// ErrIncomplete marks an answer that may lack something, because the graph has a [Gap].
var ErrIncomplete = errors.New("the graph is incomplete")

// A Graph holds blocks and the dependencies between them. It has no cycle, never
// changes, and is safe for concurrent use. The zero Graph is empty.
type Graph struct {
	// Values stay in the graph as vertices, which keeps it as small as the configuration:
	// a local that gathers n blocks for m others takes n+m links, but stands for n×m edges.
	blocks []tfaddr.Address // sorted; block i is vertex i, and the later vertices are values
	names  []string         // of every vertex
	uses   links
	usedBy links
	gaps   map[vertex]string
	stages []int // of every vertex: the most blocks on any route below it

	orphans   map[vertex]bool
	instances func() map[tfaddr.Address][]Instance // nil if there are none
}

type vertex = int

// links holds the neighbors of each vertex, in ascending order.
type links [][]vertex

// A Node is a block.
type Node struct {
	Address tfaddr.Address `json:"address"`

	// Instances is empty for a block with count = 0. It is shared, so do not modify it.
	Instances []Instance `json:"instances"`

	// Orphan means that the block is in the state but no longer in the configuration. It has no edges.
	Orphan bool `json:"orphan,omitempty"`
}

// An Instance is one object of a block.
type Instance struct {
	Address tfaddr.Address `json:"address"`           // secrets in its keys are masked
	Action  string         `json:"action"`            // as the plan names it, such as "create"
	Deposed string         `json:"deposed,omitempty"` // the key of a deposed object; empty for the live one
}

// An Edge says that From depends on To with no block in between.
type Edge struct {
	From tfaddr.Address `json:"from"`
	To   tfaddr.Address `json:"to"`

	// Via is the shortest route between them, and empty if From names To itself.
	// It is shared, so do not modify it. Its steps look like these:
	//
	//	local.tags
	//	module.net.var.cidr
	//	module.net.output.id
	//	module.net           the call's count, for_each or depends_on
	//	module.net.*         the module as a whole
	//	provider.aws.west
	Via []string `json:"via"`
}

// String returns a line such as "aws_subnet.app -> aws_vpc.main (via local.vpc_id)".
func (e Edge) String() string {
	text := e.From.String() + " -> " + e.To.String()
	if len(e.Via) > 0 {
		text += " (via " + strings.Join(e.Via, ", ") + ")"
	}
	return text
}

// A Gap is a place where dependencies may be missing.
type Gap struct {
	At     string `json:"at"` // a block, a step of a route, or "the root module"
	Reason string `json:"reason"`
}

// String returns the place and the reason.
func (g Gap) String() string { return g.At + ": " + g.Reason }

// Nodes returns every block, sorted by address.
func (g *Graph) Nodes() []Node {
	nodes := make([]Node, len(g.blocks))
	for v, block := range g.blocks {
		nodes[v] = Node{Address: block, Orphan: g.orphans[v]}
		if g.instances != nil {
			nodes[v].Instances = g.instances()[block]
		}
	}
	return nodes
}

// Complete reports whether the graph has no gaps. The edges of an incomplete
// graph are all true, but there may be more.
func (g *Graph) Complete() bool { return len(g.gaps) == 0 }

// Gaps returns the places where the graph is incomplete.
func (g *Graph) Gaps() []Gap {
	var gaps []Gap
	for v, name := range g.names {
		if reason, ok := g.gaps[v]; ok {
			gaps = append(gaps, Gap{At: name, Reason: reason})
		}
	}
	return gaps
}

// Order returns the blocks in the stages in which Terraform can create them:
// each block is in the first stage that follows all of its known dependencies.
// Terraform destroys in the opposite order.
func (g *Graph) Order() [][]tfaddr.Address {
	var order [][]tfaddr.Address
	for v, block := range g.blocks {
		for len(order) <= g.stages[v] {
			order = append(order, nil)
		}
		order[g.stages[v]] = append(order[g.stages[v]], block)
	}
	return order
}

// Select returns the blocks of the configuration that pattern matches, sorted. It leaves out orphans.
func (g *Graph) Select(pattern string) ([]tfaddr.Address, error) {
	found, err := g.find(pattern)
	if err != nil {
		return nil, err
	}
	if found = slices.DeleteFunc(found, func(v vertex) bool { return g.orphans[v] }); len(found) == 0 {
		return nil, fmt.Errorf("%s: is no longer in the configuration", pattern)
	}
	return g.blocksIn(found), nil
}

// findAll returns the blocks that any of the patterns match, in ascending order.
func (g *Graph) findAll(patterns []string) ([]vertex, error) {
	var all []vertex
	for _, pattern := range patterns {
		found, err := g.find(pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (g *Graph) find(text string) ([]vertex, error) {
	if v, ok := slices.BinarySearch(g.names[:len(g.blocks)], text); ok {
		return []vertex{v}, nil
	}
	pattern, err := tfaddr.ParsePattern(text)
	if err != nil {
		return nil, err
	}
	pattern = pattern.Block()
	var found []vertex
	for v, block := range g.blocks {
		if pattern.Match(block) {
			found = append(found, v)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%s: matches no block%s", text, suggest.Hint(text, g.names[:len(g.blocks)]))
	}
	return found, nil
}

func (g *Graph) isBlock(v vertex) bool { return v < len(g.blocks) }

// gapIn returns an error for the first gap among the vertices, or nil if they have none.
func (g *Graph) gapIn(vertices []vertex) error {
	for _, v := range vertices {
		if reason, ok := g.gaps[v]; ok {
			return fmt.Errorf("%w at %s", ErrIncomplete, Gap{At: g.names[v], Reason: reason})
		}
	}
	return nil
}
