package bench

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/gruntwork-io/terratest/modules/logger"
	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/terratestcompat"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// TestBothLibrariesGetTheSameChangesAndOutputs shows that the benchmarks compare like with like.
func TestBothLibrariesGetTheSameChangesAndOutputs(t *testing.T) {
	t.Parallel()
	theirCloud, ourCloud := testenv.NewCloud(t), testenv.NewCloud(t)
	options := &terraform.Options{
		TerraformBinary: testenv.Engine(t).Path,
		TerraformDir:    t.TempDir(),
		Vars:            map[string]any{"ports": map[string]int{"web": 443, "ssh": 22}},
		EnvVars:         theirCloud.Env(),
		PlanFilePath:    "saved.tfplan",
		Logger:          logger.Discard,
	}
	require.NoError(t, os.CopyFS(options.TerraformDir, os.DirFS("testdata/parity")))

	cfg, err := terratestcompat.Config(options)
	require.NoError(t, err)
	cfg.Env = ourCloud.Env()
	tf := tftest.New(t, cfg)
	plan := tf.Plan()
	_, err = tf.Runner().Apply(t.Context(), plan)
	require.NoError(t, err)

	theirs := terraform.InitAndPlanAndShowWithStructContext(t, t.Context(), options).RawPlan
	terraform.ApplyContext(t, t.Context(), options)
	ours, err := plan.Raw()
	require.NoError(t, err)
	same := func(want, got any) {
		wantJSON, _ := json.Marshal(want)
		gotJSON, _ := json.Marshal(got)
		assert.JSONEq(t, string(wantJSON), string(gotJSON))
	}
	require.Len(t, theirs.ResourceChanges, 3)
	same(theirs.ResourceChanges, ours.ResourceChanges)
	same(theirs.OutputChanges, ours.OutputChanges)
	assert.Equal(t, theirCloud.Objects(), ourCloud.Objects())

	outputs := terraform.OutputAllContext(t, t.Context(), options)
	require.Len(t, outputs, 3)
	for name, want := range outputs {
		same(want, tftest.Output[any](tf, name))
	}
}
