package inputs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// These tests need no Terraform: they take every input to plan.

func searchOf(t *testing.T, text string, seed uint64) *Search {
	dir := testenv.Files(t, map[string]string{"main.tf": text})
	tree, err := source.LoadTree(dir, source.Options{})
	require.NoError(t, err)
	set, err := tfvars.Resolve(tfvars.Module{Dir: dir})
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(seed, 0))
	s, err := NewSpace(forecast.New(tree), set, Options{}, random)
	require.NoError(t, err)
	return NewSearch(s, random)
}

func (s *Search) take(n int) (all []Input) {
	for batch := []Input{{}}; len(batch) > 0; batch = s.Next(min(4, n-len(all))) {
		for _, in := range batch {
			s.Record(in, true)
		}
		all = append(all, batch...)
	}
	return all
}

func switches(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "variable \"s%d\" { default = false }\nresource \"a\" \"r%[1]d\" { count = var.s%[1]d ? 1 : 0 }\n", i)
	}
	return text.String()
}

func TestEveryPairOfFiveHundredSwitchesIsTried(t *testing.T) {
	t.Parallel()
	const n = 500
	var seen [n][n][4]bool
	for _, in := range searchOf(t, switches(n), 0).take(100) {
		var on [n]int
		for i := range on {
			on[i] = len(in.Only([]string{fmt.Sprint("s", i)}))
		}
		for i := range on {
			for j := range i {
				seen[i][j][2*on[i]+on[j]] = true
			}
		}
	}
	for i := range n {
		for j := range i {
			if slices.Contains(seen[i][j][:], false) {
				t.Fatalf("s%d and s%d were tried only as %v", i, j, seen[i][j])
			}
		}
	}
}

func TestTheSearchRepeats(t *testing.T) {
	t.Parallel()
	text := switches(10) + `variable "o" {
  type    = map(object({ a = optional(bool), b = optional(list(number)), c = optional(string) }))
  default = {}
}`
	keys := func(seed uint64) (all []string) {
		s := searchOf(t, text, seed)
		for _, in := range s.take(20) {
			all = append(all, s.Key(in))
		}
		return all
	}
	assert.Equal(t, keys(1), keys(1))
	assert.NotEqual(t, keys(1), keys(2))
}

func TestASmallModuleIsExhaustedButForWhatItRejects(t *testing.T) {
	t.Parallel()
	assert.Len(t, searchOf(t, switches(3)+`output "o" {
  value = 1
  precondition { condition = !(var.s0 && var.s1) }
}`, 0).take(100), 6)
}

func TestChoices(t *testing.T) {
	t.Parallel()
	const text, list = "type = string\ndefault = \"a\"\n", "type = list(string)\ndefault = []\n"
	for name, c := range map[string]struct{ variable, use, want string }{
		"a bool is not null":    {"default = true", "", `[false]`},
		"null if it says so":    {"default = true\nnullable = true", "", `[<nil> false]`},
		"null if it is tested":  {"default = true", "var.v == null", `[<nil> false]`},
		"never if it says not":  {"default = true\nnullable = false", "var.v == null", `[false]`},
		"null if others say no": {"default = true\n}\nvariable \"w\" {\ndefault = 1\nnullable = false", "", `[<nil> false]`},
		"comparisons":           {text, `var.v == "b" || "c" != var.v`, `[b c ]`},
		"map keys, and no more": {text, `{ a = 1, b = 2 }[lower(var.v)]`, `[b]`},
		"a parsed string":       {text, `split(":", var.v)[0]`, `[]`},
		"a validation":          {text + `validation { condition = contains(["a", "z"], var.v) }`, "", `[z]`},
		"a pattern":             {text + `validation { condition = can(regex("^(a|gp[23])$", var.v)) }`, "", `[gp2 gp3]`},
		"limits":                {"default = 4\nvalidation { condition = var.v > 2 && var.v <= 9 }", "", `[3 9 5]`},
		"lengths":               {list + "validation { condition = length(var.v) % 2 == 0 }", "length(var.v) > 3", `[[my-v my-v-2] [my-v my-v-2 my-v-3 my-v-4]]`},
		"a form":                {list + "validation { condition = length(var.v) < 2 }", "[for c in var.v : cidrhost(c, 1)]", `[[10.1.0.0/16]]`},
		"a number in a string":  {list + "validation { condition = length(var.v) < 2 }", `cidrsubnet("10.0.0.0/8", 8, var.v[0])`, `[[1]]`},
		"optional attributes":   {"type = object({ on = optional(bool) })\ndefault = {}", "", `[map[on:true] map[on:false]]`},
	} {
		s := searchOf(t, fmt.Sprintf("variable \"v\" {\n%s\n}\nlocals { use = [%s] }", c.variable, c.use), 0)
		got := []any{}
		for _, choice := range s.byName["v"].choices[1:] {
			got = append(got, plain(choice.value, func(text string) string { return text }))
		}
		assert.Equal(t, c.want, fmt.Sprint(got), name)
	}
}

