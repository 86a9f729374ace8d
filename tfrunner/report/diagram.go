package report

import (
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
}

type block struct {
	address   tfaddr.Address
	name      string // the address as text
	module    int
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

func newDiagram(plan *tfplan.Plan) (*diagram, error) {
	graph, err := plan.Graph()
	if err != nil {
		return nil, err
	}
	d := &diagram{modules: []module{{}}}
	blocks, modules := map[tfaddr.Address]int{}, map[tfaddr.Module]int{"": 0}
	for i, node := range graph.Nodes() {
		b := block{address: node.Address, name: node.Address.String(), instances: node.Instances}
		b.module = d.moduleFor(node.Address.Module, modules)
		b.style, b.tally = tally(b)
		d.blocks, blocks[node.Address] = append(d.blocks, b), i
	}
	for _, stage := range graph.Order() {
		for _, address := range stage {
			m := &d.modules[modules[address.Module]]
			m.blocks = append(m.blocks, blocks[address])
		}
	}
	for _, e := range graph.Edges() {
		d.edges = append(d.edges, edge{layout.Edge{From: blocks[e.From], To: blocks[e.To]}, e.Via})
	}
	for _, gap := range graph.Gaps() {
		d.gaps = append(d.gaps, plan.Mask(gap.String()))
	}
	return d, nil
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
	case b.address.Mode == tfaddr.Ephemeral:
		return styleOf(tfplan.NoOp), "ephemeral"
	case len(b.instances) == 0:
		return styleOf(tfplan.NoOp), "no instances"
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
