package vars

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"pgregory.net/rapid"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still give another
		panic(err)
	}
}

func drawType(t *rapid.T, depth int) cty.Type {
	switch kind := rapid.IntRange(0, 2+min(depth, 1)*5).Draw(t, "kind"); kind {
	case 3:
		return cty.Set(drawType(t, depth-1))
	case 4:
		return cty.List(drawType(t, depth-1))
	case 5:
		return cty.Map(drawType(t, depth-1))
	case 6:
		return cty.Tuple([]cty.Type{drawType(t, depth-1)})
	case 7:
		return cty.Object(map[string]cty.Type{"b": drawType(t, depth-1), "a": drawType(t, depth-1)})
	default:
		return []cty.Type{cty.String, cty.Number, cty.Bool}[kind]
	}
}

// drawValue draws from few values, so that there are repeats and near misses.
func drawValue(t *rapid.T, typ cty.Type) cty.Value {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "text") }
	switch {
	case rapid.IntRange(0, 9).Draw(t, "null") == 9:
		return cty.NullVal(cty.DynamicPseudoType)
	case typ == cty.String:
		return cty.StringVal(pick("", "a", "a b", `a"`, "a\n", "B", "é", "~"))
	case typ == cty.Number:
		return cty.MustParseNumberVal(pick("0", "2", "10", "-1", "1.5", "1e9", "9999999999", "1e10", "123456789012", "123456789013"))
	case typ == cty.Bool:
		return cty.BoolVal(pick("yes", "") != "")
	case typ.IsTupleType():
		return cty.TupleVal([]cty.Value{drawValue(t, typ.TupleElementType(0))})
	case typ.IsObjectType():
		return cty.ObjectVal(map[string]cty.Value{"a": drawValue(t, typ.AttributeType("a")), "b": drawValue(t, typ.AttributeType("b"))})
	}
	var elems []cty.Value
	byKey := map[string]cty.Value{}
	for range rapid.IntRange(0, 5).Draw(t, "length") {
		elems = append(elems, drawValue(t, typ.ElementType()))
		byKey[pick("x", "y", "x y")] = elems[len(elems)-1]
	}
	if typ.IsMapType() {
		return cty.ObjectVal(byKey)
	}
	return cty.TupleVal(elems)
}

func TestSetsAreListedAsCtyListsThem(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		typ := cty.Set(drawType(t, 2))
		given := drawValue(t, typ)
		want, err := convert.Convert(given, typ)
		require.NoError(t, err)
		got, report := conform(given, typ, nil, false)
		require.Empty(t, report.faults)
		require.False(t, got.Type().IsSetType())
		require.Equal(t, string(printer{}.print(want)), string(printer{}.print(got)))
	})
}