func TestAProvidersComplaintCorrectsTheGuesses(t *testing.T) {
	t.Parallel()
	for complaint, want := range map[string]string{
		`expected class to be one of ["HOT" "COLD"], got my-class`: "HOT",
		"Given Value: my-class\nValid Values: [WARM COOL]":         "WARM",
		`expected days to be in the range (30 - 90), got 1`:        "30",
		`"my-class" is an invalid ARN`:                             "",
	} {
		s := searchOf(t, "variable \"v\" {\ntype = list(object({ class = optional(string), days = optional(number) }))\ndefault = []\n}", 0)
		v := s.byName["v"]
		both := slices.IndexFunc(v.choices, func(c *choice) bool {
			return strings.Contains(c.value.GoString(), `"my-class"), "days":cty.NumberIntVal(1)`)
		})
		require.True(t, s.Correct(Input{"v": v.choices[both].value}, BadValue, complaint, ""), complaint)
		var all string
		for _, c := range v.choices {
			all += c.value.GoString()
			assert.False(t, c.banned, "an optional attribute can be left out")
		}
		assert.Contains(t, all, want)
		assert.Equal(t, want == "30", strings.Contains(all, "my-class"), complaint)
	}
}

func TestAMendSuppliesTheAttributeThatIsMissing(t *testing.T) {
	t.Parallel()
	s := searchOf(t, "variable \"v\" {\ntype = list(object({ cidr = optional(string), port = optional(number) }))\ndefault = []\n}", 0)
	in := Input{"v": cty.TupleVal([]cty.Value{cty.EmptyObjectVal})}
	for range 10 {
		mended := s.Mend(in, []string{"v"}, "Missing required argument", "one of `cidr,self` must be specified", s.random, func(Input) bool { return true })
		require.Positive(t, mended["v"].LengthInt())
		for _, rule := range mended["v"].AsValueSlice() {
			assert.Contains(t, rule.AsValueMap(), "cidr")
		}
	}
}

func TestALookupTableKeepsItsEntries(t *testing.T) {
	t.Parallel()
	s := searchOf(t, `
variable "ports" {
  type    = map(number)
  default = { http = 80, ssh = 22 }
}
variable "service" { default = "http" }
output "port" { value = var.ports[var.service] }`, 0)
	for _, c := range s.byName["ports"].choices {
		assert.Contains(t, c.value.GoString(), `"ssh":cty.NumberIntVal(22)`)
	}
	assert.Equal(t, `cty.StringVal("ssh")`, s.byName["service"].choices[1].value.GoString())
}

func TestALikelyValueThatFitsAPatternIsEnough(t *testing.T) {
	t.Parallel()
	s := searchOf(t, `
variable "az" {
  type    = string
  default = null
}
locals { named = length(regexall("^[a-z]{2}-", var.az)) > 0 }`, 0)
	var got []string
	for _, c := range s.byName["az"].choices[1:] {
		got = append(got, c.value.AsString())
	}
	assert.Equal(t, []string{"us-east-1a", ""}, got)
}
