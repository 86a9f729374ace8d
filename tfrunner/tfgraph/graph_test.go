package tfgraph_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
)

// chains returns a builder of chains such as "x.a local.v x.b", in which each name uses the next.
func chains(t *testing.T, all ...string) *tfgraph.Builder {
	b := tfgraph.NewBuilder(0)
	for _, chain := range all {
		names := strings.Fields(chain)
		for i, name := range names {
			if !strings.HasPrefix(name, "local.") {
				b.Declare(address(t, name))
			}
			if i > 0 {
				b.Link(names[i-1], name)
			}
		}
	}
	return b
}

func address(t *testing.T, text string) tfaddr.Address {
	a, err := tfaddr.Parse(text)
	require.NoError(t, err)
	return a
}

func build(t *testing.T, b *tfgraph.Builder) *tfgraph.Graph {
	g, err := b.Build(nil)
	require.NoError(t, err)
	return g
}

func answer[T any](found []T, err error) string {
	if err != nil {
		return fmt.Sprint(found, " ", err)
	}
	return fmt.Sprint(found)
}

func TestQueries(t *testing.T) {
	g := build(t, chains(t, "x.a local.far local.near x.b x.c", "x.a local.near", "x.a x.c", "module.m.y.d x.b x.b", "y.alone local.constant"))

	assert.Equal(t, "[module.m.y.d -> x.b x.a -> x.b (via local.near) x.a -> x.c x.b -> x.c]", fmt.Sprint(g.Edges()))
	assert.Equal(t, "[[x.c y.alone] [x.b] [module.m.y.d x.a]]", fmt.Sprint(g.Order()))
	assert.Equal(t, "[x.b]", answer(g.Dependencies(`module.m["eu"].y.d[0]`)))
	assert.Equal(t, "[x.b x.c]", answer(g.AllDependencies("module.m", "y.alone")))
	assert.Equal(t, "[x.a x.b]", answer(g.Dependents("x.c")))
	assert.Equal(t, "[module.m.y.d x.a x.b]", answer(g.AllDependents("x.c")))
	assert.Equal(t, "[module.m.y.d -> x.b x.b -> x.c]", answer(g.Path("**.y.*", "x.c")))
	assert.Equal(t, "[]", answer(g.Path("x.c", "x.a")))
	assert.Equal(t, "[]", answer(g.Path("x.a", "x.a")))
	assert.True(t, g.Complete())
	for edge := range g.EdgesSeq() {
		assert.Equal(t, g.Edges()[0], edge)
		break
	}

	assert.Equal(t, `[] y.alnoe: matches no block; did you mean "y.alone"?`, answer(g.Dependencies("y.alnoe")))
	assert.Equal(t, `[] local.near: matches no block`, answer(g.Path("x.a", "local.near")))
	assert.Contains(t, answer(g.Dependents("x")), "want a dot")
}

func TestAGapSpoilsOnlyTheAnswersThatItMayChange(t *testing.T) {
	b := chains(t, "x.a x.b local.hidden", "x.b x.c", "x.d x.c")
	b.Gap("local.hidden", "not shown")
	g := build(t, b)
	const gap = " the graph is incomplete at local.hidden: not shown"

	assert.False(t, g.Complete())
	assert.Equal(t, "[local.hidden: not shown]", fmt.Sprint(g.Gaps()))
	assert.Equal(t, "[x.b]", answer(g.Dependencies("x.a")))
	assert.Equal(t, "[x.b x.c]"+gap, answer(g.AllDependencies("x.a")))
	assert.Equal(t, "[x.c]", answer(g.AllDependencies("x.d")))
	assert.Equal(t, "[]"+gap, answer(g.Dependents("x.d")))
	assert.Equal(t, "[x.a -> x.b]", answer(g.Path("x.a", "x.b")))
	assert.Equal(t, "[]", answer(g.Path("x.d", "x.a")))
	_, err := g.Path("x.a", "x.d")
	assert.ErrorIs(t, err, tfgraph.ErrIncomplete)
}

func TestACycleIsShown(t *testing.T) {
	_, err := chains(t, "x.a x.b local.v x.c x.b", "x.c local.constant").Build(nil)
	assert.EqualError(t, err, "dependency cycle: x.b -> local.v -> x.c -> x.b")
}

func TestInstancesJoinTheirBlock(t *testing.T) {
	b := chains(t, "x.empty")
	var instances []tfgraph.Instance
	for _, instance := range []string{"module.m[0].x.a[0]", "x.gone", "module.m[1].x.a[0]"} {
		b.Mention(address(t, instance).Block())
		instances = append(instances, tfgraph.Instance{Address: address(t, instance), Action: "delete"})
	}
	b.Declare(address(t, "module.m.x.a"))
	g, err := b.Build(slices.Values(instances))
	require.NoError(t, err)
	assert.Equal(t, "[x.empty]", answer(g.Select("x.*")))
	assert.Equal(t, "[] x.gone: is no longer in the configuration", answer(g.Select("x.gone")))
	text, err := json.Marshal(g.Nodes())
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"address": "module.m.x.a", "instances": [
			{"address": "module.m[0].x.a[0]", "action": "delete"}, {"address": "module.m[1].x.a[0]", "action": "delete"}]},
		{"address": "x.empty", "instances": null},
		{"address": "x.gone", "instances": [{"address": "x.gone", "action": "delete"}], "orphan": true}]`, string(text))
}

func TestTheZeroGraphIsEmpty(t *testing.T) {
	var g tfgraph.Graph
	assert.Empty(t, g.Nodes())
	assert.Empty(t, g.Edges())
	assert.Empty(t, g.Order())
	assert.Equal(t, "[] *: matches no block", answer(g.AllDependents("*")))
}

// The queries of a random graph must agree with each other, and every route must follow links.
func TestQueriesAgree(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		names, links := []string{"x.n"}, []string{"x.n"}
		for i := range 25 {
			name := fmt.Sprint([]string{"x.n", "local.n"}[random.IntN(2)], i)
			for range 1 + random.IntN(2) {
				links = append(links, name+" "+names[random.IntN(len(names))])
			}
			names = append(names, name)
		}
		g := build(t, chains(t, links...))

		direct := map[tfaddr.Address][]tfaddr.Address{}
		for _, edge := range g.Edges() {
			direct[edge.From] = append(direct[edge.From], edge.To)
			route := slices.Concat([]string{edge.From.String()}, edge.Via, []string{edge.To.String()})
			for i := 1; i < len(route); i++ {
				require.Contains(t, links, route[i-1]+" "+route[i])
			}
		}
		reach := map[[2]tfaddr.Address]bool{}
		for _, block := range slices.Concat(g.Order()...) { // dependencies come first
			require.Equal(t, fmt.Sprint(direct[block]), answer(g.Dependencies(block.String())))
			all, _ := g.AllDependencies(block.String())
			for _, node := range g.Nodes() {
				other := node.Address
				want := slices.ContainsFunc(direct[block], func(next tfaddr.Address) bool {
					return next == other || reach[[2]tfaddr.Address{next, other}]
				})
				reach[[2]tfaddr.Address{block, other}] = want
				users, _ := g.AllDependents(other.String())
				path, _ := g.Path(block.String(), other.String())
				require.Equal(t, []bool{want, want, want}, []bool{slices.Contains(all, other), slices.Contains(users, block), path != nil})
			}
		}
	}
}
