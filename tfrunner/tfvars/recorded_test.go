package tfvars_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/varcases"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestRecordedCases(t *testing.T) {
	t.Parallel()
	cases := varcases.All(t)
	require.Len(t, cases, 81)
	for _, c := range cases {
		if c.NeedsTerraform() {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			checkRecorded(t, c, false)
			if answer, ok := c.Differs["tofu-1.11.5"]; ok {
				c.Answer = answer
			}
			checkRecorded(t, c, true)
		})
	}
}

func checkRecorded(t *testing.T, c varcases.Case, tofu bool) {
	dir := c.Write(t)
	set, err := tfvars.Resolve(tfvars.Module{Dir: dir, OpenTofu: tofu}, c.Sources(dir)...)
	if c.WantError != "" {
		assert.Equal(t, c.Summary(), problems(t, err)[0].Summary)
		return
	}
	require.NoError(t, err)
	assert.Equal(t, c.Want, decoded(t, set))
	checkEvaluatorAgrees(t, dir, tofu, set)
	if c.WantWarning != "" {
		require.NotEmpty(t, set.Warnings())
		assert.Equal(t, c.WantWarning, set.Warnings()[0].Summary)
	}
}

// The evaluator converts variables as cty does, since it meets unknown values too. Both ways must give the same.
func checkEvaluatorAgrees(t *testing.T, dir string, tofu bool, set *tfvars.Set) {
	tree, err := source.LoadTree(dir, source.Options{Tofu: tofu})
	require.NoError(t, err)
	scope := eval.Root(tree, set.Render(tfvars.JSON))
	for _, v := range set.Variables() {
		want, err := tfvars.Values{"v": v.Value}.Render(tfvars.JSON)
		require.NoError(t, err)
		got, err := tfvars.Values{"v": scope.Named(source.Ref{Kind: "variable", Name: v.Name})}.Render(tfvars.JSON)
		require.NoError(t, err, v.Name)
		assert.Equal(t, string(want), string(got), v.Name)
	}
}

func problems(t *testing.T, err error) []tfvars.Problem {
	t.Helper()
	var mistakes *tfvars.Error
	require.ErrorAs(t, err, &mistakes)
	return mistakes.Problems
}

// decoded returns every value in clear.
func decoded(t *testing.T, set *tfvars.Set) map[string]any {
	t.Helper()
	values := map[string]any{}
	for _, v := range set.Variables() {
		var value any
		require.NoError(t, v.Value.Decode(&value))
		values[v.Name] = value
	}
	return values
}
