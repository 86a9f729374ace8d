package tftest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func oneObject(t *testing.T) (tfrunner.Config, *testenv.Cloud) {
	cloud := testenv.NewCloud(t)
	return tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + `
variable "name" {
  default = "a"
  validation {
    condition     = var.name != ""
    error_message = "The name is empty."
  }
}
resource "fake_object" "a" { name = var.name }
output "name" { value = fake_object.a.id }`})}, cloud
}

func TestLogIsShortOnSuccessAndFullOnFailure(t *testing.T) {
	t.Parallel()
	cfg, cloud := oneObject(t)
	log, failed := spyOn(t, func(t testing.TB) { tftest.New(t, cfg).Apply() })
	assert.False(t, failed)
	assert.Regexp(t, `^applied: .*\ndestroyed .*\n$`, log)

	log, failed = spyOn(t, func(t testing.TB) {
		tf := tftest.New(t, cfg)
		tf.Apply()
		tftest.Output[string](tf, "names")
	})
	assert.True(t, failed)
	assert.Contains(t, log, `no output "names"; did you mean "name"?`)
	assert.Contains(t, log, "fake_object.a: create finished")
	assert.Empty(t, cloud.Objects())
}

func TestWhatFailsATest(t *testing.T) {
	t.Parallel()
	unnamed := tfvars.Values{"name": ""}
	for want, body := range map[string]func(*tftest.Sandbox){
		"want delete":      func(tf *tftest.Sandbox) { tf.Apply(expect.Action("fake_object.a", tfplan.Delete)) },
		"has the sandbox":  func(tf *tftest.Sandbox) { tftest.Output[string](tf, "name") },
		"undeclared":       func(tf *tftest.Sandbox) { tf.SetVars(tfvars.Values{"names": "x"}) },
		"plan succeeded":   func(tf *tftest.Sandbox) { tf.PlanFails(tftest.Failure{Text: "anything"}) },
		"say which errors": func(tf *tftest.Sandbox) { tf.SetVars(unnamed); tf.PlanFails() },
		"an empty Failure": func(tf *tftest.Sandbox) { tf.SetVars(unnamed); tf.PlanFails(tftest.Failure{}) },
		"plan failed":      func(tf *tftest.Sandbox) { tf.SetVars(unnamed); tf.ApplyFails(tftest.Failure{Variable: "name"}) },
		"unexpected error": func(tf *tftest.Sandbox) { tf.SetVars(unnamed); tf.PlanFails(tftest.Failure{Variable: "other"}) },
		`no error has text "too long"`: func(tf *tftest.Sandbox) {
			tf.SetVars(unnamed)
			tf.PlanFails(tftest.Failure{Text: "is empty"}, tftest.Failure{Text: "too long"})
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			cfg, cloud := oneObject(t)
			log, failed := spyOn(t, func(t testing.TB) { body(tftest.New(t, cfg)) })
			assert.True(t, failed)
			assert.Contains(t, log, want)
			assert.Empty(t, cloud.Names("create"))
		})
	}
}

func TestForFailsTheSubtestAlone(t *testing.T) {
	t.Parallel()
	cfg, _ := oneObject(t)
	tf := tftest.New(t, cfg)
	log, failed := spyOn(t, func(t testing.TB) { tf.For(t).Plan(expect.NoChanges()) })
	assert.True(t, failed)
	assert.Contains(t, log, "fake_object.a")
}

func TestFailedTeardownFailsTheTest(t *testing.T) {
	t.Parallel()
	cfg, cloud := oneObject(t)
	cloud.Fail("delete")
	log, failed := spyOn(t, func(t testing.TB) { tftest.New(t, cfg).Apply() })
	assert.True(t, failed)
	assert.Contains(t, log, "still alive:\n  fake_object.a")
	assert.Contains(t, log, "run: tfrunner sweep ")
}

func TestKeepOnFailureAndResume(t *testing.T) {
	t.Setenv("TFRUNNER_KEEP", "failed")
	cfg, cloud := oneObject(t)
	run := func(check tfplan.Check, then func(testing.TB)) (string, bool) {
		return spyOn(t, func(t testing.TB) {
			cfg.Vars = []tfvars.Source{tfvars.Values{"name": tftest.UniqueName(t)}}
			tftest.New(t, cfg).Apply(check)
			then(t)
		})
	}

	log, _ := run(expect.Action("fake_object.a", tfplan.Create), func(t testing.TB) { t.Error("a bug") })
	assert.Contains(t, log, "kept the sandbox for the next run; to destroy it, run: tfrunner sweep ")
	require.Len(t, cloud.Objects(), 1)

	log, _ = run(expect.NoChanges(), func(testing.TB) { panic("another bug") })
	assert.Contains(t, log, "kept the sandbox")
	assert.Contains(t, log, "all that the sandbox did")

	cfg.Keep = true
	run(expect.NoChanges(), func(testing.TB) {})
	require.Len(t, cloud.Objects(), 1, "Config.Keep holds for a test that passes too")

	cfg.Keep = false
	log, failed := run(expect.NoChanges(), func(testing.TB) {})
	assert.False(t, failed, log)
	assert.NotContains(t, log, "kept")
	assert.Empty(t, cloud.Objects())

	t.Setenv("TFRUNNER_KEEP", "sometimes")
	log, _ = spyOn(t, func(t testing.TB) { tftest.New(t, cfg) })
	assert.Contains(t, log, "want always, failed or never")
}

func TestUniqueName(t *testing.T) {
	t.Parallel()
	t.Run("网络/"+strings.Repeat("Long_", 9), func(t *testing.T) {
		name := tftest.UniqueName(t)
		assert.Regexp(t, `^tf-uniquename-[0-9a-f]{10}$`, name)
		assert.NotEqual(t, name, tftest.UniqueName(t))
	})
}
