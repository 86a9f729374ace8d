// Package locate finds the block that a diagnostic is about, where Terraform gives only a place.
package locate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// An Index holds top-level blocks by their file, relative to the root module.
type Index map[string][]placedBlock

type placedBlock struct {
	*source.Block
	module string // "module.a." for a child module, or ambiguous
}

// ambiguous stands for the address of a module that is called more than once.
const ambiguous = "?"

// InTree returns the index of a whole configuration.
func InTree(tree *source.Tree) Index {
	addresses := map[*source.Module]string{}
	for call := range tree.All() {
		if _, again := addresses[call.Module]; again {
			addresses[call.Module] = ambiguous
		} else {
			addresses[call.Module] = call.Prefix()
		}
	}
	index := Index{}
	for m, address := range addresses {
		dir, _ := filepath.Rel(tree.Dir, m.Dir)
		for _, f := range m.Files {
			index.add(filepath.Join(dir, f.Name), address, f.Blocks)
		}
	}
	return index
}

// InFiles returns the index of some blocks of a root module, which are given by file.
func InFiles(files map[string][]*source.Block) Index {
	index := Index{}
	for file, blocks := range files {
		index.add(file, "", blocks)
	}
	return index
}

func (index Index) add(file, module string, blocks []*source.Block) {
	for _, block := range blocks {
		index[file] = append(index[file], placedBlock{block, module})
	}
}

// at returns the last block that starts by the given position, or else the first on its line.
// Only in JSON can several share a line, or come in another order than that of the text.
func (index Index) at(file string, at engine.Position) (found placedBlock) {
	found.Block = &source.Block{}
	inOrder := func(a, b placedBlock) int { return a.DefRange.Start.Byte - b.DefRange.Start.Byte }
	for _, b := range slices.SortedFunc(slices.Values(index[filepath.Clean(file)]), inOrder) {
		start := b.DefRange.Start
		if start.Line > at.Line || found.DefRange.Start.Line == at.Line && start.Column > at.Column {
			break
		}
		found = b
	}
	return found
}

var declaration = regexp.MustCompile(`(?:validation rule|declared) at (.+?):(\d+),(\d*)`)

// Subject returns the address of the object that d is about, or the name of the variable. Either may be empty.
func (index Index) Subject(d engine.Diagnostic) (address, variable string) {
	block := index.at(d.Range.Filename, d.Range.Start)
	if match := declaration.FindStringSubmatch(strings.Join(strings.Fields(d.Detail), " ")); match != nil {
		var at engine.Position
		at.Line, _ = strconv.Atoi(match[2])
		at.Column, _ = strconv.Atoi(match[3])
		if declared := index.at(match[1], at); declared.Type == "variable" {
			block = declared
		}
	}
	switch {
	case block.Type == "variable":
		return d.Address, block.Labels[0]
	case d.Address != "" || block.module == ambiguous:
	case block.Type == "resource":
		return block.module + strings.Join(block.Labels, "."), ""
	case block.Type == "data", block.Type == "ephemeral", block.Type == "output", block.Type == "check":
		return block.module + block.Type + "." + strings.Join(block.Labels, "."), ""
	}
	return d.Address, ""
}
