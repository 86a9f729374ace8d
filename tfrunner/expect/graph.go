package expect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// DependsOn checks that every block that matches pattern depends, directly or not, on every
// block that matches dependency. Each side needs an instance that remains after apply, so
// a block with count = 0 fails if it is named, and is passed over by a wildcard.
//
// Terraform orders blocks, not instances: a key in a pattern asks only that the instance exists.
func DependsOn(pattern, dependency string) tfplan.Check {
	return betweenBlocks(pattern, dependency, func(g *tfgraph.Graph, from, to []string) error {
		var failures []error
		for _, pair := range unreached(g, from, to) {
			failures = append(failures, lacks(g, pair.from, pair.to, len(failures) < mostExplained))
		}
		return errors.Join(failures...)
	})
}

type pair struct{ from, to string }

// unreached returns the pairs with no known path. It walks the graph from the smaller side.
// A block that is on both sides need not depend on itself, unless there is no other pair.
func unreached(g *tfgraph.Graph, from, to []string) []pair {
	few, many, reach := from, to, g.AllDependencies
	backward := len(to) < len(from)
	if backward {
		few, many, reach = to, from, g.AllDependents
	}
	var pairs []pair
	for _, a := range few {
		found, _ := reach(a) // lacks reports any gap
		for _, b := range without(many, names(found)) {
			switch {
			case a == b && len(many) > 1:
			case backward:
				pairs = append(pairs, pair{b, a})
			default:
				pairs = append(pairs, pair{a, b})
			}
		}
	}
	return pairs
}

// DependsOnSome checks that every block that matches pattern depends, directly or not, on at
// least one that matches dependency. It selects blocks as [DependsOn] does.
func DependsOnSome(pattern, dependency string) tfplan.Check {
	return betweenBlocks(pattern, dependency, func(g *tfgraph.Graph, from, to []string) error {
		users, _ := g.AllDependents(to...) // lacks reports any gap
		var failures []error
		for _, block := range without(from, names(users)) {
			failures = append(failures, lacks(g, block, "any "+dependency, len(failures) < mostExplained))
		}
		return errors.Join(failures...)
	})
}

// mostExplained limits the offenders of one check whose failure is explained, which takes
// a search of the graph each. The others are still listed.
const mostExplained = 20

// lacks returns the failure for a dependency that the graph does not have.
func lacks(g *tfgraph.Graph, block, wanted string, explain bool) error {
	switch {
	case !explain && g.Complete():
		return fmt.Errorf("%s: does not depend on %s", block, wanted)
	case !explain:
		return fmt.Errorf("%s: is not known to depend on %s", block, wanted)
	}
	if _, err := g.AllDependencies(block); err != nil {
		return fmt.Errorf("%s: cannot tell that it depends on %s: %w", block, wanted, err)
	}
	const most = 5
	direct, _ := g.Dependencies(block)
	if len(direct) == 0 {
		return fmt.Errorf("%s: does not depend on %s, or on anything else", block, wanted)
	}
	list := strings.Join(names(direct[:min(len(direct), most)]), ", ")
	if len(direct) > most {
		list += fmt.Sprintf(" and %d more", len(direct)-most)
	}
	return fmt.Errorf("%s: does not depend on %s\n    it depends directly on %s", block, wanted, list)
}

// IndependentOf checks that no block that matches pattern depends, directly or not, on one that
// matches other. It says nothing of the opposite direction. It is about the configuration, so
// blocks with no instances count too, and it needs the sources.
func IndependentOf(pattern, other string) tfplan.Check {
	return aboutGraph(func(_ *tfplan.Plan, g *tfgraph.Graph) error {
		from, fromErr := declaredBlocks(g, pattern)
		to, toErr := declaredBlocks(g, other)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		return forbidPaths(g, from, to, pattern, "independent of "+other)
	})
}

