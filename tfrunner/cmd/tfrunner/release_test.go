//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/fakehcp"
	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// TestReleaseOnPostgres runs testdata/release.txtar, with a server's connection string in $POSTGRES.
func TestReleaseOnPostgres(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	engine, connection := testenv.Engine(t), testenv.StartPostgres(t)
	testscript.Run(t, testscript.Params{
		Files:               []string{"testdata/release.txtar"},
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status, "await": await, "digest": readDigest},
		Setup: func(env *testscript.Env) error {
			env.Setenv("POSTGRES", connection)
			return setup(env, engine.Path, "")
		},
	})
}

// readDigest is the command "digest NAME", which sets $NAME to the digest that the last command printed.
func readDigest(ts *testscript.TestScript, _ bool, args []string) {
	digest := regexp.MustCompile(`sha256:[0-9a-f]{64}`).FindString(ts.ReadFile("stdout"))
	if digest == "" {
		ts.Fatalf("no digest was printed")
	}
	ts.Setenv(args[0], digest)
}

// TestReleaseGateExample runs the steps of the example's workflow through several releases, as GitHub's runner would.
func TestReleaseGateExample(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	require.NoError(t, os.CopyFS(checkout, os.DirFS("../../../examples/release-gate")))
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(checkout, name))
		require.NoError(t, err)
		return string(data)
	}
	step := func(name string, env ...string) (log string, err error) {
		testenv.Write(t, checkout, map[string]string{"summary": "", "output": ""})
		lines := regexp.MustCompile(`(?s)exec tfrunner ` + name + `.*?[^\\]\n`).FindString(read("workflow.yml"))
		shell := exec.Command("sh", "-ec", lines)
		shell.Dir = checkout
		shell.Env = append(os.Environ(), append(env, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+checkout, "GITHUB_STEP_SUMMARY=summary", "GITHUB_OUTPUT=output")...)
		out, err := shell.CombinedOutput()
		return string(out), err
	}

	log, err := step("plan")
	require.NoError(t, err, log)
	digest := strings.TrimSpace(strings.TrimPrefix(read("output"), "digest="))
	assert.Contains(t, read("summary"), "Release: 2 to add")
	assert.Contains(t, read("summary"), "Digest: `"+digest+"`")
	assert.Contains(t, read("release/plan.html"), "data survives")
	assert.NotContains(t, log, "::error")

	log, err = step("apply", "DIGEST=sha256:another")
	require.Error(t, err)
	assert.Contains(t, log, "::error title=tfrunner apply::release/tfplan is not the plan that was reviewed")

	log, err = step("apply", "DIGEST="+digest, "TF_VAR_image=shop:unreviewed")
	require.NoError(t, err, log)
	assert.Contains(t, log, `image = "shop:1.0"`)
	assert.Contains(t, read("summary"), "**Applied** `"+digest+"`: 2 to add")

	log, err = step("plan", "TF_VAR_database_engine=postgres-17", "TF_VAR_image=shop:latest")
	require.Error(t, err)
	assert.Contains(t, log, "::error file=infra/main.tf,line=13,title=data survives::terraform_data.database: replace")
	assert.Contains(t, log, "::error file=infra/main.tf,line=17,title=images are pinned::terraform_data.service: Deploy a version, not shop:latest.")
	assert.Contains(t, read("summary"), "data survives")
	assert.Empty(t, read("output"))
	assert.NoFileExists(t, filepath.Join(checkout, "release", "tfplan"))
	assert.Contains(t, read("release/junit.xml"), `failures="2"`)
}

func TestRemoteRunIsPlannedReviewedAndApplied(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.6", "1.6")
	hcp := fakehcp.Start(t, fakehcp.Options{Variables: `size = "large"`})
	dir := testenv.Files(t, map[string]string{"main.tf": hcp.Settings("cloud") + "variable \"size\" {}\noutput \"size\" { value = var.size }"})
	tfrunner := func(args ...string) string {
		cmd := exec.Command("tfrunner", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GITHUB_ACTIONS=", "SSL_CERT_FILE="+hcp.Env()["SSL_CERT_FILE"])
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	_, digest, _ := strings.Cut(tfrunner("plan", ".", "-out", "tfplan"), "Digest: ")
	assert.Contains(t, tfrunner("inspect", "tfplan"), `"large"`)
	assert.Contains(t, tfrunner("apply", ".", "tfplan", "-digest", digest), `size = "large"`)
}
