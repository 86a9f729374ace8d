package mockset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestSpreadMarksWhatAMadeUpValueDecides(t *testing.T) {
	type output struct {
		expression, value string
		madeUp            bool
	}
	outputs := []output{
		{`data.d.a.size + 1`, `2`, true}, {`data.d.a.size > 5 ? "big" : "small"`, `"small"`, true}, {`resource.r.off != null`, `false`, true},
		{`[data.d.a.text, "own"][0]`, `"made-up-text"`, true}, {`sort([data.d.a.text, "own"])[1]`, `"own"`, true}, {`new_kind.of.thing`, `1`, true},
		{`tolist(toset([data.d.a.text, "own"]))[1]`, `"own"`, true}, {`[for s in setunion([data.d.a.text], ["own"]) : s][1]`, `"own"`, true},
		{`element(values({ (data.d.a.text) = "a", own = "own" }), 1)`, `"own"`, true}, {`{ for s in toset(["own"]) : s => s }["own"]`, `"own"`, false},
		{`[data.d.a.text, "own"][1]`, `"own"`, false}, {`upper(data.d.a.name)`, `"OWN"`, false}, {`true ? "own" : data.d.a.size`, `"own"`, false},
	}
	text, changes := "data \"d\" \"a\" {}\nresource \"r\" \"off\" {\nlifecycle { enabled = data.d.a.size > 5 }\n}\n", []string{}
	for i, o := range outputs {
		text += fmt.Sprintf("output \"o%d\" { value = %s }\n", i, o.expression)
		changes = append(changes, fmt.Sprintf(`"o%d": {"actions": ["create"], "after": %s}`, i, o.value))
	}
	tree, err := source.LoadTree(testenv.Files(t, map[string]string{"main.tf": text}), source.Options{})
	require.NoError(t, err)
	plan, err := tfplan.Parse([]byte(`{"format_version": "1.2", "planned_values": {}, "output_changes": {` + strings.Join(changes, ",") + `}}`))
	require.NoError(t, err)

	m := marker{plan: plan, madeUp: map[tfaddr.Address][]madeUpValue{}}
	var counted []tfaddr.Address
	m.mark, _, _ = plan.MarkMadeUp(func(string) string { return "" })
	m.markCount = func(_ string, blocks []tfaddr.Address) { counted = append(counted, blocks...) }
	block := tfaddr.Address{Mode: tfaddr.Data, Type: "d", Name: "a"}
	for name, given := range map[string]any{"size": 1, "text": "made-up-text"} {
		value, err := tfplan.ValueOf(given)
		require.NoError(t, err)
		place := mock.Place{Path: tfaddr.Path{tfaddr.Name(name)}, Origin: madeup.Origin{Kind: "data", Type: "d", Attribute: name}}
		m.madeUp[block] = append(m.madeUp[block], madeUpValue{value, place})
	}
	m.spreadValues(tree)

	for i, o := range outputs {
		assert.Equal(t, o.madeUp, plan.Outputs()[fmt.Sprint("o", i)].IsMadeUp(), o.expression)
	}
	assert.Equal(t, "[r.off]", fmt.Sprint(counted))
}
