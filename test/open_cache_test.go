package test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestOpenPlansTheSameOnTheSchemaCache(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the schema cache is not used on Windows")
	}
	cloud := testenv.NewCloud(t)
	dir := fakeModule(t, `resource "fake_item" "only_in_the_state" { name = "old" }`)
	cfg := tfrunner.Config{Dir: dir, Env: cloud.Env()}
	mustDeploy(t, newOpen(t, cfg))
	testenv.Write(t, dir, map[string]string{"main.tf": testenv.RequireFake + `
data "fake_process" "p" { env = "TF_LOG_SDK" } # which only a provider that tfrunner starts has
resource "fake_object" "a" {
  name   = "a"
  secret = "canary"
  rule { port = 443 }
}`})

	cached := newOpen(t, cfg)
	cfg.PlainProviders = true
	plain, first := mustPlan(t, newOpen(t, cfg)), mustPlan(t, cached)
	require.NoError(t, first.Check(expect.Action("fake_item.only_in_the_state", tfplan.Delete), expect.Attr("data.fake_process.p", "env_value", "off")))
	require.Error(t, plain.Check(expect.Attr("data.fake_process.p", "env_value", "off")))
	steady := func(p *tfplan.Plan) string {
		return regexp.MustCompile(`"(timestamp|env_value)":("[^"]*"|null)`).ReplaceAllString(string(p.JSON()), `"$1":0`)
	}
	assert.JSONEq(t, steady(plain), steady(first))

	file := filepath.Join(t.TempDir(), "tfplan")
	digest, err := cached.SavePlan(t.Context(), mustPlan(t, cached), file)
	require.NoError(t, err)
	loaded, err := cached.LoadPlan(t.Context(), file, digest)
	require.NoError(t, err)
	assert.JSONEq(t, steady(plain), steady(loaded))
	_, err = cached.Apply(t.Context(), loaded)
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, cloud.Objects())

	configured := map[int]bool{}
	for _, call := range cloud.Calls() {
		if call.Op == "configure" {
			assert.False(t, configured[call.PID], "a process served two commands")
			configured[call.PID] = true
		}
	}

	// Terraform does not verify a provider that it attaches to, so a changed package must not be served.
	packages, _ := filepath.Glob(filepath.Join(dir, ".terraform", "providers", "*", "*", "*", "*", testenv.Platform))
	require.Len(t, packages, 1)
	changed := filepath.Join(t.TempDir(), "package")
	require.NoError(t, os.CopyFS(changed, os.DirFS(packages[0])))
	testenv.Write(t, changed, map[string]string{"added": "after init"})
	require.NoError(t, os.RemoveAll(packages[0]))
	require.NoError(t, os.Symlink(changed, packages[0]))
	_, err = cached.Plan(t.Context())
	require.ErrorContains(t, err, "checksums")
}
