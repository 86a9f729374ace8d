package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// A spelling is one way to write an expression whose value comes from that of «X». It may need declarations, in which
// «N» is a fresh name. In those of main.tf.json, «J» is the JSON form of «X».
type spelling struct{ use, declare, inJSON string }

// These give the very value of «X», of whatever type.
var (
	inlineSpellings = []spelling{
		{use: `{ a = «X», b = null }.a`}, {use: `{ a = «X» }["a"]`}, {use: `{ (local.a) = «X» }[local.a]`}, {use: `lookup({ a = «X» }, "a")`},
		{use: `[null, «X»][1]`}, {use: `[«X»].0`}, {use: `element([«X»], var.one)`}, {use: `one([«X»])`}, {use: `slice([«X»], 0, 1)[0]`},
		{use: `([{ v = «X» }][*].v)[0]`}, {use: `([{ v = «X» }].*.v)[0]`}, {use: `({ v = «X» }[*].v)[0]`}, {use: `([{ v = { a = «X» } }][*].v[local.a])[0]`},
		{use: `[for o in [{ v = «X» }] : o.v][0]`}, {use: `{ for k, v in { a = «X» } : k => v }.a`}, {use: `{ for v in [«X»] : "g" => v... }.g[0]`},
		{use: `[for local in [«X»] : local][0]`}, {use: `[for i, o in [{ v = «X» }] : o["v"] if i == 0][0]`},
		{use: `values({ a = «X» })[0]`}, {use: `merge({ a = null }, { a = «X» }).a`}, {use: `merge([{ a = «X» }]...).a`}, {use: `zipmap(["a"], [«X»]).a`},
		{use: `concat([], [«X»])[0]`}, {use: `flatten([[], [[[[[{ v = «X» }]]]]]])[0].v`}, {use: `coalescelist([], [«X»])[0]`}, {use: `element([[«X»], 0]...)`},
		{use: `try(local.none[0], «X»)`}, {use: `(var.on ? «X» : null)`}, {use: `(local.a == "b" ? null : «X»)`}, {use: `"${«X»}"`},
	}
	coreSpellings     = []spelling{{use: `core::try(«X», null)`}, {use: `core::one([«X»])`}, {use: `core::values({ a = «X» })[0]`}}
	declaredSpellings = []spelling{
		{use: `local.«N»`, declare: `locals { «N» = «X» }`},
		{use: `local.«N».a[0]`, inJSON: `{"locals": {"«N»": {"a": [«J»]}}}`},
		{use: `module.«N».out`, declare: moduleBlock("pass", `v = «X»`)},
		{use: `module.«N»["out"]`, inJSON: `{"module": {"«N»": {"source": "./json", "v": «J»}}}`},
		{use: `(module.«N»).eu.out`, declare: moduleBlock("pass", `for_each = toset(["eu"])`, `v = «X»`)},
		{use: `module.«N»["eu"].out`, declare: moduleBlock("json", `for_each = { eu = [«X»] }`, `v = each.value[0]`)},
		{use: `values(module.«N»)[0].out`, declare: moduleBlock("pass", `for_each = toset(["eu"])`, `v = «X»`)},
		{use: `(module.«N»[*].eu.out)[0]`, declare: moduleBlock("pass", `for_each = toset(["eu"])`, `v = «X»`)},
		{use: `one(module.«N»[*].out)`, declare: moduleBlock("pass", `count = var.one`, `v = «X»`)},
		{use: `module.«N».out`, declare: moduleBlock("optional", `v = { given = «X» }`)},
		{use: `module.«N».out`, declare: moduleBlock("nullable", `on = null`, `v = «X»`)},
	}
	resourceSpellings = []spelling{
		{use: `terraform_data.«N».input`, declare: dataBlock(`input = «X»`)},
		{use: `(resource.terraform_data.«N»)["input"]`, declare: dataBlock(`input = «X»`)},
		{use: `resource.terraform_data.«N»["eu"].input`, declare: dataBlock(`for_each = { eu = [«X»] }`, `input = each.value[0]`)},
		{use: `one(terraform_data.«N»[*].input.a)`, inJSON: `{"resource": {"terraform_data": {"«N»": {"count": 1, "input": {"a": «J»}}}}}`},
	}
	enabledSpelling = spelling{use: `try(terraform_data.«N».input, null)`, declare: dataBlock(`lifecycle { enabled = var.on }`, `input = «X»`)}
)

