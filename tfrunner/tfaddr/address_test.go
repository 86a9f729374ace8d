package tfaddr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

var addresses = map[string]tfaddr.Address{
	`a.b`:             {Type: "a", Name: "b"},
	`a.b[12]`:         {Type: "a", Name: "b", Key: tfaddr.Index(12)},
	`a.b["12"]`:       {Type: "a", Name: "b", Key: tfaddr.Name("12")},
	`a.b[""]`:         {Type: "a", Name: "b", Key: tfaddr.Name("")},
	`a.b["x.y[0]"]`:   {Type: "a", Name: "b", Key: tfaddr.Name("x.y[0]")},
	`a.b["\"\\\n"]`:   {Type: "a", Name: "b", Key: tfaddr.Name("\"\\\n")},
	`a.b["$${x}%%{"]`: {Type: "a", Name: "b", Key: tfaddr.Name("${x}%{")},
	`a.名前["日本"]`:      {Type: "a", Name: "名前", Key: tfaddr.Name("日本")},
	`data.a.data`:     {Mode: tfaddr.Data, Type: "a", Name: "data"},
	`ephemeral.a.b-c`: {Mode: tfaddr.Ephemeral, Type: "a", Name: "b-c"},
	`module.module.module.m["module.x"].data.a.module[0]`: {
		Module: `module.module.module.m["module.x"]`, Mode: tfaddr.Data, Type: "a", Name: "module", Key: tfaddr.Index(0),
	},
}

func TestParse(t *testing.T) {
	for text, want := range addresses {
		got, err := tfaddr.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, text, got.String())
	}
}

func TestSpellingsOfOneAddressAreEqual(t *testing.T) {
	want := mustParse(t, `module.m["é"].module.n[1].a.b["é"]`)
	assert.Equal(t, want, mustParse(t, `module.m["\u00e9"].module.n[01].a.b["\u00e9"]`))
	assert.Equal(t, want, mustParse(t, "module.m[\"e\u0301\"].module.n[1].a.b[\"e\u0301\"]"))
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		``:                "want a name at the end",
		`aws_vpc`:         "want a dot and the resource's name at the end",
		`module.m`:        "want a name at the end",
		`a.b.id`:          "unexpected `.id`",
		`a.b[eu]`:         "want an index or a key in double quotes before `eu]`",
		`a.b[-1]`:         "want an index or a key in double quotes before `-1]`",
		`a.b[9999999999]`: "want an index or a key in double quotes before `9999999999]`",
		`a.b[*]`:          "want an index or a key in double quotes before `*]`",
		`a.b[0`:           "want ] at the end",
		`a.b["x]`:         "a key has no closing quote",
		`a.b["${x}"]`:     `a key is not a valid string: write \\ for \ and $${ for ${`,
	} {
		_, err := tfaddr.Parse(text)
		assert.EqualError(t, err, "address `"+text+"`: "+want)
	}
}

func TestBlockAndCalls(t *testing.T) {
	a := mustParse(t, `module.m["a.b"].module.n[2].data.a.b[0]`)
	assert.Equal(t, "module.m.module.n.data.a.b", a.Block().String())
	assert.Equal(t, []tfaddr.Call{{Name: "m", Key: tfaddr.Name("a.b")}, {Name: "n", Key: tfaddr.Index(2)}}, a.Module.Calls())
	assert.Equal(t, a.Module, tfaddr.ModuleOf(a.Module.Calls()...))
}

func FuzzParse(f *testing.F) {
	for text := range addresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := tfaddr.Parse(text)
		if err != nil {
			return
		}
		require.Equal(t, a, mustParse(t, a.String()))
		pattern, err := tfaddr.ParsePattern(text)
		require.NoError(t, err)
		require.True(t, pattern.Match(a), "an address is a pattern for itself")
		require.True(t, pattern.Block().Match(a.Block()))
	})
}

func mustParse(t *testing.T, text string) tfaddr.Address {
	t.Helper()
	a, err := tfaddr.Parse(text)
	require.NoError(t, err)
	return a
}
