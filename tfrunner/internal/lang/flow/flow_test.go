package flow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

const module = `
variable "p" { sensitive = true }
variable "on" { default = true }
data "d" "a" {}
data "d" "b" {}
resource "r" "switched" {
  lifecycle { enabled = data.d.b.on }
}
resource "r" "blocks" {
  single { x = data.d.a.single }
  dynamic "path" {
    for_each = [{ x = data.d.a.x, y = data.d.a.y }]
    content { x = try(path.value.x, data.d.b.x) }
  }
}
module "m" {
  source   = "./m"
  for_each = toset(["eu"])
  v        = { a = data.d.a.x, b = data.d.b.x }
}
module "absent" { source = "a/b/c" }
locals {
  both = { a = data.d.a.x, b = data.d.b.x }
  loop = [local.loop.a, local.loop.b]
}
`

// load returns the module with one more local value, named traced.
func load(t *testing.T, text string) *source.Tree {
	tree, err := source.LoadTree(testenv.Files(t, map[string]string{
		"main.tf":        module + "locals { traced = " + text + " }",
		"m/main.tf.json": `{"variable": {"v": {}}, "output": {"a": {"value": "${var.v.a}"}, "hidden": {"value": "word", "sensitive": true}}}`,
		"more.tf.json":   `{"resource": {"r": {"json": {"outer": {"dynamic": {"inner": {"for_each": [1], "content": {"x": "${inner.value}"}}}}}}}}`,
	}), source.Options{})
	require.NoError(t, err)
	return tree
}

// trace describes what an expression reads.
func trace(t *testing.T, text string) string {
	tree := load(t, text)
	reads, complete := flow.Reads(flow.Site{Scope: eval.Root(tree, []byte("{}"))}, tree.Locals["traced"].Expr, nil)
	if !complete {
		return "incomplete"
	}
	var lines []string
	for _, r := range reads {
		name := "var." + r.Variable
		switch {
		case r.Block != nil && r.Block.Type == "resource":
			continue
		case r.Block != nil:
			name = r.Block.Labels[1] + "." + r.Part.Name()
		case r.Variable == "":
			name = fmt.Sprint(eval.Strings(r.Constant))
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(name,
			[]string{"", "picked", "compared", "computed"}[r.Influence], []string{"", "recoded", "garbled", "concealed"}[r.Text],
			map[bool]string{true: "secret"}[r.Sensitive || r.Secret])), " "))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), ", ")
}

func TestReads(t *testing.T) {
	for text, want := range map[string]string{
		`local.both.a`:                           "a.x",
		`local.both[lower("B")]`:                 "b.x picked",
		`local.both[data.d.b.key]`:               "a.x picked, b.key compared concealed, b.x picked",
		`[for o in [local.both] : o.a]`:          "a.x picked",
		`flatten([[[[[[local.both]]]]]])[*].b`:   "b.x picked",
		`[for i, o in [local.both] : i]`:         "",
		`[for k, o in toset([data.d.a.x]) : k]`:  "a.x compared concealed, a.x picked",
		`module.m.eu.a`:                          "a.x",
		`module.m[*].eu.a`:                       "a.x picked",
		`module.m["eu"].hidden`:                  "[word] secret",
		`var.on ? data.d.a.x : sensitive("no")`:  "a.x picked, var.on computed concealed",
		`resource.r.switched != null`:            "b.on computed concealed",
		`r.blocks.path[0].x`:                     "a.x picked, b.x picked",
		`r.blocks.single.x`:                      "a.single picked",
		`"${var.p}/*"`:                           "var.p secret",
		`upper(var.p)`:                           "var.p computed garbled secret",
		`format("%.2s", var.p)`:                  "var.p computed garbled secret",
		`base64encode(var.p)`:                    "var.p computed recoded secret",
		`base64encode(jsonencode(var.p))`:        "var.p computed garbled secret",
		`md5(var.p)`:                             "var.p computed concealed secret",
		`core::sensitive(md5(data.d.a.x))`:       "a.x computed garbled secret",
		`sensitive(uuid())`:                      "[] picked secret",
		`nonsensitive(upper(sensitive("word")))`: "",
		`module.absent.a`:                        "incomplete",
		`new_kind.of.thing`:                      "incomplete",
		`r.json.outer[0].inner[0].x`:             "incomplete",
		`local.loop`:                             "incomplete",
	} {
		assert.Equal(t, want, trace(t, text), text)
	}
}

func TestOrigins(t *testing.T) {
	for text, want := range map[string]string{
		`var.on ? "a" : lower("b")`: "a b", `{ a = "a", b = "b" }["b"]`: "b", `data.d.a.x == "no" ? "a" : null`: "a",
		`lookup({ k = "a" }, "k", "b")`: "a b", `module.m["eu"].hidden`: "word", `[for s in ["a"] : "${s}b" if s != "no"]`: "a b",
	} {
		tree := load(t, text)
		reads, finished := flow.Origins(flow.Site{Scope: eval.Root(tree, []byte("{}"))}, tree.Locals["traced"].Expr, nil)
		var constants []string
		for _, r := range reads {
			if !r.Range.Empty() {
				constants = append(constants, eval.Strings(r.Constant)...)
			}
		}
		assert.True(t, finished, text)
		assert.ElementsMatch(t, strings.Fields(want), constants, text)
	}
}

func TestOfFindsEachAttributeWithinItsLoops(t *testing.T) {
	root := eval.Root(load(t, "1"))
	block := root.Resolve(source.Ref{Kind: "resource", Name: "r.blocks"})
	loops := map[int]int{} // by line
	for attr, at := range (flow.Site{Scope: root, Block: block}).Of(slices.Collect(block.AllAttrs())) {
		loops[attr.Range.Start.Line-block.DefRange.Start.Line] = len(at.Loops)
	}
	assert.Equal(t, map[int]int{1: 0, 3: 0, 4: 1}, loops)
}
