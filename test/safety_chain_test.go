package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

const (
	backendBlock = "terraform {\nbackend \"s3\" {}\n}\n"
	liveObject   = `resource "fake_object" "live" { name = "live" }` + "\n"
)

// handedOver runs a command of the engine that is to fail in a sandbox, as another tool would, and returns its output on one line.
func handedOver(t *testing.T, r *tfrunner.Runner, command string, args ...string) string {
	t.Helper()
	h, err := r.Handover(t.Context())
	require.NoError(t, err)
	cmd := exec.Command(h.Binary, append([]string{command, "-no-color", "-var-file=" + h.VarFile}, args...)...)
	cmd.Dir = h.Dir
	for name, value := range h.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	return strings.Join(strings.Fields(string(out)), " ")
}

func TestAnotherToolImportsNothing(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("live", "")
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, liveObject)})
	assert.Contains(t, handedOver(t, r, "import", "fake_object.live", "live"), "cannot import a real fake_object")
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"live"}, cloud.Objects())
}

func TestDeployedModuleIsNotAppliedThroughItsExample(t *testing.T) {
	t.Parallel()
	for sign, files := range map[string]map[string]string{
		`it has a backend "s3" block`:      {"backend.tf": backendBlock},
		"its a.tfstate cannot be read":     {"a.tfstate": "encrypted"},
		"it is the source of a deployment": {},
	} {
		cloud := testenv.NewCloud(t)
		files["main.tf"], files["example/main.tf"] = testenv.RequireFake+liveObject, `module "m" { source = "../" }`
		root := testenv.Files(t, files)
		r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: filepath.Join(root, "example"), Deployed: []string{root}})
		_, err := r.Deploy(t.Context())
		require.ErrorContains(t, err, "cannot apply module.m.fake_object.live: module.m looks deployed ("+sign)
		assert.Empty(t, cloud.Names("create"))
	}
}

func TestDeployedModuleInvokesNoAction(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.14", "99")
	testenv.NeedProviders(t, "local")
	ran := filepath.Join(t.TempDir(), "ran")
	cfg := tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}, Dir: testenv.Files(t, map[string]string{"main.tf": backendBlock + fmt.Sprintf(`
action "local_command" "touch" {
  config {
    command   = "touch"
    arguments = [%q]
  }
}
resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.touch]
    }
  }
}`, ran)})}
	_, err := newSandbox(t, cfg).Deploy(t.Context())
	require.ErrorContains(t, err, "cannot invoke the action local_command: the module looks deployed")
	assert.NoFileExists(t, ran)

	cfg.AllowDeployed = true
	mustDeploy(t, newSandbox(t, cfg))
	assert.FileExists(t, ran)
}

func TestSuiteOfADeployedModuleCreatesNothingReal(t *testing.T) {
	t.Parallel()
	const mock = `mock_provider "fake" {}` + "\n"
	cloud := testenv.NewCloud(t)
	files, err := runSuite(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf":            backendBlock + testenv.RequireFake + liveObject,
		"helper/main.tf":     testenv.RequireFake + `resource "fake_object" "a" { name = "helper" }`,
		"helper.tftest.hcl":  "run \"a\" {\nmodule { source = \"./helper\" }\n}\nrun \"b\" { command = plan }",
		"mocked.tftest.hcl":  mock + oneRun,
		"planned.tftest.hcl": `run "a" { command = plan }`,
		"real.tftest.hcl":    oneRun,
	})})
	require.ErrorContains(t, err, "cannot create a real fake_object: the module looks deployed")
	assert.Equal(t, []string{"helper"}, cloud.Names("create"))
	for _, f := range files {
		assert.Equal(t, f.Name != "real.tftest.hcl", f.Status == tfrunner.TestPassed, f.Name)
	}
}

// Terraform gives the real provider to a child that alone uses it, and OpenTofu the mock.
func TestSuiteWhoseMockDoesNotReachAChild(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "local")
	_, err := runSuite(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{
		"main.tf":      backendBlock + `module "m" { source = "./m" }`,
		"m/main.tf":    "terraform {\nrequired_providers { local = { source = \"hashicorp/local\" } }\n}\nresource \"local_file\" \"a\" {\nfilename = \"a\"\ncontent = \"a\"\n}",
		"a.tftest.hcl": `mock_provider "local" {}` + "\n" + oneRun,
	})})
	if testenv.Engine(t).Tofu {
		assert.NoError(t, err)
	} else {
		assert.ErrorContains(t, err, "cannot create a real local_file: the module looks deployed")
	}
}

