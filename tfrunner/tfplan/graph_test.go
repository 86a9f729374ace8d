package tfplan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func shopFile(tb testing.TB, name string) string {
	data, err := os.ReadFile("../tfgraph/testdata/shop/" + name)
	require.NoError(tb, err)
	return strings.ReplaceAll(string(data), "\r", "")
}

func graphOf(tb testing.TB, text string, options ...tfplan.Option) (*tfgraph.Graph, error) {
	p, err := tfplan.Parse([]byte(text), options...)
	require.NoError(tb, err)
	return p.Graph()
}

// editedShop returns the graph of the shop's plan, with sources that were edited afterward.
func editedShop(t *testing.T, edit func(string) string) (*tfgraph.Graph, error) {
	dir := testenv.Files(t, map[string]string{
		"我的 shop/main.tf": edit(shopFile(t, "main.tf")), "我的 shop/app/main.tf": edit(shopFile(t, "app/main.tf")),
	})
	return graphOf(t, shopFile(t, "plan.json"), tfplan.Sources(filepath.Join(dir, "我的 shop")))
}

func TestSourcesThatDoNotMatchThePlan(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"dns"`, `"cdn"`, "terraform_data.cdn is in the sources, but not in the plan\n    terraform_data.dns is in the plan, but not in the sources"},
		{"input = var.database_url", "input = 1", "module.app.terraform_data.server refers to var.database_url in the plan, but not in the sources"},
		{"count = 2", "count = length([terraform_data.server])", "module.app.terraform_data.server refers to terraform_data.server in the sources, but not in the plan"},
		{"module.app.addresses", "[module.app.addresses, module.app]", "terraform_data.dns refers to module.app in the sources, but not in the plan"},
		{"  database_url = \"", "  url = \"", "local.database_url is used, but the sources do not define it"},
		{"locals {", "output \"new\" { value = 1 }\nlocals {", "output.new is in the sources, but not in the plan"},
	} {
		_, err := editedShop(t, strings.NewReplacer(c.old, c.new).Replace)
		assert.EqualError(t, err, "the sources do not match the plan; name the root module that was planned, or plan again:\n    "+c.want)
	}
}

func TestAConstantThatDiffersIsNamedButNotShown(t *testing.T) {
	const plan = `{"format_version":"1.2","planned_values":{},"configuration":{"root_module":{"resources":[
		{"address":"a.b","expressions":{"password":{"constant_value":"one\n"}}}]}}}`
	sources := func(value string) tfplan.Option {
		return tfplan.Sources(testenv.Files(t, map[string]string{"main.tf": "resource a b {\r\n password = <<E\r\n" + value + "\r\nE\r\n}\r\n"}))
	}
	_, err := graphOf(t, plan, sources("one"))
	require.NoError(t, err)
	_, err = graphOf(t, plan, sources("two"))
	require.ErrorContains(t, err, "\n    a.b has another value for password in the sources than in the plan")
	assert.NotContains(t, err.Error(), "two")
}

func TestSourcesAsWindowsSavesThem(t *testing.T) {
	want, err := editedShop(t, func(text string) string { return text })
	require.NoError(t, err)
	got, err := editedShop(t, func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") })
	require.NoError(t, err)
	assert.Len(t, got.Edges(), 3)
	assert.Equal(t, want.Edges(), got.Edges())
}

func TestUnreadableSourcesFailOnlyTheGraph(t *testing.T) {
	for dir, want := range map[string]string{
		filepath.Join(t.TempDir(), "missing"): "missing",
		t.TempDir():                           "holds no Terraform files",
		testenv.Files(t, map[string]string{"main.tf": "locals {"}): "main.tf:1",
	} {
		_, err := graphOf(t, shopFile(t, "plan.json"), tfplan.Sources(dir))
		assert.ErrorContains(t, err, "cannot read the plan's sources: ")
		assert.ErrorContains(t, err, want)
	}
}

func TestAModuleThatIsNotInstalledIsAGap(t *testing.T) {
	g, err := editedShop(t, strings.NewReplacer("./app", "example/app/aws").Replace)
	require.NoError(t, err)
	assert.Equal(t, "[module.app: plan JSON omits dynamic blocks, lifecycle rules and connections; install the module with `terraform init`]",
		fmt.Sprint(g.Gaps()))
	assert.Len(t, g.Edges(), 3)
	_, err = g.AllDependencies("terraform_data.database")
	require.NoError(t, err)
	_, err = g.AllDependencies("terraform_data.dns")
	assert.ErrorIs(t, err, tfgraph.ErrIncomplete)
}

func TestGraphFromJSONAlone(t *testing.T) {
	g, err := graphOf(t, shopFile(t, "plan.json"))
	require.NoError(t, err)
	assert.Equal(t, "[terraform_data.database -> terraform_data.network "+
		"terraform_data.dns -> module.app.terraform_data.server (via module.app.output.addresses)]", fmt.Sprint(g.Edges()))
	for _, node := range g.Nodes() {
		_, err := g.Dependencies(node.Address.String())
		assert.ErrorIs(t, err, tfgraph.ErrIncomplete, node.Address)
	}

	g, err = graphOf(t, strings.Replace(shopFile(t, "plan.json"), `"configuration"`, `"cut"`, 1))
	require.NoError(t, err)
	assert.Len(t, g.Nodes(), 4)
	_, err = g.Dependencies("module.app")
	assert.ErrorIs(t, err, tfgraph.ErrIncomplete)
}

func TestGraphHoldsEveryObjectOfThePlan(t *testing.T) {
	for _, name := range []string{"create", "changes", "destroy", "forget", "ephemeral", "errored-expression", "targeted"} {
		recorded.Plans(t, name, func(t *testing.T, p *tfplan.Plan) {
			var want, got []string
			for _, c := range p.Resources() {
				if c.Skipped {
					want = append(want, c.Name()+" not-planned")
				} else {
					want = append(want, fmt.Sprint(c.Name(), " ", c.Action))
				}
			}
			g, err := p.Graph()
			require.NoError(t, err)
			for _, node := range g.Nodes() {
				for _, i := range node.Instances {
					deposed := strings.Replace(" (deposed object "+i.Deposed+")", " (deposed object )", "", 1)
					got = append(got, fmt.Sprint(i.Address, deposed, " ", i.Action))
				}
				assert.Equal(t, node.Address.String() == "fake_object.deleted" && name == "changes", node.Orphan && name == "changes", node.Address)
			}
			assert.ElementsMatch(t, want, got)
		})
	}
}

func TestGraphMasksSecretsInKeys(t *testing.T) {
	g, err := graphOf(t, `{"format_version":"1.2","planned_values":{},"resource_changes":[
		{"address":"module.m[\"hunter22\"].a.b[\"hunter22\"]","change":{"actions":["create"]}}]}`, tfplan.Secrets("hunter22"))
	require.NoError(t, err)
	assert.Equal(t, `module.m["(sensitive)"].a.b["(sensitive)"]`, g.Nodes()[0].Instances[0].Address.String())
}

func TestOnlyAPlanHasAGraph(t *testing.T) {
	recorded.Plans(t, "state", func(t *testing.T, p *tfplan.Plan) {
		_, err := p.Graph()
		assert.EqualError(t, err, "a state holds no configuration, so this needs a plan")
	})
	_, err := new(tfplan.Plan).Graph()
	assert.EqualError(t, err, "there is no plan")
}

func FuzzGraph(f *testing.F) {
	_, configuration, _ := strings.Cut(shopFile(f, "plan.json"), `"configuration":`)
	f.Add(configuration, "")
	f.Add(`{"root_module":{"resources":[null,{"address":"a.b","depends_on":["module.m[\"",1]}],"module_calls":{"m":null}}}}`, "")
	f.Add(configuration, `resource a b { depends_on = ["a[", 1] }`)
	f.Fuzz(func(t *testing.T, configuration, sources string) {
		var options []tfplan.Option
		if sources != "" {
			options = append(options, tfplan.Sources(testenv.Files(t, map[string]string{"main.tf": sources})))
		}
		p, err := tfplan.Parse([]byte(`{"format_version":"1.2","planned_values":{},"configuration":`+configuration), options...)
		if err != nil {
			return
		}
		if g, err := p.Graph(); err == nil {
			assert.LessOrEqual(t, len(g.Order()), len(g.Nodes()))
			g.Edges()
		}
	})
}
