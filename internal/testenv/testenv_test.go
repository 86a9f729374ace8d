package testenv_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// plain initializes a module and returns a function that runs plain Terraform on it.
func plain(t *testing.T, cloud *testenv.Cloud, dir string) func(args ...string) (string, error) {
	run := func(args ...string) (string, error) {
		cmd := exec.Command(testenv.Engine(t).Path, append(args, "-no-color")...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "FAKE_DIR="+cloud.Dir, "GREETING=hello")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := run("init")
	require.NoError(t, err, out)
	return run
}

func TestProviderKeepsObjectsInFiles(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cloud.Put("old", "found")
	run := plain(t, cloud, testenv.Files(t, map[string]string{
		"note.txt": "text",
		"main.tf": strings.ReplaceAll(testenv.RequireFake, testenv.Fake6, testenv.Fake5) + `
			provider "fake" { region = "east" }
			import {
			  to = fake_item.old
			  id = "old"
			}
			resource "fake_item" "old" {
			  name  = "old"
			  value = "found"
			}
			resource "fake_object" "new" {
			  name         = "new"
			  value        = data.fake_lookup.old.value
			  fail_deletes = 1
			  warning      = "Take care"
			}
			data "fake_lookup" "old" { name = "old" }
			data "fake_process" "this" {
			  path = "note.txt"
			  env  = "GREETING"
			}
			output "all" {
			  value = join(" ", [fake_object.new.region, fake_object.new.value, data.fake_process.this.content, data.fake_process.this.env_value])
			}`,
	}))

	out, err := run("apply", "-auto-approve")
	require.NoError(t, err, out)
	assert.Contains(t, out, `all = "east found text hello"`)
	assert.Contains(t, out, "Warning: Take care")
	assert.Equal(t, []string{"new", "old"}, cloud.Objects())
	assert.Equal(t, "east", cloud.Calls()[0].Name)

	out, _ = run("destroy", "-auto-approve")
	assert.Contains(t, out, "Injected failure")
	assert.Equal(t, []string{"new"}, cloud.Objects())

	out, err = run("destroy", "-auto-approve", "-refresh=false")
	require.NoError(t, err, out)
	assert.Empty(t, cloud.Objects())
}

func TestProviderHasFunctionsEphemeralsAndMoves(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.10", "1.11")
	cloud := testenv.NewCloud(t)
	dir := testenv.Files(t, map[string]string{"versions.tf": testenv.RequireFake, "main.tf": `resource "fake_object" "a" { name = "a" }`})
	run := plain(t, cloud, dir)
	out, err := run("apply", "-auto-approve")
	require.NoError(t, err, out)

	testenv.Write(t, dir, map[string]string{"main.tf": `
		resource "fake_item" "a" { name = "a" }
		moved {
		  from = fake_object.a
		  to   = fake_item.a
		}
		ephemeral "fake_token" "t" { name = "t" }
		provider "fake" {
		  alias = "signed"
		  token = ephemeral.fake_token.t.value
		}
		data "fake_process" "p" { provider = fake.signed }
		output "loud" { value = provider::fake::upper(data.fake_process.p.region) }`})
	out, err = run("apply", "-auto-approve")
	require.NoError(t, err, out)
	assert.Contains(t, out, "0 added, 0 changed, 0 destroyed")
	assert.Contains(t, out, `loud = "NOWHERE"`)
	assert.Contains(t, out, "ephemeral.fake_token.t: Open")
}

func TestChildKeepsTheHome(t *testing.T) {
	t.Parallel()
	if want := os.Getenv("PARENT_HOME"); want != "" {
		require.Equal(t, want, os.Getenv("TFRUNNER_HOME"))
		return
	}
	require.NotEmpty(t, os.Getenv("TFRUNNER_HOME"))
	child := exec.Command(os.Args[0], "-test.run=^TestChildKeepsTheHome$")
	child.Env = append(os.Environ(), "PARENT_HOME="+os.Getenv("TFRUNNER_HOME"))
	out, err := child.CombinedOutput()
	require.NoError(t, err, string(out))
}
