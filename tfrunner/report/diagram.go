package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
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
	plan      string // its name, if there are several
	failed    bool   // planning did
	guessed   bool   // a mock guessed the action of an instance
	address   tfaddr.Address
	name      string // the plan's name and the address, as text
	module    int
	stage     int // in the order of creation
	instances []tfgraph.Instance
	style     style  // of the most severe action among the instances
	tally     string // "create", or "1 replace, 2 no-op"
}

type moduleID struct {
	plan    string
	address tfaddr.Module
}

type module struct {
	title            string // in full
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

// newDiagram draws the plans together. If there are several, each is a frame like that of a module.
func newDiagram(plans []*planView, format Format) (*diagram, error) {
	d := new(diagram)
	for _, p := range plans {
		if p.missing || p.IsState() && len(plans) > 1 {
			d.gaps = append(d.gaps, qualify(p.name, "there is no plan to draw"))
			continue
		}
		graph, err := p.Graph()
		if err != nil && p.name != "" {
			err = fmt.Errorf("%s: %w", p.name, err)
		}
		if err == nil {
			err = d.add(p, graph, format)
		}
		if err != nil {
			return nil, err
		}
	}
	d.group()
	return d, nil
}

func (d *diagram) add(p *planView, graph *tfgraph.Graph, format Format) error {
	blocks, guessed := map[tfaddr.Address]int{}, map[tfaddr.Address]bool{}
	for _, g := range p.guesses {
		guessed[g.change.Address.Block()] = true
	}
	invoked := map[tfaddr.Address][]string{}
	for _, c := range p.Invocations() {
		if trigger, action := c.Trigger.Block(), "action."+c.Address.Type+"."+c.Address.Name; !slices.Contains(invoked[trigger], action) {
			invoked[trigger] = append(invoked[trigger], action)
		}
	}
	for _, node := range graph.Nodes() {
		b := block{plan: p.name, address: node.Address, name: qualify(p.name, node.Address.String()), instances: node.Instances, failed: p.failed}
		b.style, b.tally = tally(b)
		if b.guessed = guessed[node.Address]; b.guessed {
			b.tally += " (a guess)"
		}
		if actions := invoked[node.Address]; actions != nil {
			b.tally += ", invokes " + strings.Join(actions, ", ")
		}
		blocks[node.Address], d.blocks = len(d.blocks), append(d.blocks, b)
	}
	for stage, addresses := range graph.Order() {
		for _, address := range addresses {
			d.blocks[blocks[address]].stage = stage
		}
	}
	for e := range graph.EdgesSeq() {
		if format == SVG && len(d.edges) == maxDrawnEdges {
			return errTooLarge
		}
		d.edges = append(d.edges, edge{layout.Edge{From: blocks[e.From], To: blocks[e.To]}, e.Via})
	}
	for _, gap := range graph.Gaps() {
		d.gaps = append(d.gaps, qualify(p.name, p.Mask(gap.String())))
	}
	return nil
}

// group puts each block in its module.
func (d *diagram) group() {
	d.modules = []module{{}}
	known := map[moduleID]int{{}: 0}
	for i, b := range d.blocks {
		m := d.moduleFor(moduleID{b.plan, b.address.Module}, known)
		d.blocks[i].module, d.modules[m].blocks = m, append(d.modules[m].blocks, i)
	}
	for _, m := range d.modules {
		slices.SortStableFunc(m.blocks, func(a, b int) int { return d.blocks[a].stage - d.blocks[b].stage })
	}
}

// moduleFor returns the index of a module, adding it and its ancestors if they are not known.
func (d *diagram) moduleFor(id moduleID, known map[moduleID]int) int {
	if i, ok := known[id]; ok {
		return i
	}
	m := module{title: id.plan, name: id.plan}
	if calls := id.address.Calls(); len(calls) > 0 {
		last := len(calls) - 1
		m.title, m.name = qualify(id.plan, string(id.address)), "module."+calls[last].Name
		m.parent = d.moduleFor(moduleID{id.plan, tfaddr.ModuleOf(calls[:last]...)}, known)
	}
	i := len(d.modules)
	d.modules = append(d.modules, m)
	d.modules[m.parent].children = append(d.modules[m.parent].children, i)
	known[id] = i
	return i
}

func tally(b block) (style, string) {
	switch {
	case b.disabled():
		return styleOf(tfplan.NoOp), "no instances"
	case b.address.Mode == tfaddr.Ephemeral:
		return styleOf(tfplan.NoOp), "ephemeral"
	case len(b.instances) == 0:
		return styleOf(notPlanned), string(notPlanned)
	}
	counts := make([]int, len(styles))
	worst := len(counts)
	for _, instance := range b.instances {
		i := rank(tfplan.Action(instance.Action))
		counts[i]++
		worst = min(worst, i)
	}
	var parts []string
	for i, s := range styles {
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
	return styles[worst], strings.Join(parts, ", ")
}

// disabled reports whether the block is turned off, as by count = 0. No plan lists ephemeral instances,
// and a failed plan lists none of the blocks that it did not reach.
func (b block) disabled() bool {
	return len(b.instances) == 0 && b.address.Mode != tfaddr.Ephemeral && !b.failed
}

// localName returns the block's address within its module.
func (b block) localName() string {
	local := b.address
	local.Module = ""
	return local.String()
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

// stylesInUse returns the styles of the blocks, the most severe first.
func (d *diagram) stylesInUse() []style {
	return filter(styles, func(s style) bool {
		return slices.ContainsFunc(d.blocks, func(b block) bool { return b.style.action == s.action })
	})
}