// These make another string of a string.
var textSpellings = []spelling{
	{use: `upper(«X»)`}, {use: `strrev(«X»)`}, {use: `substr(«X», 0, 9)`}, {use: `replace(«X», "-", "_")`}, {use: `format("%.9s", «X»)`},
	{use: `"a-${«X»}"`}, {use: `"%{for s in [«X»]}${s}%{endfor}"`}, {use: `format("a-%s", «X»)`}, {use: `join("-", ["a", «X»])`},
	{use: `jsondecode(jsonencode({ a = «X» })).a`}, {use: `one(keys({ («X») = 1 }))`}, {use: `one(toset([«X»]))`}, {use: `sort([«X»])[0]`},
	{use: `split("-", «X»)[0]`}, {use: `trimspace(«X»)`}, {use: `[for k, _ in { («X») = 1 } : k][0]`},
}

func moduleBlock(dir string, arguments ...string) string {
	return fmt.Sprintf("module \"«N»\" {\nsource = \"./%s\"\n%s\n}", dir, strings.Join(arguments, "\n"))
}

func dataBlock(arguments ...string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"«N»\" {\n%s\n}", strings.Join(arguments, "\n"))
}

// A speller writes one module that holds many data flows.
type speller struct {
	*rand.Rand
	core, enabled bool // the engine has them

	text   strings.Builder
	inJSON []string
	names  int
}

func newSpeller(t *testing.T, seed uint64) *speller {
	engine := testenv.Engine(t)
	return &speller{Rand: rand.New(rand.NewPCG(seed, 0)), core: engine.AtLeast("1.8", "1.7"), enabled: engine.AtLeast("", "1.11")}
}

func (s *speller) inline() []spelling {
	return slices.Concat(inlineSpellings, map[bool][]spelling{true: coreSpellings}[s.core])
}

func (s *speller) all() []spelling {
	return slices.Concat(s.inline(), declaredSpellings, declaredSpellings, resourceSpellings, map[bool][]spelling{true: {enabledSpelling}}[s.enabled])
}

// spell passes expr through the given number of spellings.
func (s *speller) spell(expr string, times int, choices []spelling) string {
	for range times {
		s.names++
		quoted, _ := json.Marshal("${" + expr + "}") // a string always is
		chosen, fill := choices[s.IntN(len(choices))], strings.NewReplacer("«X»", expr, "«J»", string(quoted), "«N»", fmt.Sprint("n", s.names))
		if s.text.WriteString(fill.Replace(chosen.declare) + "\n"); chosen.inJSON != "" {
			s.inJSON = append(s.inJSON, fill.Replace(chosen.inJSON))
		}
		expr = fill.Replace(chosen.use)
	}
	return expr
}

// write returns the directory of the module, with more files.
func (s *speller) write(t *testing.T, more map[string]string) string {
	files := map[string]string{
		"main.tf": s.text.String() + `
variable "one" { default = 1 }
variable "on" { default = true }
locals {
  a    = "a"
  none = []
}`,
		"more.tf.json":      "[" + strings.Join(s.inJSON, ",\n") + "]",
		"pass/main.tf":      "variable \"v\" {}\noutput \"out\" { value = var.v }",
		"json/main.tf.json": `{"variable": {"v": {}}, "output": {"out": {"value": "${var.v}"}}}`,
		"optional/main.tf": `variable "v" { type = object({ given = any, n = optional(number, 1) }) }
			output "out" { value = try(var.v.n, 0) == 1 ? var.v.given : null }`,
		"nullable/main.tf": `variable "v" {}
			variable "on" {
			  default  = true
			  nullable = false
			}
			output "out" { value = var.on == null ? null : var.v }`,
	}
	maps.Copy(files, more)
	return testenv.Files(t, files)
}
