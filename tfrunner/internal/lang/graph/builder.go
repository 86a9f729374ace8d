package graph

import (
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A Builder collects the parts of a graph, in any order.
//
// A name is the address of a block, or else stands for a value such as "local.tags",
// which passes dependencies on.
type Builder struct {
	Parts []Part
	Links [][2]int       // from one of Parts to another
	Gaps  map[int]string // the reason, by the index in Parts

	byName map[string]int // index in Parts
	last   int            // the part that was named last, which the next call is likely to name too
}

// A Part is a block or a value.
type Part struct {
	Name     string
	Block    tfaddr.Address // zero for a value
	Declared bool
}

// NewBuilder returns a builder with room for about size names.
func NewBuilder(size int) *Builder {
	return &Builder{
		Parts: make([]Part, 0, size), byName: make(map[string]int, size),
		Links: make([][2]int, 0, 2*size), Gaps: map[int]string{},
	}
}

func (b *Builder) index(name string) int {
	if b.last < len(b.Parts) && b.Parts[b.last].Name == name {
		return b.last
	}
	i, ok := b.byName[name]
	if !ok {
		i = len(b.Parts)
		b.byName[name], b.Parts = i, append(b.Parts, Part{Name: name})
	}
	return i
}

// Declare adds a block of the configuration.
func (b *Builder) Declare(block tfaddr.Address) {
	b.Mention(block)
	b.Parts[b.last].Declared = true
}

// Mention adds a block, which is an orphan unless it is declared too.
func (b *Builder) Mention(block tfaddr.Address) {
	// Blocks tend to come again in the same order, and then need no look-up.
	for i := b.last; i < min(b.last+2, len(b.Parts)); i++ {
		if b.Parts[i].Block == block {
			b.last = i
			return
		}
	}
	b.last = b.index(block.String())
	b.Parts[b.last].Block = block
}

// Link records that one name uses another. A use of itself is ignored.
func (b *Builder) Link(from, to string) {
	if from != to {
		b.Links = append(b.Links, [2]int{b.index(from), b.index(to)})
	}
}

// Gap records that a name may use more than its links say.
func (b *Builder) Gap(at, reason string) { b.Gaps[b.index(at)] = reason }