func TestSuiteFilesTakeTurnsOnRealProviders(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Env: cloud.Env(), Suite: &tfrunner.Suite{Parallel: 2}, Dir: testenv.Files(t, map[string]string{
		"main.tf":      testenv.RequireFake + "resource \"fake_object\" \"a\" {\nname = \"same\"\ndelete_delay = \"500ms\"\n}",
		"a.tftest.hcl": oneRun, "b.tftest.hcl": oneRun,
	})}
	_, err := runSuite(t, cfg)
	require.NoError(t, err, "the name must be free for each")
	assert.Equal(t, []string{"same", "same"}, cloud.Names("create"))

	cfg.Suite.MockedOnly = true
	_, err = runSuite(t, cfg)
	require.ErrorIs(t, err, tfrunner.ErrNotMocked)
	assert.Len(t, cloud.Names("create"), 2)
}

func TestSuiteFilesRunBesideOneThatHasTheTurn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		other string
		asked bool
	}{"mocked": {`mock_provider "fake" {}`, false}, "asked": {`variables { name = "other" }`, true}} {
		cloud := testenv.NewCloud(t)
		release := cloud.Hold("held")
		_, err := runSuite(t, tfrunner.Config{
			Env: cloud.Env(), Suite: &tfrunner.Suite{Parallel: 2, ParallelReal: c.asked},
			OnEvent: func(e tfrunner.Event) {
				if e.Kind == tfrunner.TestFileFinished && e.Address == "b.tftest.hcl" {
					release()
				}
			},
			Dir: testenv.Files(t, map[string]string{
				"main.tf":      testenv.RequireFake + `variable "name" { default = "held" }` + "\n" + `resource "fake_object" "a" { name = var.name }`,
				"a.tftest.hcl": oneRun, "b.tftest.hcl": c.other + "\n" + oneRun,
			}),
		})
		require.NoError(t, err, name)
	}
}

func TestSuiteKeepsWhatASurvivorNeeds(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.7", "1.8")
	const database = "resource \"fake_object\" \"db\" {\nname = \"db\"\nvalue = %s\nfail_deletes = -1\n}\n"
	const key = `resource "fake_object" "key" { name = "key" }` + "\n" + `output "id" { value = fake_object.key.id }` + "\n"
	for name, files := range map[string]map[string]string{
		"in one module": {"main.tf": testenv.RequireFake + key + fmt.Sprintf(database, "fake_object.key.id"), "a.tftest.hcl": oneRun},
		"from a helper": {
			"main.tf": testenv.RequireFake + "variable \"key\" {}\n" + fmt.Sprintf(database, "var.key"), "setup/main.tf": testenv.RequireFake + key,
			"a.tftest.hcl": "run \"setup\" {\nmodule { source = \"./setup\" }\n}\nrun \"a\" {\nvariables { key = run.setup.id }\n}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := testenv.NewCloud(t)
			_, leak := leakOfSuite(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, files)})
			assert.Len(t, leak.Survivors, 2)
			assert.Equal(t, []string{"db", "key"}, cloud.Objects())
		})
	}
}

// leakOfSuite runs a suite whose cleanup fails, and returns what its teardown reports.
func leakOfSuite(t *testing.T, cfg tfrunner.Config) (files []tfrunner.TestFile, leak *tfrunner.LeakError) {
	t.Helper()
	testenv.NeedVersion(t, "1.7", "1.8")
	cfg.Suite = &tfrunner.Suite{}
	r, err := tfrunner.Sandbox(t.Context(), cfg)
	require.NoError(t, err)
	files, err = r.Test(t.Context())
	assert.Equal(t, tfrunner.ErrTestFailed, err)
	require.ErrorAs(t, r.Close(), &leak)
	return files, leak
}

