package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestLoadTreeSelectsAndMergesFilesAsTerraformDoes(t *testing.T) {
	dir := testenv.Files(t, map[string]string{
		"main.tf":                         "\ufeffvariable \"a\" {\r\n default = 1\r\n description = \"kept\"\r\n}\r\nmodule \"remote\" { source = \"x/y/z\" }\r\n",
		"override.tf.json":                `{"variable": {"a": {"default": 2}}}`,
		"versions.tf":                     `terraform { required_version = ">= 1.5" }`,
		"versions.tofu":                   `terraform { required_version = ">= 1.8" }`,
		".hidden.tf":                      "{",
		".terraform/modules/modules.json": `{"Modules": [{"Key": "remote", "Dir": ".terraform/modules/remote"}]}`,
		".terraform/modules/remote/a.tf":  `terraform { required_version = "< 2" }`,
	})
	for tofu, want := range map[bool]string{false: ">= 1.5, < 2", true: ">= 1.8, < 2"} {
		tree, err := LoadTree(dir, Options{Tofu: tofu})
		require.NoError(t, err)
		assert.Equal(t, want, tree.RequiredVersion())
		a := tree.OfType("variable")[0]
		assert.Equal(t, []string{"2", "kept"}, []string{a.Literal("default"), a.Literal("description")})
	}
}

func TestLoadTreeRefuses(t *testing.T) {
	for want, text := range map[string]string{
		"Module calls itself":         `module "m" { source = "./" }`,
		"Unreadable module directory": `module "m" { source = "./absent" }`,
		"Duplicate variable":          "variable \"a\" {}\nvariable \"a\" {}",
		"Wrong number of block":       `resource "a" {}`,
		"Nesting too deep":            "locals { a = " + strings.Repeat("[", MaxNesting+1),
		"UTF-16":                      "\xff\xfea\x00",
	} {
		_, err := LoadTree(testenv.Files(t, map[string]string{"main.tf": text}), Options{})
		assert.ErrorContains(t, err, want)
	}
}
