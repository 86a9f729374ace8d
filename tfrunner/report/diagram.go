package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report/internal/layout"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A diagram is a plan's graph as every format draws it. Its parts refer to one another by index.
type diagram struct {
	blocks  []block
	modules []module // the root first, and a parent before its children
	edges   []edge
	gaps    []string
	omitted int // blocks; see trimmed
}

type block struct {
	address   tfaddr.Address
	name      string // the address as text
	module    int
	stage     int // in the order of creation
	instances []tfgraph.Instance
	style     style  // of the gravest action among the instances
	tally     string // "create", or "1 replace, 2 no-op"
}

type module struct {
	address          tfaddr.Module
	name             string // within its parent: "module.subnets"
	parent           int
	blocks, children []int // blocks in the order of creation
}

type edge struct {
	layout.Edge
	via []string
}

// maxDrawnEdges bounds a picture. One depends_on between large modules stands for millions of edges.
const maxDrawnEdges = 200_000

var errTooLarge = errors.New("the graph has more than " + console.Number(maxDrawnEdges) + " edges, too many for a picture; write it as text, JSON or DOT")

func newDiagram(plan *tfplan.Plan, format Format) (*diagram, error) {
	graph, err := plan.Graph()
	if err != nil {
		return nil, err
	}
	d, blocks := new(diagram), map[tfaddr.Address]int{}
	for i, node := range graph.Nodes() {
		b := block{address: node.Address, name: node.Address.String(), instances: node.Instances}
		b.style, b.tally = tally(b)
		d.blocks, blocks[node.Address] = append(d.blocks, b), i
	}
	for stage, addresses := range graph.Order() {
		for _, address := range addresses {
			d.blocks[blocks[address]].stage = stage
		}
	}
	d.group()
	for e := range graph.EdgesSeq() {
		if format == SVG && len(d.edges) == maxDrawnEdges {
			return nil, errTooLarge
		}
		d.edges = append(d.edges, edge{layout.Edge{From: blocks[e.From], To: blocks[e.To]}, e.Via})
	}
	for _, gap := range graph.Gaps() {
		d.gaps = append(d.gaps, plan.Mask(gap.String()))
	}
	return d, nil
}

// group puts each block in its module.
func (d *diagram) group() {
	d.modules = []module{{}}
	known := map[tfaddr.Module]int{"": 0}
	for i, b := range d.blocks {
		m := d.moduleFor(b.address.Module, known)
		d.blocks[i].module, d.modules[m].blocks = m, append(d.modules[m].blocks, i)
	}
	for _, m := range d.modules {
		slices.SortStableFunc(m.blocks, func(a, b int) int { return d.blocks[a].stage - d.blocks[b].stage })
	}
}

// moduleFor returns the index of a module, adding it and its ancestors if they are not known.
func (d *diagram) moduleFor(address tfaddr.Module, known map[tfaddr.Module]int) int {
	if i, ok := known[address]; ok {
		return i
	}
	calls := address.Calls()
	last := len(calls) - 1
	parent := d.moduleFor(tfaddr.ModuleOf(calls[:last]...), known)
	i := len(d.modules)
	d.modules = append(d.modules, module{address: address, name: "module." + calls[last].Name, parent: parent})
	d.modules[parent].children = append(d.modules[parent].children, i)
	known[address] = i
	return i
}

func tally(b block) (style, string) {
	switch {
	case b.idle():
		return styleOf(tfplan.NoOp), "no instances"
	case b.address.Mode == tfaddr.Ephemeral:
		return styleOf(tfplan.NoOp), "ephemeral"
	}
	counts := make([]int, len(styles()))
	gravest := len(counts)
	for _, instance := range b.instances {
		i := rank(tfplan.Action(instance.Action))
		counts[i]++
		gravest = min(gravest, i)
	}
	var parts []string
	for i, s := range styles() {
		word := string(s.action)
		if s.action == tfplan.NoOp && b.address.Mode == tfaddr.Data {
			word = "known" // it was read while planning
		}
		if len(b.instances) > 1 {
			word = console.Number(counts[i]) + " " + word
		}
		if counts[i] > 0 {
			parts = append(parts, word)
		}
	}
	return styles()[gravest], strings.Join(parts, ", ")
}

// idle reports whether the block is turned off, as by count = 0. No plan lists ephemeral instances.
func (b block) idle() bool { return len(b.instances) == 0 && b.address.Mode != tfaddr.Ephemeral }

// localName returns the block's address within its module.
func (b block) localName() string {
	return strings.TrimPrefix(b.name[len(b.address.Module):], ".")
}

// route returns the steps that an edge passes through, or "" if it is direct.
func (e edge) route() string { return strings.Join(e.via, " → ") }

// caption returns the warning that a picture of an incomplete graph bears, or "".
func (d *diagram) caption() string {
	if len(d.gaps) == 0 {
		return ""
	}
	return "Incomplete: dependencies may be missing in " + console.Count(len(d.gaps), "place") + "."
}

// shortRoute is a route that fits on an arrow.
func (e edge) shortRoute() string {
	if len(e.via) > 1 {
		return e.via[0] + " …"
	}
	return e.route()
}

// stylesInUse returns the styles of the blocks, the gravest first.
func (d *diagram) stylesInUse() []style {
	return slices.DeleteFunc(styles(), func(s style) bool {
		return !slices.ContainsFunc(d.blocks, func(b block) bool { return b.style.action == s.action })
	})
}