func TestSuiteNamesTheProvisionersThatDidNotRun(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	const script = "resource \"terraform_data\" %q {\nprovisioner \"local-exec\" {\nwhen = destroy\ncommand = \"true\"\n}\n}\n"
	_, leak := leakOfSuite(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + fmt.Sprintf(script, "held") + fmt.Sprintf(script, "free") +
			"resource \"fake_object\" \"a\" {\nname = \"a\"\nfail_deletes = 1\ndepends_on = [terraform_data.held]\n}",
		"a.tftest.hcl": oneRun,
	})})
	assert.Equal(t, []tfrunner.Object{{Address: "terraform_data.held"}}, leak.SkippedProvisioners)
	assert.Empty(t, cloud.Objects())
}

func TestMockedCloudIsOutOfReach(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	var warnings []string
	r := newSandbox(t, tfrunner.Config{
		Mocks: []tfrunner.Mock{{Provider: "fake"}}, Env: map[string]string{"FAKE_TOKEN": "live", "FAKE_REGION": "east", "OUT": out},
		OnEvent: func(e tfrunner.Event) {
			if e.Kind == tfrunner.Diagnosed {
				warnings = append(warnings, e.Message)
			}
		},
		Dir: testenv.Files(t, map[string]string{
			"main.tf": testenv.RequireFake + `
module "m" { source = "./m" }
resource "fake_object" "a" {
  name = "a"
  provisioner "local-exec" { command = "touch $OUT/created" }
  provisioner "local-exec" {
    when    = destroy
    command = "touch $OUT/destroyed"
  }
}
resource "terraform_data" "script" {
  provisioner "local-exec" { command = "echo $FAKE_TOKEN,$FAKE_REGION >>$OUT/seen" }
  provisioner "local-exec" {
    when    = destroy
    command = "echo $FAKE_TOKEN,$FAKE_REGION >>$OUT/seen"
  }
}`,
			"m/versions.tf":  testenv.RequireFake,
			"m/main.tf.json": `{"resource": {"fake_object": {"b": {"name": "b", "provisioner": [{"local-exec": {"command": "touch $OUT/child"}}]}}}}`,
		}),
	})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	assert.Equal(t, map[string]string{out: "", filepath.Join(out, "seen"): ",east\n,east\n"}, snapshotTree(t, out))
	assert.Equal(t, []string{"warning: The provisioners of mocked objects are skipped: fake_object.a, module.m.fake_object.b"}, warnings)
}

func TestExternalProgramGetsNoCredentialsOfAMockedCloud(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "external")
	cfg := tfrunner.Config{Env: map[string]string{"FAKE_TOKEN": "live"}, Dir: fakeModule(t, `
data "fake_process" "a" {}
data "external" "a" { program = ["sh", "-c", "printf '{\"token\": \"%s\"}' $FAKE_TOKEN"] }
output "token" { value = data.external.a.result.token }`)}
	assert.Equal(t, "live", mustString(t, mustDeploy(t, newSandbox(t, cfg))["token"]))
	cfg.Mocks = []tfrunner.Mock{{Provider: "fake"}}
	assert.Empty(t, mustString(t, mustDeploy(t, newSandbox(t, cfg))["token"]))
}

func TestArchiveOutsideTheCopyOverwritesOnlyASandboxesOwn(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "archive")
	out := testenv.Files(t, map[string]string{"release.zip": "theirs"})
	plan := func(name, content string) error {
		_, err := newSandbox(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": fmt.Sprintf(`
data "archive_file" "a" {
  type                    = "zip"
  output_path             = %q
  source_content          = %q
  source_content_filename = "a"
}`, filepath.Join(out, name), content)})}).Plan(t.Context())
		return err
	}
	require.ErrorContains(t, plan("release.zip", "a"), "release.zip, which no sandbox wrote")
	require.NoError(t, plan("build.zip", "a"))
	require.NoError(t, plan("build.zip", "b"))
	require.NoError(t, os.WriteFile(filepath.Join(out, "build.zip"), []byte("edited"), 0o600))
	require.ErrorContains(t, plan("build.zip", "c"), "build.zip, which no sandbox wrote")
	files := snapshotTree(t, out)
	assert.Equal(t, "theirs", files[filepath.Join(out, "release.zip")])
	assert.Equal(t, "edited", files[filepath.Join(out, "build.zip")])
}
