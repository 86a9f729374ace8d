package tffunc

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
)

func parse(t *testing.T, text string) hcl.Expression {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	require.Empty(t, diags)
	return expr
}

func TestRunawayExpressionsAreRefused(t *testing.T) {
	doubled := func(body string) string {
		return `[for a in ["aaaaaaaa"] : ` + strings.Repeat("[for a in ["+body+"] : ", 40) + "a" + strings.Repeat("]", 41)
	}
	aliases := "a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n"
	for c := 'b'; c < 'p'; c++ {
		aliases += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 8) + "1]\n"
	}
	variables := map[string]cty.Value{
		"aliases": cty.StringVal(aliases), "deep": cty.StringVal(strings.Repeat("[", 3_000_000)), "long": cty.StringVal(strings.Repeat("a", 100_000)),
	}
	for _, text := range []string{
		`[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]`,
		`setproduct(range(1000), range(1000), range(1000))`,
		`indent(100000000000, "a\nb")`,
		`format("%999999999999d", 1)`, `formatlist("%9999999d", range(1000))`,
		`replace(long, "", long)`, `replace(long, "/a/", long)`, `join(long, split("", long))`, `distinct(split("", long))`,
		`yamldecode(aliases)`, `yamldecode(deep)`, `jsondecode(deep)`, `"x${1e99999999}"`,
		doubled(`"${a}${a}"`), doubled(`[a, a]`),
		`!can(indent(100000000000, "a\nb"))`, `try(length([for a in range(1000) : setproduct(range(1000), range(1000))]), 0)`,
	} {
		_, diags := Bound(parse(t, text)).Value(variables)
		assert.ErrorContains(t, diags, "the limit of 1,000,000 values", "%.80s", text)
	}
}

func TestWorkBelowTheLimitIsDone(t *testing.T) {
	bounded := Bound(parse(t, `length(flatten([for a in range(n) : [for b in range(n) : "${a}-${b}" if can(b + 1)]]))`))
	for range 2 {
		got, diags := bounded.Value(map[string]cty.Value{"n": cty.NumberIntVal(100)})
		require.Empty(t, diags)
		assert.True(t, got.RawEquals(cty.NumberIntVal(10_000)))
	}
}

func TestAResultThatIsTooLargeIsUnknownInAModule(t *testing.T) {
	got, diags := parse(t, `try(indent(100000000000, "a\nb"), "")`).Value(&hcl.EvalContext{Functions: Pure()})
	require.Empty(t, diags)
	assert.False(t, got.IsKnown())
}

func TestMarksPassThroughTheFunctions(t *testing.T) {
	ctx := &hcl.EvalContext{Functions: Pure(), Variables: map[string]cty.Value{"s": cty.StringVal("a").Mark("secret")}}
	for _, text := range []string{`format("%s", s)`, `join("", [s])`, `lookup({}, "a", s)`, `coalesce("", s)`, `yamlencode([s])`, `setproduct([s], [1])`} {
		got, diags := parse(t, text).Value(ctx)
		require.Empty(t, diags)
		assert.True(t, got.ContainsMarked(), text)
	}
}
