package reads

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// bind binds a plan that takes one action on a.b, whose attributes are given as JSON, in a repository with the root module in infra.
func bind(t *testing.T, module, action, attributes string) (dir string, _ Binding) {
	t.Helper()
	files := map[string]string{
		".git/HEAD": "", "infra/main.tf": module, "infra/scripts/main.sh": "# see notes.txt\n. \"$(dirname \"$0\")/lib.sh\"\n",
		"infra/tool.py": "import helper", "infra/child/main.tf": `output "text" { value = file("${path.module}/text") }`,
	}
	for _, name := range strings.Fields(`README.md notes.txt a.sh b.sh helper.py out.log key.pem token x.tpl child/text scripts/lib.sh
		chart/Chart.yaml chart/README.md chart/templates/a.yaml app/Makefile app/node_modules/m.js ../shared/x.zip`) {
		files["infra/"+name] = name
	}
	files["infra/with space.sh"] = ""
	tree, err := source.LoadTree(filepath.Join(testenv.Files(t, files), "infra"), source.Options{})
	require.NoError(t, err)
	side := map[bool]string{true: "before", false: "after"}[action == "delete"]
	plan, err := tfplan.Parse(fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [
		{"address": "a.b", "change": {"actions": [%q], %q: %s}},
		{"address": "local_file.made", "change": {"actions": ["create"], "after": {"filename": "b.sh"}}}]}`, action, side, attributes))
	require.NoError(t, err)
	b, err := Bind(eval.Root(tree, []byte("{}")), plan, nil)
	require.NoError(t, err)
	require.NoError(t, b.Check(tree.Dir))
	return tree.Dir, b
}

func bound(b Binding) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(b.Files)), func(name string) bool { return b.Files[name] == absent || b.Files[name] == written })
	return strings.Join(names, " ")
}

func TestPathsAmongPlannedValues(t *testing.T) {
	for attributes, want := range map[string]string{
		`{"chart": "./chart"}`:                      "chart/Chart.yaml chart/templates/a.yaml",
		`{"chart": "chart"}`:                        "chart/Chart.yaml chart/templates/a.yaml",
		`{"source_dir": "app"}`:                     "app/Makefile app/node_modules/m.js",
		`{"source": "README.md"}`:                   "README.md",
		`{"code": [{"bundle": "../shared/x.zip"}]}`: "../shared/x.zip",
		`{"name": "app", "key": "README.md", "path": "/", "source": "/", "tags": {"source": "app"}, "dir": "./"}`: "",
		`{"query": {"module": "./child"}, "content": "{\"steps\": [[\"zip\", \"a.sh\"]]}"}`:                       "a.sh",
		`{"source": "b.sh"}`: "", // which the apply writes
	} {
		_, b := bind(t, `module "c" { source = "./child" }`, "update", attributes)
		assert.Equal(t, want, bound(b), attributes)
	}
}

func TestPathsInTheModule(t *testing.T) {
	running := func(arguments string) string {
		return "resource \"a\" \"b\" {\nprovisioner \"local-exec\" {\n" + arguments + "\n}\n}\n"
	}
	for _, c := range []struct{ module, action, want string }{
		{running(`command = "./a.sh ${self.id} >> out.log; ssh -i key.pem x"`), "create", "a.sh"},
		{running(`command = "./a.sh"`), "update", ""},
		{running(`command = "./a.sh"`), "delete", ""},
		{running("when = destroy\ncommand = self.script"), "delete", "a.sh"},
		{running(`command = "bash ${path.module}/scripts/main.sh"`), "create", "scripts/lib.sh scripts/main.sh"},
		{running(`command = "python3 tool.py"`), "create", "helper.py tool.py"},
		{running(`command = "sh 'with space.sh'"`), "create", "with space.sh"},
		{running(`command = "scripts/${timestamp()}.sh ${timestamp()}"`), "create", "scripts/lib.sh scripts/main.sh"},
		{running(`command = local.c`) + `locals { c = join(" ", ["sh", "${path.cwd}/a.sh", timestamp()]) }`, "create", "a.sh"},
		{running("command = \"make\"\nworking_dir = \"app\""), "create", "app/Makefile"},
		{running(`command = templatefile("x.tpl", { id = self.id })`), "create", "x.tpl"},
		{running(`scripts = ["a.sh"]`), "create", "a.sh"},
		{`resource "a" "b" { text = local.t }` + "\n" + `locals { t = core::templatefile("x.tpl", {}) }`, "update", "x.tpl"},
		{`resource "a" "b" { text = module.c.text }` + "\n" + `module "c" { source = "./child" }`, "update", "child/text"},
		{`resource "a" "b" { text = file("x.tpl") }`, "no-op", ""},
		{`resource "a" "b" {}` + "\n" + `provider "a" { token = local.t }` + "\n" + `locals { t = file("token") }`, "create", ""},
		{"resource \"a\" \"b\" {\nfor_each = toset([\"a\"])\ntext = file(\"${each.key}.sh\")\n}", "create", "a.sh"},
	} {
		attributes := map[bool]string{true: `{"script": "sh a.sh"}`, false: `{}`}[c.action == "delete"]
		_, b := bind(t, c.module, c.action, attributes)
		assert.Equal(t, c.want, bound(b), "%s of %s", c.action, c.module)
	}
}

func TestEachKindOfChangeIsNamed(t *testing.T) {
	dir, b := bind(t, "", "create", `{"chart": "./chart", "filename": "built-later.zip", "source": "b.sh"}`)
	testenv.Write(t, dir, map[string]string{"README.md": "new", "chart/README.md": "new", "b.sh": "new", "tfplan": ""})
	require.NoError(t, b.Check(dir))

	testenv.Write(t, dir, map[string]string{"chart/Chart.yaml": "new", "chart/templates/b.yaml": "", "built-later.zip": ""})
	require.NoError(t, os.Remove(filepath.Join(dir, "chart", "templates", "a.yaml")))
	assert.ErrorContains(t, b.Check(dir), `
  built-later.zip is new
  chart/Chart.yaml has changed
  chart/templates/a.yaml is missing
  chart/templates/b.yaml is new`)
}

func TestAScriptCannotTurnUpLater(t *testing.T) {
	dir, b := bind(t, "resource \"a\" \"b\" {\nprovisioner \"local-exec\" { command = \"sh later.sh; test -f flag\" }\n}", "create", "{}")
	testenv.Write(t, dir, map[string]string{"flag": ""})
	require.NoError(t, b.Check(dir))
	testenv.Write(t, dir, map[string]string{"later.sh": ""})
	assert.ErrorContains(t, b.Check(dir), "later.sh is new")
}
