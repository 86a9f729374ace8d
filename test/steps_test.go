package test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestSteps(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	tf := tftest.New(t, tfrunner.Config{Dir: "testdata/steps/v1", Env: cloud.Env()})

	tf.Apply()
	tf.SetVars(tfvars.Values{"size": "large"})
	tf.Apply(expect.Action("fake_object.server", tfplan.Update))
	tf.State(expect.Attr("fake_object.server", "value", "large"))

	tf.SetModule(tfrunner.Module{Dir: "testdata/steps/v2"})
	tf.Plan(expect.NoReplace(), expect.NoDestroy())

	tf.SetModule(tfrunner.Module{Dir: "testdata/steps/v2-careless"})
	assert.ErrorContains(t, tf.Plan().Check(expect.NoDestroy()), "fake_object.server")

	tf.Destroy() // with the module that was last applied
	assert.Empty(t, cloud.Objects())
}

func TestOneSandboxFeedsAnother(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	t.Run("chain", func(t *testing.T) {
		network := tftest.New(t, tfrunner.Config{Dir: "testdata/steps/v1", Env: cloud.Env()})
		network.Apply()

		app := tftest.New(t, tfrunner.Config{
			Dir:  "testdata/steps/v1",
			Env:  cloud.Env(),
			Vars: []tfvars.Source{tfvars.Values{"name": "on-" + tftest.Output[string](network, "id")}},
		})
		app.Apply()
	})

	assert.Equal(t, []string{"on-server", "server"}, cloud.Names("delete"))
}

func TestExpectedFailures(t *testing.T) {
	t.Parallel()
	tf := tftest.New(t, tfrunner.Config{Dir: "testdata/steps/failing", Env: testenv.NewCloud(t).Env()})

	tf.SetVars(tfvars.Values{"port": 0})
	tf.PlanFails(tftest.Failure{Variable: "port", Text: "must be positive"})

	tf.SetVars(tfvars.Values{"port": 70000})
	tf.PlanFails(tftest.Failure{Variable: "listen"}) // of the child module

	tf.SetVars(tfvars.Values{"port": 22})
	tf.PlanFails(tftest.Failure{Address: "module.server.fake_object.this", Text: "is for SSH"})

	tf.SetVars(tfvars.Values{"port": 666})
	tf.ApplyFails(tftest.Failure{Address: "module.*.fake_object.*", Text: "Injected failure"})
}

func TestWarnings(t *testing.T) {
	t.Parallel()
	cfg := tfrunner.Config{Dir: fakeModule(t, `
resource "fake_object" "a" {
  name    = "a"
  warning = "Going away"
}`)}
	lenient := tftest.New(t, cfg)
	lenient.Plan()
	if warnings := lenient.Warnings(); assert.Len(t, warnings, 1) {
		assert.Equal(t, "Going away", warnings[0].Summary)
		assert.Equal(t, "fake_object.a", warnings[0].Address)
	}

	cfg.WarningsAsErrors = true
	tftest.New(t, cfg).PlanFails(tftest.Failure{Text: "Going away"})
}

func TestEveryExample(t *testing.T) {
	t.Parallel()
	tftest.PlanExamples(t, tfrunner.Config{Dir: "testdata/steps"}, expect.Count("**.fake_object.*", 1))
}

func TestEveryExampleApplies(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	t.Run("examples", func(t *testing.T) {
		tftest.ApplyExamples(t, tfrunner.Config{Dir: "testdata/steps/examples", Env: cloud.Env()})
	})
	assert.Empty(t, cloud.Objects())
	assert.ElementsMatch(t, []string{"server", "large"}, cloud.Names("create"))
}
