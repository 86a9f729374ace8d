package tfplan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A shape is a large configuration, with the plan that Terraform would make of it.
// In each, terraform_data.last depends on terraform_data.first.
type shape struct {
	files   map[string]string
	changes []string
}

// A shapeModule collects one module's HCL, and its part of the plan's configuration.
type shapeModule struct {
	hcl              strings.Builder
	resources, calls []string
	members          string
}

func references(refs ...string) string {
	if refs == nil {
		return "{}"
	}
	return `{"references":["` + strings.Join(refs, `","`) + `"]}`
}

func (s *shape) resource(m *shapeModule, prefix, name string, refs ...string) {
	fmt.Fprintf(&m.hcl, "resource \"terraform_data\" %q {\n  input = [%s]\n}\n", name, strings.Join(refs, ", "))
	m.resources = append(m.resources, fmt.Sprintf(
		`{"address":"terraform_data.%s","provider_config_key":"terraform","expressions":{"input":%s}}`, name, references(refs...)))
	s.changes = append(s.changes, fmt.Sprintf(`{"address":"%sterraform_data.%s","change":{"actions":["create"]}}`, prefix, name))
}

func (m *shapeModule) json() string {
	return fmt.Sprintf(`{%s"resources":[%s],"module_calls":{%s}}`, m.members, strings.Join(m.resources, ","), strings.Join(m.calls, ","))
}

// chain adds n blocks that each use the one before, and returns the last.
func (s *shape) chain(m *shapeModule, prefix, ref string, n int) string {
	for i := range n {
		s.resource(m, prefix, fmt.Sprint("r", i), ref)
		ref = fmt.Sprint("terraform_data.r", i)
	}
	return ref
}

// call adds a module of 25 blocks, with depth more modules nested in it, and returns its output.
func (s *shape) call(parent *shapeModule, prefix, name, ref string, depth int) string {
	prefix += "module." + name + "."
	child := new(shapeModule)
	result := s.chain(child, prefix, "var.in", 25)
	if depth > 0 {
		result = s.call(child, prefix, fmt.Sprint("m", depth), result, depth-1)
	}
	fmt.Fprintf(&child.hcl, "variable \"in\" {}\noutput \"out\" { value = %s }\n", result)
	child.members = `"variables":{"in":{}},"outputs":{"out":{"expression":` + references(result) + `}},`
	s.files[name+"/main.tf"] = child.hcl.String()
	fmt.Fprintf(&parent.hcl, "module %q {\n  source = \"../%s\"\n  in = %s\n}\n", name, name, ref)
	parent.calls = append(parent.calls, fmt.Sprintf(`%q:{"expressions":{"in":%s},"module":%s}`, name, references(ref), child.json()))
	return "module." + name + ".out"
}

var shapes = []struct {
	name  string
	sizes []int
	build func(s *shape, root *shapeModule, ref string, n int) string
}{
	{"resources", []int{5_000, 50_000}, func(s *shape, root *shapeModule, ref string, n int) string {
		return s.chain(root, "", ref, n)
	}},
	{"modules", []int{20, 200, 2_000}, func(s *shape, root *shapeModule, ref string, n int) string {
		for i := range n {
			ref = s.call(root, "", fmt.Sprint("m", i), ref, 0)
		}
		return ref
	}},
	{"nested-modules", []int{20, 200}, func(s *shape, root *shapeModule, ref string, n int) string {
		return s.call(root, "", "top", ref, n-1)
	}},
	{"nested-locals", []int{100, 1_000, 10_000}, func(_ *shape, root *shapeModule, ref string, n int) string {
		for i := range n {
			fmt.Fprintf(&root.hcl, "locals { l%d = [%s, %[2]s] }\n", i, ref) // 2ⁿ routes
			ref = fmt.Sprint("local.l", i)
		}
		return ref
	}},
}

// buildShape returns the plan, and the directory of its root module.
func buildShape(tb testing.TB, build func(*shape, *shapeModule, string, int) string, n int) (plan []byte, dir string) {
	s, root := &shape{files: map[string]string{}}, new(shapeModule)
	s.resource(root, "", "first")
	s.resource(root, "", "last", build(s, root, "terraform_data.first", n))
	s.files["root/main.tf"] = root.hcl.String()
	plan = fmt.Appendf(nil, `{"format_version":"1.2","planned_values":{},"resource_changes":[%s],"configuration":{"root_module":%s}}`,
		strings.Join(s.changes, ","), root.json())
	return plan, testenv.Files(tb, s.files) + "/root"
}

// checkShape asks each kind of question, about every block.
func checkShape(tb testing.TB, data []byte, dir string) {
	p, err := tfplan.Parse(data, tfplan.Sources(dir))
	require.NoError(tb, err)
	require.NoError(tb, p.Check(
		expect.DependsOn("terraform_data.last", "*"),
		expect.DependsOn("*", "terraform_data.first"),
		expect.IndependentOf("*", "terraform_data.last"),
		expect.DependsOnlyOnTypes("*", "terraform_data"),
	))
	g, err := p.Graph()
	require.NoError(tb, err)
	require.Equal(tb, len(g.Nodes())-1, len(g.Edges()))
	require.Equal(tb, len(g.Nodes()), len(g.Order()))
}

func TestGraphOfLargeShapes(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			data, dir := buildShape(t, s.build, s.sizes[0])
			checkShape(t, data, dir)
		})
	}
}

func TestGraphChecksListEveryOffenderButExplainFew(t *testing.T) {
	data, dir := buildShape(t, shapes[0].build, 29)
	p, err := tfplan.Parse(data, tfplan.Sources(dir))
	require.NoError(t, err)

	text := p.Check(expect.IndependentOf("*", "terraform_data.first")).Error()
	require.Equal(t, 20, strings.Count(text, ": depends on terraform_data.first, want"))
	require.Equal(t, 10, strings.Count(text, ": is not independent of terraform_data.first"))

	text = p.Check(expect.DependsOn("terraform_data.r*", "terraform_data.last")).Error()
	require.Equal(t, 29, strings.Count(text, ": does not depend on terraform_data.last"))
	require.Equal(t, 20, strings.Count(text, "it depends directly on"))
}

// BenchmarkGraph times parsing alone, then with the graph from JSON, then with sources and checks too.
func BenchmarkGraph(b *testing.B) {
	for _, s := range shapes {
		for _, n := range s.sizes {
			b.Run(fmt.Sprint(s.name, "=", n), func(b *testing.B) {
				data, dir := buildShape(b, s.build, n)
				for _, step := range []string{"parse", "json", "sources"} {
					b.Run(step, func(b *testing.B) {
						b.ReportAllocs()
						for b.Loop() {
							if step == "sources" {
								checkShape(b, data, dir)
								continue
							}
							p, err := tfplan.Parse(data)
							if err == nil && step == "json" {
								_, err = p.Graph()
							}
							require.NoError(b, err)
						}
					})
				}
			})
		}
	}
}
