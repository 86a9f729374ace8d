package expect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// The graph checks work on sets of blocks, each a sorted list of addresses.

func aboutGraph(check func(*tfplan.Plan, *tfgraph.Graph) error) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		g, err := p.Graph()
		if err != nil {
			return err
		}
		return check(p, g)
	})
}

// betweenBlocks gives check the blocks with instances that each pattern matches.
func betweenBlocks(fromPattern, toPattern string, check func(g *tfgraph.Graph, from, to []string) error) tfplan.Check {
	return aboutGraph(func(p *tfplan.Plan, g *tfgraph.Graph) error {
		from, fromErr := liveBlocks(p, g, fromPattern)
		to, toErr := liveBlocks(p, g, toPattern)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		return check(g, from, to)
	})
}

// liveBlocks returns the blocks that have an instance that matches pattern and remains after
// apply. An ephemeral block needs none, since no plan lists them.
func liveBlocks(p *tfplan.Plan, g *tfgraph.Graph, pattern string) ([]string, error) {
	blocks, err := g.Select(pattern)
	if err != nil {
		return nil, err
	}
	instances, err := remaining(p, pattern)
	live := map[tfaddr.Address]bool{}
	for _, c := range instances {
		live[c.Address.Block()] = true
	}
	blocks = slices.DeleteFunc(blocks, func(block tfaddr.Address) bool { return !live[block] && block.Mode != tfaddr.Ephemeral })
	if len(blocks) > 0 {
		return names(blocks), nil
	}
	parsed, _ := tfaddr.ParsePattern(pattern) // Select has read it
	if _, anyKey := p.Select(parsed.Block().String()); anyKey != nil || err == nil {
		return nil, fmt.Errorf("%s: has no instances in this plan", pattern)
	}
	return nil, err
}

// declaredBlocks returns the blocks of the configuration that pattern matches.
func declaredBlocks(g *tfgraph.Graph, pattern string) ([]string, error) {
	blocks, err := g.Select(pattern)
	return names(blocks), err
}

func names(blocks []tfaddr.Address) []string {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = block.String()
	}
	return texts
}

func has(set []string, block string) bool {
	_, found := slices.BinarySearch(set, block)
	return found
}

func within(blocks, set []string) []string {
	return slices.DeleteFunc(slices.Clone(blocks), func(block string) bool { return !has(set, block) })
}

func without(blocks, set []string) []string {
	return slices.DeleteFunc(slices.Clone(blocks), func(block string) bool { return has(set, block) })
}
