package tfvars_test

import (
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestGoValues(t *testing.T) {
	t.Parallel()
	type origin struct {
		Host   string `json:"host"`
		Port   int    `json:"port,omitempty"`
		Hidden string `json:"-"`
	}
	tests := []struct {
		value any
		want  string
	}{
		{nil, "null"},
		{(*origin)(nil), "null"},
		{[]string(nil), "[]"},
		{map[string]int(nil), "{}"},
		{&origin{Host: "a", Hidden: "b"}, "{\n  host = \"a\"\n}"},
		{map[int]bool{1: true}, "{\n  \"1\" = true\n}"},
		{uint64(1<<63 + 1), "9223372036854775809"},
		{new(big.Int).Lsh(big.NewInt(1), 100), "1267650600228229401496703205376"},
		{*big.NewInt(7), "7"},
		{big.NewFloat(0.5), "0.5"},
		{big.NewRat(1, 10), "0.1"},
		{0.1, "0.1"},
		{float32(0.1), "0.1"},
		{json.Number("3.141592653589793238462643383279"), "3.141592653589793238462643383279"},
		{json.RawMessage(`["raw"]`), "[\n  \"raw\",\n]"},
		{cty.SetVal([]cty.Value{cty.True}), "[\n  true,\n]"},
		{netip.MustParsePrefix("10.0.0.0/8"), `"10.0.0.0/8"`},
		{time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), `"2030-01-02T03:04:05Z"`},
		{"${x} %{ \"C:\\temp\"\n日本", `"$${x} %%{ \"C:\\temp\"\n日本"`},
	}
	for _, tt := range tests {
		rendered, err := tfvars.Values{"v": tt.value}.Render(tfvars.HCL)
		if assert.NoError(t, err, "%T", tt.value) {
			assert.Equal(t, "v = "+tt.want+"\n", string(rendered), "%T", tt.value)
		}
	}
}

func TestGoValuesThatTerraformHasNot(t *testing.T) {
	t.Parallel()
	cycle := map[string]any{}
	cycle["again"] = cycle
	for _, value := range []any{
		func() {}, time.Second, make(chan int), math.NaN(), math.Inf(1), "\xff", cycle, json.Number("1e9999"), json.Number("one"),
		cty.UnknownVal(cty.String), cty.StringVal("a").Mark("m"), struct{ unexported int }{1},
	} {
		_, err := tfvars.Values{"v": value}.Render(tfvars.JSON)
		assert.ErrorContains(t, err, "render variable v: ", "%T", value)
	}
	_, err := tfvars.Values{"a b": 1}.Render(tfvars.HCL)
	assert.EqualError(t, err, `render variables: "a b" is not a valid name`)
}

func TestRenderIsSortedAndLeavesDefaultsToTheModule(t *testing.T) {
	set, err := resolveIn(t, files{"main.tf": declare("zone") + declare("a", "type = map(string)") + declare("d", "default = 1")},
		tfvars.Flag("zone=b"), tfvars.Flag(`a={ y = 1, for = null }`))
	require.NoError(t, err)
	assert.Equal(t, "a = {\n  \"for\" = null\n  y     = 1\n}\nzone = \"b\"\n", string(set.Render(tfvars.HCL)))
	assert.Equal(t, "{\n  \"a\": {\n    \"for\": null,\n    \"y\": 1\n  },\n  \"zone\": \"b\"\n}\n", string(set.Render(tfvars.JSON)))
}
