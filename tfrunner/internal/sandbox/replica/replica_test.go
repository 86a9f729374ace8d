package replica

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// fill copies the module in repo/root, and returns the copied files relative to repo.
func fill(t *testing.T, files map[string]string) (Replica, []string) {
	tree, err := source.LoadTree(filepath.Join(testenv.Files(t, files), "root"), source.Options{})
	require.NoError(t, err)
	r := At(t.TempDir(), "/repo/root")
	copied, err := r.Fill(tree, nil, "")
	require.NoError(t, err)
	for i, path := range copied {
		copied[i] = strings.TrimPrefix(filepath.ToSlash(path), "repo/")
	}
	return r, copied
}

func TestFillTakesOnlyWhatTheTextNames(t *testing.T) {
	for expression, want := range map[string][]string{
		`"nothing"`:                               nil,
		`file("../data/a.txt")`:                   {"data/a.txt"},
		`file("${local.up}/data/a.txt")`:          {"data/a.txt"},
		`file("${path.module}/../data/${var.x}")`: {"data/a.txt", "data/deep/b.txt"},
		`fileset("../data", "*.txt")`:             {"data/a.txt", "data/deep/b.txt"},
		`fileset("..", "*.md")`:                   {"top.md"},
		`"sh ../data/deep/b.txt --now"`:           {"data/deep/b.txt"},
		`"${local.up}/${var.x}"`:                  nil,
	} {
		_, copied := fill(t, map[string]string{
			"root/main.tf":           "locals {\n up = \"${path.root}/..\"\n x = " + expression + "\n}",
			"root/terraform.tfstate": "", "root/a.auto.tfvars": "", "root/.git/HEAD": "", "root/.terraform/x": "",
			"data/a.txt": "", "data/deep/b.txt": "", "top.md": "", "other/c.txt": "",
		})
		assert.ElementsMatch(t, append(want, "root/main.tf"), copied, expression)
	}
}

func TestSurroundingModuleIsCopiedWholeOnlyIfItMayReadAnything(t *testing.T) {
	for expression, whole := range map[string]bool{
		`basename(path.module)`:            false,
		`basename(abspath(path.module))`:   false,
		`"${path.module}/templates/a.tpl"`: false,
		`"${path.module}/${var.x}"`:        true,
	} {
		_, copied := fill(t, map[string]string{
			"root/main.tf": `module "m" { source = "../" }`, "main.tf": "locals { x = " + expression + " }", "src/app.js": "",
		})
		assert.Equal(t, whole, slices.Contains(copied, "src/app.js"), expression)
	}
}

func TestASuiteGetsAllThatAReadMayTake(t *testing.T) {
	repo := testenv.Files(t, map[string]string{
		"root/main.tf": `locals { x = fileexists("../${var.env}/z") }`, "root/a.tftest.hcl": `run "a" {}`, "prod/z": "",
	})
	for testDir, want := range map[string]bool{"": false, "tests": true} {
		tree, err := source.LoadTree(filepath.Join(repo, "root"), source.Options{TestDir: testDir})
		require.NoError(t, err)
		copied, err := At(t.TempDir(), "/repo/root").Fill(tree, nil, "")
		require.NoError(t, err)
		assert.Equal(t, want, slices.Contains(copied, filepath.FromSlash("repo/prod/z")))
	}
}

func TestIsolateKeepsLinesInJSON(t *testing.T) {
	const text = `{"terraform": [{"backend": {"s3": {}}, "required_version": ">= 1"}, {"encryption": {"state": {}, "method": {}}}],
		"resource": {"a": {"b": {}}}}`
	r, _ := fill(t, map[string]string{"root/main.tf.json": text})
	m, err := source.Load(r.Dir, false)
	require.NoError(t, err)
	require.NoError(t, r.Isolate(m))
	m, err = source.Load(r.Dir, false)
	require.NoError(t, err)
	assert.Equal(t, strings.NewReplacer("backend", "//", "state", "//").Replace(text), string(m.Files[0].Bytes))
	assert.Empty(t, m.OfType("terraform")[0].Blocks)
}

func TestFillTellsStateFromFilesNamedAfterIt(t *testing.T) {
	_, copied := fill(t, map[string]string{
		"root/bucket.tfstate.tf": "", "root/policy.tfstate.json": "",
		"root/old.tfstate": "", "root/terraform.tfstate.1700000000.backup": "",
		"root/.terraform.tfstate.lock.info": "", "root/terraform.tfstate.d/prod/notes": "",
	})
	assert.ElementsMatch(t, []string{"root/bucket.tfstate.tf", "root/policy.tfstate.json"}, copied)
}

func TestTeardownDropsImportsAndKeepsLineNumbers(t *testing.T) {
	r, _ := fill(t, map[string]string{
		"root/a.tf":      "import {\n  to = a.b\n}\nresource \"a\" \"b\" {}\n",
		"root/b.tf.json": `{"import": [{"to": "a.c"}], "resource": {"a": {"c": {"n": 9007199254740993, "lifecycle": {"prevent_destroy": true, "destroy": false}}}}}`,
	})
	tree, err := source.LoadTree(r.Dir, source.Options{})
	require.NoError(t, err)
	require.NoError(t, r.AllowDestroy(tree))

	m, err := source.Load(r.Dir, false)
	require.NoError(t, err)
	assert.Empty(t, m.OfType("import"))
	b, c := m.OfType("resource")[0], m.OfType("resource")[1]
	assert.Equal(t, 4, b.DefRange.Start.Line)
	assert.Equal(t, "9007199254740993", c.Literal("n"))
	assert.Equal(t, "false", c.OfType("lifecycle")[0].Literal("prevent_destroy"))
	assert.Equal(t, "true", c.OfType("lifecycle")[0].Literal("destroy"))
	assert.Len(t, m.Files, 2, "Terraform takes no destroy from an override file")
}

func TestInheritBringsWhatProvidersWrote(t *testing.T) {
	old, _ := fill(t, map[string]string{"root/main.tf": "", "root/dropped.tf": ""})
	testenv.Write(t, old.Dir, map[string]string{"out/key.pem": "key", ".terraform/x": ""})
	r, _ := fill(t, map[string]string{"root/main.tf": ""})
	require.NoError(t, r.Inherit(old.Top, []string{filepath.FromSlash("repo/root/main.tf"), filepath.FromSlash("repo/root/dropped.tf")}))

	entries, err := os.ReadDir(r.Dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2)
	assert.FileExists(t, filepath.Join(r.Dir, "out", "key.pem"))
}