// DependsOnlyOnTypes checks that every block that matches pattern depends, directly or not, on
// blocks of the given types alone, in any module. A type is written as in an address, and may hold
// a *: "aws_vpc", "aws_iam_*", "data.aws_ami". With none, it checks that there is no dependency.
// Like [IndependentOf], it counts blocks with no instances and needs the sources.
func DependsOnlyOnTypes(pattern string, types ...string) tfplan.Check {
	allowed := make([]tfaddr.Pattern, len(types))
	for i, typ := range types {
		var err error
		if allowed[i], err = tfaddr.ParsePattern("**." + typ + ".*"); err != nil {
			return failing(fmt.Errorf("%#q is not a type such as aws_vpc, aws_iam_* or data.aws_ami", typ))
		}
	}
	return aboutGraph(func(_ *tfplan.Plan, g *tfgraph.Graph) error {
		from, err := declaredBlocks(g, pattern)
		if err != nil {
			return err
		}
		others, _ := g.AllDependencies(from...) // forbidPaths reports any gap
		others = slices.DeleteFunc(others, func(block tfaddr.Address) bool {
			return slices.ContainsFunc(allowed, func(typ tfaddr.Pattern) bool { return typ.Match(block) })
		})
		return forbidPaths(g, from, names(others), pattern, "dependent only on ["+strings.Join(types, ", ")+"]")
	})
}

// forbidPaths fails for each of from that depends on one of to, and if a gap may hide such a path.
func forbidPaths(g *tfgraph.Graph, from, to []string, pattern, want string) error {
	var failures []error
	users, _ := g.AllDependents(to...)
	for _, block := range within(from, names(users)) {
		if len(failures) >= mostExplained {
			failures = append(failures, fmt.Errorf("%s: is not %s", block, want))
			continue
		}
		all, _ := g.AllDependencies(block)
		path, _ := g.Path(block, within(names(all), to)[0])
		path = path[:1+slices.IndexFunc(path, func(e tfgraph.Edge) bool { return has(to, e.To.String()) })]
		failures = append(failures, fmt.Errorf("%s: depends on %s, want it %s%s", block, path[len(path)-1].To, want, route(path)))
	}
	if _, err := g.AllDependencies(from...); err != nil && failures == nil {
		return fmt.Errorf("%s: cannot tell that it is %s: %w", pattern, want, err)
	}
	return errors.Join(failures...)
}

// route shows a path in indented lines.
func route(path []tfgraph.Edge) string {
	var text strings.Builder
	for _, edge := range path {
		text.WriteString("\n    " + edge.String())
	}
	return text.String()
}

// Graph checks the whole graph against want, which gives the direct dependencies of each block by
// its address. Every block of the configuration must be named, with instances or without; one
// that depends on nothing need not be a key. It needs the sources.
func Graph(want map[string][]string) tfplan.Check {
	return aboutGraph(func(_ *tfplan.Plan, g *tfgraph.Graph) error {
		if gaps := g.Gaps(); gaps != nil {
			return fmt.Errorf("cannot tell the exact graph: %w at %s", tfgraph.ErrIncomplete, gaps[0])
		}
		named, wanted := map[string]bool{}, map[pair]bool{}
		for from, dependencies := range want {
			named[from] = true
			for _, to := range dependencies {
				named[to], wanted[pair{from, to}] = true, true
			}
		}
		var problems, blocks []string
		for _, node := range g.Nodes() {
			if name := node.Address.String(); !node.Orphan {
				blocks = append(blocks, name)
				if !named[name] {
					problems = append(problems, name+": is in the graph, but not in the one wanted")
				}
				delete(named, name)
			}
		}
		for name := range named {
			problems = append(problems, name+": is no block"+suggest.Hint(name, blocks))
		}
		for edge := range g.EdgesSeq() {
			found := pair{edge.From.String(), edge.To.String()}
			if !wanted[found] {
				problems = append(problems, edge.String()+": this edge is not wanted")
			}
			delete(wanted, found)
		}
		for missing := range wanted {
			if !named[missing.from] && !named[missing.to] {
				problems = append(problems, missing.from+" -> "+missing.to+": this edge is missing")
			}
		}
		if problems == nil {
			return nil
		}
		slices.Sort(problems)
		return errors.New(strings.Join(problems, "\n"))
	})
}
