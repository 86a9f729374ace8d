package outline

import (
	"iter"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/bridge"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
)

// A Builder collects the parts of a graph. It is the unexported builder of package tfgraph, which describes the methods.
type Builder interface {
	Declare(block tfaddr.Address)
	Mention(block tfaddr.Address)
	Link(from, to string)
	Gap(at, reason string)
	Build(instances iter.Seq[tfgraph.Instance]) (*tfgraph.Graph, error)
}

// NewBuilder returns a builder with room for about size names.
func NewBuilder(size int) Builder { return bridge.NewGraphBuilder.(func(int) any)(size).(Builder) }
