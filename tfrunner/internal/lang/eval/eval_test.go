package eval_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

func load(t *testing.T, variables string) *eval.Scope {
	tree, err := source.LoadTree(testenv.Files(t, map[string]string{"main.tf": `
variable "cfg" { type = object({ p = string, n = optional(number, 12) }) }
variable "names" { type = set(string) }
variable "strict" {
  default  = "default"
  nullable = false
}
locals { loop = local.loop }
resource "a" "counted" { count = length(var.names) }
resource "a" "keyed" { for_each = var.names }
resource "a" "late" { count = data.a.b.size }
resource "a" "off" {
  lifecycle { enabled = false }
}
module "child" {
  source   = "./child"
  for_each = var.names
  name     = each.key
  fixed    = "1"
}`,
		"child/main.tf.json": `{"variable": {"name": {}, "fixed": {"type": "number"}}, "locals": {"loud": "${core::upper(var.name)}"}}`,
		"text.txt":           "text",
	}), source.Options{})
	require.NoError(t, err)
	return eval.Root(tree, []byte(variables))
}

// show returns the JSON of an expression's value, or "unknown".
func show(t *testing.T, scope *eval.Scope, text string) string {
	expr, diags := source.ParseExpression([]byte("jsonencode(" + text + ")"))
	require.Empty(t, diags)
	return append(eval.Strings(scope.Value(expr)), "unknown")[0]
}

const input = `{"cfg": {"p": 1}, "names": ["b", "a", "b"], "strict": null}`

func TestValuesAreTerraformsOrUnknown(t *testing.T) {
	root := load(t, input)
	for text, want := range map[string]string{
		`var.cfg`: `{"n":12,"p":"1"}`, `var.names`: `["a","b"]`, `var.strict`: `"default"`, `file("${path.module}/text.txt")`: `"text"`,
		`length(a.counted)`: "2", `keys(resource.a.keyed)`: `["a","b"]`, `a.off`: "null", `length(a.late)`: "unknown",
		`local.loop`: "unknown", `1 + "a"`: "unknown", `terraform.workspace`: "unknown",
		`try(only_terraform_has(1), "fallback")`: "unknown", `try(file("absent"), "fallback")`: "unknown", `try(a.keyed["a"].id, "fallback")`: "unknown",
	} {
		assert.Equal(t, want, show(t, root, text), text)
	}
	assert.Equal(t, "unknown", show(t, load(t, ""), `var.strict`), "with no input, even a default may be overridden")
}

func TestInstances(t *testing.T) {
	root := load(t, input)
	call := root.Resolve(source.Ref{Kind: "module", Name: "child"})
	describe := func(b *source.Block, most int, describe func(*eval.Scope) string) (all []string) {
		for _, in := range root.Instances(b, most) {
			all = append(all, fmt.Sprint(describe(in), " ", in.Maybe))
		}
		return all
	}
	loud := func(in *eval.Scope) string { return show(t, in.Enter(call), "local.loud") }
	assert.Equal(t, []string{`"A" false`, `"B" false`}, describe(call, 2, loud))
	assert.Equal(t, []string{`"A" false`, "unknown true"}, describe(call, 1, loud))
	assert.Equal(t, `"B"`, loud(root.Instance(call, tfaddr.Name("b"))))
	assert.Equal(t, []string{"unknown", "1"}, []string{show(t, root.Child("child"), "var.name"), show(t, root.Child("child"), "var.fixed")})

	for name, want := range map[string][]string{"a.counted": {"0 false", "1 false"}, "a.late": {"unknown true"}, "a.off": nil} {
		index := func(in *eval.Scope) string { return show(t, in, "count.index") }
		assert.Equal(t, want, describe(root.Resolve(source.Ref{Kind: "resource", Name: name}), 9, index), name)
	}
}

func TestTextIsAsMuchAsIsKnown(t *testing.T) {
	for text, want := range map[string]string{
		`"${local.up}/${data.d.a.x}.txt"`: "./../\x00.txt", `"${upper("a")}-${1}"`: "A-1", `local.loop`: "a\x00",
		`"sh ${dirname(abspath(path.module))}/a ${path.cwd}/b"`: "sh ./../a ./b", `dirname("a/b")`: "a",
	} {
		tree, err := source.LoadTree(testenv.Files(t, map[string]string{
			"main.tf": "data \"d\" \"a\" {}\nlocals {\nup = \"${path.root}/..\"\nloop = \"a${local.loop}\"\ntext = " + text + "\n}",
		}), source.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, eval.Root(tree).RelativeText(tree.Locals["text"].Expr), text)
	}
}
