package source

import (
	"fmt"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestRefOfKnowsEverySpelling(t *testing.T) {
	for text, want := range map[string]string{
		`aws_vpc.main[0].id`: "resource aws_vpc.main 2", `resource.aws_vpc.main.id`: "resource aws_vpc.main 1", `resource.data.a`: "resource data.a 0",
		`data.aws_ami.base["a"]`: "data data.aws_ami.base 1", `ephemeral.a.b.c`: "ephemeral ephemeral.a.b 1", `module.m.eu.key`: "module module.m 2",
		`var.a.b`: "variable var.a 1", `local.a`: "local local.a 0", `each.value.a`: "each each 2", `tofu.workspace`: "terraform terraform 1",
		`word`: "  0", `data.aws_ami`: "  0", `var["a"]`: "  0",
	} {
		traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
		require.Empty(t, diags)
		ref := RefOf(traversal)
		assert.Equal(t, want, fmt.Sprint(ref.Kind, " ", ref, " ", len(ref.Rest)), text)
	}
}

func TestCallsHaveOneName(t *testing.T) {
	m, err := Load(testenv.Files(t, map[string]string{
		"a.tf":      `locals { a = [core::upper(provider::p::f(lower("A")))] }`,
		"b.tf.json": `{"locals": {"b": {"${core::upper(provider::p::f(1))}": ["${lower(\"A\")}"]}}}`,
	}), false)
	require.NoError(t, err)
	require.Len(t, m.Locals, 2)
	for name, local := range m.Locals {
		var names []string
		for call := range Calls(Native(local.Expr)) {
			names = append(names, call.Name)
		}
		assert.Equal(t, []string{"upper", "provider::p::f", "lower"}, names, name)
	}
}

func TestAtFindsTheBlockAndItsAttribute(t *testing.T) {
	tree, err := LoadTree(testenv.Files(t, map[string]string{
		"main.tf":            "module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m\" }\nresource \"t\" \"r\" {\n  x = [\n    1,\n  ]\n  inner { y = 2 }\n}",
		"override.tf":        "\nresource \"t\" \"r\" { z = 3 }",
		"m/main.tf.json":     `{"output": {"a": {"value": 1}, "b": {"value": 2}}}`,
		"tests/a.tftest.hcl": "run \"r\" {\n  command = plan\n}",
	}), Options{TestDir: "tests"})
	require.NoError(t, err)
	for _, c := range []struct {
		file         string
		line, column int
		want         string
	}{
		{"main.tf", 3, 1, "t.r;"}, {"main.tf", 5, 5, "t.r x;"}, {"main.tf", 6, 0, "t.r x;"}, {"main.tf", 7, 3, "t.r;"}, {"main.tf", 7, 0, "t.r y;"},
		{"override.tf", 2, 24, "t.r z;"}, {"override.tf", 1, 1, ""}, {"absent.tf", 1, 1, ""}, {"tests/a.tftest.hcl", 2, 3, "run.r command;"},
		{"m/main.tf.json", 1, 28, "module.a.output.a value;module.b.output.a value;"}, {"m/main.tf.json", 1, 47, "module.a.output.b value;module.b.output.b value;"},
	} {
		var got string
		for _, place := range tree.At(c.file, hcl.Pos{Line: c.line, Column: c.column}) {
			got += place.Tree.Prefix() + place.Block.Ref().String()
			for _, attr := range place.Attrs {
				got += " " + attr.Name
			}
			got += ";"
		}
		assert.Equal(t, c.want, got, c)
	}
}
