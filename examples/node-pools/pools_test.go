// Package pools shows how a count index shift is caught, and mended with the moved blocks that the plan suggests.
package pools

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestDroppingGreenSparesBlue(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, tfrunner.Config{Dir: "counted"})
	tf.Apply(expect.Count("terraform_data.pool", 3))
	before := tftest.Output[map[string]string](tf, "ids")

	// Without green, blue slides from [2] to [1], and is destroyed and made again.
	withoutGreen := tfvars.Values{"pools": []string{"red", "blue"}}
	tf.SetVars(withoutGreen)
	plan := tf.Plan(
		expect.Action("terraform_data.pool[1]", tfplan.Replace),
		expect.Action("terraform_data.pool[2]", tfplan.Delete),
	)
	suggestions := plan.SuggestMoves()
	require.Len(t, suggestions, 1)
	t.Logf("%s:\n%s", suggestions[0].Explanation, suggestions[0].HCL())

	// Follow the advice: go over to for_each, and add the moved blocks.
	mended := t.TempDir()
	require.NoError(t, os.CopyFS(mended, os.DirFS("keyed")))
	require.NoError(t, os.WriteFile(filepath.Join(mended, "moved.tf"), []byte(suggestions[0].HCL()), 0o644))
	tf.SetModule(tfrunner.Module{Dir: mended, Vars: []tfvars.Source{withoutGreen}})
	tf.Apply(
		expect.Moved("terraform_data.pool[2]", `terraform_data.pool["blue"]`),
		expect.Action(`terraform_data.pool["green"]`, tfplan.Delete),
		expect.NoReplace(),
		expect.NoMissingMoves(),
	)

	delete(before, "green")
	assert.Equal(t, before, tftest.Output[map[string]string](tf, "ids"), "red and blue are the objects they were")
	tf.Plan(expect.NoChanges())
}
