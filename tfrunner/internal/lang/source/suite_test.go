package source_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestTestFilesAreThoseOfTheEngine(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{
		"top.tftest.json": "{}", "tests/a.tftest.hcl": "", "tests/a.tofutest.hcl": "", "tests/b.tftest.hcl": "",
		"tests/.hidden.tftest.hcl": "", "tests/deeper/c.tftest.hcl": "", "tests/notes.hcl": "",
	})
	for tofu, want := range map[bool][]string{
		false: {"tests/a.tftest.hcl", "tests/b.tftest.hcl", "top.tftest.json"},
		true:  {"tests/a.tofutest.hcl", "tests/b.tftest.hcl", "top.tftest.json"},
	} {
		got, err := source.TestFiles(dir, "./tests/", tofu)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestHelperModuleMayCallTheRoot(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{
		"main.tf":               `resource "terraform_data" "a" {}`,
		"examples/full/main.tf": `module "this" { source = "../.." }`,
		"tests/a.tftest.json":   `{"run": {"example": {"command": "plan", "module": {"source": "./examples/full"}}, "root": {}}}`,
	})
	first, err := source.LoadTree(dir, source.Options{TestDir: "tests"})
	require.NoError(t, err)
	again, err := source.LoadTree(dir, source.Options{Reuse: first})
	require.NoError(t, err)

	for _, tree := range []*source.Tree{first, again} {
		example, root := tree.Suite.Files[0].Runs[0], tree.Suite.Files[0].Runs[1]
		assert.Equal(t, "test.tests.a.tftest.json.example", example.Call)
		assert.Equal(t, "this", tree.Target(example).Calls["this"].Key)
		assert.Empty(t, tree.Target(example).Calls["this"].Calls)
		assert.Len(t, tree.Target(root).Blocks, 1)
		assert.False(t, example.Applies())
		assert.True(t, root.Applies())
	}
}
