package tfplan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/graph"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
)

// lazyBlocks is what a plan knows of the configuration's blocks, worked out on first use.
type lazyBlocks struct {
	once    sync.Once
	graph   *tfgraph.Graph
	sources *source.Tree // nil if none were given
	err     error
}

// Graph returns the dependency graph of the planned configuration, with the instances
// and actions of each block. It is built on first use.
//
// The graph is complete for a runner's plans, and for one parsed with [Sources]. It is an
// error if those are not the sources that were planned. From the JSON alone every edge
// is true, but the graph has gaps. A state has no graph.
func (p *Plan) Graph() (*tfgraph.Graph, error) {
	if p == nil || p.content == nil {
		return nil, errors.New("there is no plan")
	}
	b := &p.blocks
	b.once.Do(func() { b.graph, b.err = p.buildGraph() })
	return b.graph, b.err
}

func (p *Plan) buildGraph() (*tfgraph.Graph, error) {
	if p.state {
		return nil, errors.New("a state holds no configuration, so this needs a plan")
	}
	tofu := (p.options.Tree != nil || p.options.Dir != "") && p.madeByTofu() // it matters only to sources
	sources, err := p.loadSources(tofu)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan's sources: %w", err)
	}
	p.blocks.sources = sources
	planned, err := p.outline(sources != nil)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan's configuration: %w", err)
	}

	b := tfgraph.NewBuilder(planned.Size())
	if err := graph.Link(b, planned, sources, tofu); err != nil {
		return nil, err
	}
	for _, c := range p.resources {
		b.Mention(c.Address.Block())
	}
	return b.Build(p.instances)
}

// instances yields the plan's objects, with secrets in their keys masked.
func (p *Plan) instances(yield func(tfgraph.Instance) bool) {
	for _, c := range p.resources {
		a := c.Address
		a.Module, a.Key = p.doc.secrets.maskModule(a.Module), p.doc.secrets.maskKey(a.Key)
		if !yield(tfgraph.Instance{Address: a, Action: c.actionWord(), Deposed: c.Deposed}) {
			return
		}
	}
}

// outline reads the plan's configuration. If that was cut out, the blocks are all that is known.
func (p *Plan) outline(constants bool) (*graph.Module, error) {
	if configuration := p.configuration(); configuration != nil {
		return readOutline(configuration, constants)
	}
	if p.options.Tree != nil { // which is the one that was planned
		return graph.Declared(p.options.Tree), nil
	}
	m := new(graph.Module)
	for _, c := range p.resources {
		m.Objects = append(m.Objects, graph.Object{Kind: graph.Resource, Name: c.Address.Block().String()})
	}
	return m, nil
}

func (p *Plan) loadSources(tofu bool) (*source.Tree, error) {
	if p.options.Tree != nil || p.options.Dir == "" {
		return p.options.Tree, nil
	}
	tree, err := source.LoadTree(p.options.Dir, source.Options{Tofu: tofu, DataDir: cmp.Or(p.options.DataDir, os.Getenv("TF_DATA_DIR"))})
	if err == nil && len(tree.Files) == 0 {
		return nil, fmt.Errorf("%s holds no Terraform files", p.options.Dir)
	}
	return tree, err
}

// madeByTofu reports whether the plan was made by OpenTofu 1.8 or later. No plan
// names its maker, but from that version on Terraform's say whether they are complete.
func (p *Plan) madeByTofu() bool {
	v, err := version.NewVersion(p.TerraformVersion)
	if err != nil || v.Core().LessThan(version.Must(version.NewVersion("1.8"))) {
		return false
	}
	whole := span{int32(bytes.IndexByte(p.doc.text, '{')), int32(bytes.LastIndexByte(p.doc.text, '}') + 1)}
	return p.doc.member(whole, "complete") == span{}
}
