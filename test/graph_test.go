package test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Each fixture is an archive of a configuration. Its file "edges" lists the direct dependencies
// with their routes, and "needs", if there is one, the first Terraform and OpenTofu to accept it.
func TestGraphOfFixtures(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/graph/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, path := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			files := map[string]string{}
			for _, f := range archive.Files {
				files[f.Name] = strings.ReplaceAll(string(f.Data), "\r", "")
			}
			if terraform, tofu, ok := strings.Cut(strings.TrimSpace(files["needs"]), " "); ok {
				testenv.NeedVersion(t, strings.Trim(terraform, "-"), strings.Trim(tofu, "-"))
			}
			var edges strings.Builder
			for _, edge := range graphAgrees(t, testenv.Files(t, files)).Edges() {
				fmt.Fprintln(&edges, edge)
			}
			assert.Equal(t, files["edges"], edges.String())
		})
	}
}

func TestGraphOfGeneratedModules(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if seed >= 2 {
				testenv.Long(t)
			}
			t.Parallel()
			g := graphAgrees(t, testenv.Files(t, graphGenerate(seed, testenv.Engine(t))))
			assert.Greater(t, len(g.Edges()), 20)
		})
	}
}

// TestGraphOfOtherModules tries the root modules that TFRUNNER_TEST_GRAPH_DIRS lists, in place.
func TestGraphOfOtherModules(t *testing.T) {
	t.Parallel()
	dirs := filepath.SplitList(graphDirs)
	if len(dirs) == 0 {
		t.Skip("TFRUNNER_TEST_GRAPH_DIRS is not set")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			g := graphAgrees(t, dir)
			t.Logf("%d blocks, %d edges", len(g.Nodes()), len(g.Edges()))
		})
	}
}

var graphDirs = os.Getenv("TFRUNNER_TEST_GRAPH_DIRS")

// graphAgrees plans dir and returns its graph, having checked that each block reaches just
// what it does in `terraform graph`, and that the plan's JSON alone gives no false edge.
func graphAgrees(t *testing.T, dir string) *tfgraph.Graph {
	t.Helper()
	run := func(args ...string) []byte {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), testenv.Engine(t).Path, args...)
		cmd.Dir, cmd.Stderr = dir, &stderr
		out, err := cmd.Output()
		require.NoError(t, err, "%s: %s", args[0], &stderr)
		return out
	}
	run("init", "-no-color")
	run("plan", "-no-color", "-input=false", "-out=tfplan")
	data := run("show", "-json", "tfplan")
	want := graphReach(run("graph"))

	whole := graphOf(t, data, tfplan.Sources(dir))
	require.Empty(t, whole.Gaps())
	var blocks []string
	for _, node := range whole.Nodes() {
		block := node.Address.String()
		blocks = append(blocks, block)
		all, err := whole.AllDependencies(block)
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint(want[block]), fmt.Sprint(all), "what %s reaches", block)
	}
	assert.Equal(t, slices.Sorted(maps.Keys(want)), blocks)

	isEdge := map[[2]tfaddr.Address]bool{}
	for _, edge := range whole.Edges() {
		isEdge[[2]tfaddr.Address{edge.From, edge.To}] = true
	}
	partial := graphOf(t, data)
	assert.False(t, partial.Complete())
	for _, edge := range partial.Edges() {
		assert.True(t, isEdge[[2]tfaddr.Address{edge.From, edge.To}], "false edge from JSON alone: %s", edge)
	}
	return whole
}

func graphOf(t *testing.T, data []byte, options ...tfplan.Option) *tfgraph.Graph {
	t.Helper()
	plan, err := tfplan.Parse(data, options...)
	require.NoError(t, err)
	g, err := plan.Graph()
	require.NoError(t, err)
	return g
}

var graphStatement = regexp.MustCompile(`(?m)^\s*("(?:[^"\\]|\\.)*")(?: -> ("(?:[^"\\]|\\.)*"))?`)

// graphReach returns the blocks that each block reaches in the output of `terraform graph`.
// Terraform 1.5 and OpenTofu print every step of planning; later Terraform prints only blocks.
func graphReach(dot []byte) map[string][]string {
	next := map[string][]string{}
	for _, match := range graphStatement.FindAllStringSubmatch(string(dot), -1) {
		from, _ := strconv.Unquote(match[1])
		to, _ := strconv.Unquote(match[2]) // empty where a node is declared
		next[from] = append(next[from], to)
	}
	reach := map[string][]string{}
	for start := range next {
		block, ok := graphBlock(start)
		if !ok {
			continue
		}
		var found []string
		seen := map[string]bool{}
		for todo := slices.Clone(next[start]); len(todo) > 0; todo = todo[1:] {
			if node := todo[0]; !seen[node] {
				seen[node] = true
				todo = append(todo, next[node]...)
				if other, ok := graphBlock(node); ok {
					found = append(found, other)
				}
			}
		}
		slices.Sort(found)
		reach[block] = found
	}
	return reach
}

func graphBlock(node string) (string, bool) {
	name := strings.TrimSuffix(strings.TrimPrefix(node, "[root] "), " (expand)")
	a, err := tfaddr.Parse(name)
	return name, err == nil && !slices.Contains([]string{"var", "local", "output", "check"}, a.Type)
}
