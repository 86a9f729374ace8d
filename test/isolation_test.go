package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestSandboxIgnoresBackendsAndStrayState(t *testing.T) {
	t.Parallel()
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the backend was called: %s %s", r.Method, r.URL)
	}))
	t.Cleanup(backend.Close)
	const stray = `{"version":4,"serial":9,"lineage":"x","outputs":{},"resources":[{"mode":"managed","type":"terraform_data",
		"name":"theirs","provider":"provider[\"terraform.io/builtin/terraform\"]","instances":[{"attributes":{"id":"1"}}]}]}`

	for name, block := range map[string]string{
		"none":    "",
		"backend": fmt.Sprintf("backend \"http\" { address = %q }", backend.URL),
		"cloud":   fmt.Sprintf("cloud {\n hostname = %q\n organization = \"o\"\n workspaces { name = \"w\" }\n}", backend.Listener.Addr()),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Files(t, map[string]string{
				"main.tf":                "terraform {\n" + block + "\n}\nresource \"terraform_data\" \"ours\" {}\n",
				"terraform.tfstate":      stray,
				".terraform/environment": "prod",
			})
			before := snapshotTree(t, dir)
			r := newSandbox(t, tfrunner.Config{Dir: dir, PlainProviders: name == "cloud"})
			mustDeploy(t, r, expect.Action("terraform_data.ours", tfplan.Create), expect.NoDestroy())
			require.NoError(t, r.Close())
			assert.Equal(t, before, snapshotTree(t, dir))
		})
	}
}

func TestCopyBehavesAsInPlace(t *testing.T) {
	t.Parallel()
	repo := filepath.Join(t.TempDir(), "my 仓库")
	testenv.Write(t, repo, map[string]string{
		"main.tf":                         `output "template" { value = templatefile("${path.module}/templates/a.tpl", { x = 1 }) }`,
		"templates/a.tpl":                 "x=${x}",
		"shared/linked.tf":                `output "linked" { value = "through a link" }`,
		"shared/target.txt":               "original",
		"unrelated/large.bin":             "never copied",
		"examples/sibling.txt":            "sibling",
		"examples/basic/.hidden":          "dotfile",
		"examples/basic/terraform.tfvars": "\ufeffsize = \"large\"\r\n",
		"examples/basic/main.tf": `
variable "size" {}
module "root" { source = "../.." }
resource "terraform_data" "writer" {
  provisioner "local-exec" { command = "echo changed > link.txt && echo new > ../new.txt" }
}
output "all" { value = join(" ", [var.size, file(".hidden"), file("../sibling.txt"), module.root.template]) }`,
	})
	dir := filepath.Join(repo, "examples", "basic")
	require.NoError(t, os.Symlink("../../shared/linked.tf", filepath.Join(dir, "linked.tf")))
	require.NoError(t, os.Symlink(filepath.Join(repo, "shared", "target.txt"), filepath.Join(dir, "link.txt")))
	before := snapshotTree(t, repo)

	r := newSandbox(t, tfrunner.Config{Dir: dir})
	outputs := mustDeploy(t, r)
	assert.Equal(t, "large dotfile sibling x=1", mustString(t, outputs["all"]))
	assert.Equal(t, "through a link", mustString(t, outputs["linked"]))
	assert.NoDirExists(t, filepath.Join(r.Dir(), "..", "..", "unrelated"))
	require.NoError(t, r.Close())
	assert.Equal(t, before, snapshotTree(t, repo))
}

func TestPathKnownOnlyAtRunTime(t *testing.T) {
	t.Parallel()
	repo := testenv.Files(t, map[string]string{
		"data/a.txt":     "found",
		"module/main.tf": testenv.RequireFake + "data \"fake_process\" \"p\" { env = \"WHERE\" }\noutput \"text\" { value = file(data.fake_process.p.env_value) }",
		"script/main.tf": `
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "cat $WHERE" }
}`,
	})
	cfg := tfrunner.Config{Dir: filepath.Join(repo, "module"), Env: map[string]string{"WHERE": "../data/a.txt"}}
	require.NoError(t, mustPlan(t, newSandbox(t, cfg)).Check(expect.Output("text", "found")))

	cfg.Dir = filepath.Join(repo, "script")
	_, err := newSandbox(t, cfg).Deploy(t.Context())
	require.ErrorContains(t, err, "../data/a.txt exists, but is not in the sandbox's copy")
	require.ErrorContains(t, err, "Config.Include")
	cfg.Include = []string{"../data"}
	mustDeploy(t, newSandbox(t, cfg))

	cfg.Include = []string{"../absent"}
	_, err = tfrunner.Sandbox(t.Context(), cfg)
	require.ErrorContains(t, err, "Config.Include")
}

// The module lies outside the Go module, where go test watches no file by itself.
func TestEditingAModuleDefeatsTheTestCache(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	dir := t.TempDir()
	goTest := func() string {
		cmd := exec.Command("go", "test", "-vet=off", "./testdata/cached")
		cmd.Env = append(os.Environ(), "CACHED_MODULE="+dir)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	write := func(name, text string) {
		testenv.Write(t, dir, map[string]string{name: text})
		past := time.Now().Add(-time.Hour) // go test caches no result that depends on a file just written
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), past, past))
	}
	write("examples/a/main.tf", `output "a" { value = 1 }`)
	assert.NotContains(t, goTest(), "(cached)")
	assert.Contains(t, goTest(), "(cached)")
	write("examples/a/main.tf", `output "a" { value = 2 }`)
	assert.NotContains(t, goTest(), "(cached)")
	write("examples/new/main.tf", "")
	assert.NotContains(t, goTest(), "(cached)")
}
