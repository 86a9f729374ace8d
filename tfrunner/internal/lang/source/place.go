package source

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

// A Place is a position in a file, as one call of its module has it.
type Place struct {
	Tree  *Tree
	Block *Block           // the top-level block, with its overrides
	Attrs []*hcl.Attribute // those that hold the position, in the order of the text
}

// At returns a place for each call of the module that has the file, which may be named relative to the root module.
// A position with no column stands for its whole line.
func (t *Tree) At(file string, pos hcl.Pos) (places []Place) {
	file = fspath.From(t.Dir, file)
	add := func(tree *Tree, blocks []*Block) {
		if block := blockAt(blocks, filepath.Base(file), pos); block != nil {
			attrs := slices.DeleteFunc(slices.Collect(block.AllAttrs()), func(a *hcl.Attribute) bool { return !Holds(a.Range, file, pos) })
			slices.SortFunc(attrs, func(a, b *hcl.Attribute) int { return a.Range.Start.Byte - b.Range.Start.Byte })
			places = append(places, Place{tree, block, attrs})
		}
	}
	if t.Suite != nil {
		if i := slices.IndexFunc(t.Suite.Files, func(f *TestFile) bool { return filepath.Join(t.Dir, f.Name) == file }); i >= 0 {
			add(t, t.Suite.Files[i].Blocks)
			return places
		}
	}
	for tree := range t.All() {
		if tree.Dir == filepath.Dir(file) {
			add(tree, tree.Blocks)
		}
	}
	return places
}

// Holds reports whether a range holds a position in a file of the same directory.
func Holds(r hcl.Range, file string, pos hcl.Pos) bool {
	return !precedes(pos, r.Start) && (precedes(pos, r.End) || pos.Column == 0 && pos.Line == r.End.Line) && filepath.Base(r.Filename) == filepath.Base(file)
}

func precedes(a, b hcl.Pos) bool {
	return a.Line < b.Line || a.Line == b.Line && a.Column != 0 && a.Column < b.Column
}

// blockAt returns the last block that starts by a position, or else the first on its line.
// Only in JSON can several share a line, or come in another order than that of the text.
func blockAt(blocks []*Block, file string, pos hcl.Pos) (found *Block) {
	type start struct {
		hcl.Pos
		block *Block
	}
	var starts []start
	for _, b := range blocks {
		for _, layer := range b.Written() {
			if at := layer.DefRange; at.Start.Line <= pos.Line && filepath.Base(at.Filename) == file {
				starts = append(starts, start{at.Start, b})
			}
		}
	}
	slices.SortFunc(starts, func(a, b start) int { return a.Byte - b.Byte })
	for i, s := range starts {
		if i == 0 || !precedes(pos, s.Pos) || starts[i-1].Line < pos.Line && !holdsAny(found, file, pos) {
			found = s.block
		}
	}
	return found
}

func holdsAny(b *Block, file string, pos hcl.Pos) bool {
	return slices.ContainsFunc(slices.Collect(b.AllAttrs()), func(a *hcl.Attribute) bool { return Holds(a.Range, file, pos) })
}
