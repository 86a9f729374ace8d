//go:build unix

package test

import (
	"crypto/sha256"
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
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestGitSeesTheRepositoryAndCannotHarmIt(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	const ask = "git describe --tags --dirty; git rev-parse --abbrev-ref HEAD --show-prefix; git remote get-url origin; git log -1 --format=%s"
	top := testenv.Files(t, map[string]string{
		"my repo/elsewhere.txt": "never copied",
		"my repo/module/main.tf": `
variable "answers" {}
resource "terraform_data" "git" {
  provisioner "local-exec" { command = "(` + ask + `) > '${var.answers}'" }
  provisioner "local-exec" { command = "git tag -d v7 && git config user.name x && git commit --allow-empty -m harm && git gc --prune=now" }
}`})
	shell := func(dir, script string) string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = filepath.Join(top, dir)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	shell("my repo", `git init -q; git config user.name a; git config user.email a@example.test; git remote add origin https://example.test/a.git
		git add .; git commit -qm first; git tag v7; git worktree add -q -b other ../linked; echo changed > ../linked/elsewhere.txt`)

	for dir, version := range map[string]string{"my repo/module": "v7\n", "linked/module": "v7-dirty\n"} {
		want := shell(dir, ask)
		require.True(t, strings.HasPrefix(want, version), want)
		before := snapshotTree(t, top)
		answers := filepath.Join(t.TempDir(), "answers")
		r := newSandbox(t, tfrunner.Config{
			Dir: filepath.Join(top, dir), Vars: []tfvars.Source{tfvars.Values{"answers": answers}},
			Env: map[string]string{"GIT_DIR": filepath.Join(top, "my repo", ".git")}, // as in a hook
		})
		mustDeploy(t, r)
		require.NoError(t, r.Close())

		got, err := os.ReadFile(answers)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
		assert.Equal(t, before, snapshotTree(t, top))
	}
}

func TestPathsInVariablesAreCopied(t *testing.T) {
	t.Parallel()
	repo := testenv.Files(t, map[string]string{
		"one.txt": "one", "two.txt": "two", "envs/dev.txt": "dev", "lists/a.txt": "", "listed.txt": "listed", "modules/beside.txt": "beside",
		"unrelated/large.bin": "",
		"modules/child/main.tf": `
variable "name" {}
output "text" { value = try(file(format("%s/%s/%s", path.module, "..", var.name)), "fallback") }`,
		"root/main.tf": `
variable "path" {}
variable "top" {}
variable "dir" {}
variable "files" { type = set(string) }
module "child" {
  source = "../modules/child"
  name   = "beside.txt"
}
output "all" {
  value = concat(
    [try(file(var.path), "fallback"), try(file("${var.top}/envs/dev.txt"), "fallback"), module.child.text],
    sort(fileset(var.dir, "*")), [for f in var.files : fileexists(f) ? file(f) : "fallback"],
  )
}`})
	r := newSandbox(t, tfrunner.Config{Dir: filepath.Join(repo, "root"), Vars: []tfvars.Source{
		tfvars.Values{"path": "../one.txt", "top": "..", "dir": "../lists", "files": []string{"../listed.txt"}},
	}})
	require.NoError(t, mustPlan(t, r).Check(expect.Output("all", []string{"one", "dev", "beside", "a.txt", "listed"})))
	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"path": "../two.txt"}))
	require.NoError(t, mustPlan(t, r).Check(expect.Output("all", []string{"two", "dev", "beside", "a.txt", "listed"})))
	assert.NoDirExists(t, filepath.Join(r.Dir(), "..", "unrelated"))
}

func TestPathsFromLoopsAndFilesAreCopied(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"root/reads.tpl": `${try(file("../templated/z"), "fallback")}`,
		"unrelated/z":    "", "root/paths.yaml": "next: ../chain/paths.json\r\nsize: 3\r\n", "chain/paths.json": `["../chained/z"]`,
		"root/child/main.tf": `
variable "path" {}
output "text" { value = try(file(var.path), "fallback") }`,
		"root/main.tf": `
variable "up" { default = ".." }
variable "names" { default = { a = ["nested"] } }
module "child" {
  for_each = toset(["instance"])
  source   = "./child"
  path     = "${var.up}/${each.key}/z"
}
resource "terraform_data" "counted" {
  count = 1
  input = try(file("${var.up}/${["counted"][count.index]}/z"), "fallback")
}
output "texts" {
  value = flatten([
    module.child["instance"].text, terraform_data.counted[0].input,
    [for list in var.names : [for name in list : try(file(format("%s/%s/z", var.up, name)), "fallback")]],
    [for path in try(jsondecode(file(yamldecode(file("paths.yaml")).next)), ["none"]) : try(file(path), "fallback")],
    templatefile("reads.tpl", {}),
  ])
}`,
	}
	want := []string{"instance", "counted", "nested", "chained", "templated"}
	for _, name := range want {
		files[name+"/z"] = name
	}
	r := newSandbox(t, tfrunner.Config{Dir: filepath.Join(testenv.Files(t, files), "root")})
	require.NoError(t, mustPlan(t, r).Check(expect.Output("texts", want)))
	assert.NoDirExists(t, filepath.Join(r.Dir(), "..", "unrelated"))
}

func TestPathsFromProvidersAreCopiedOrRefused(t *testing.T) {
	t.Parallel()
	repo := testenv.Files(t, map[string]string{
		"found/a.txt": "a", "listed/b.txt": "", "late.txt": "late", "unrelated/z": "", "root/where": "..",
		"root/child/main.tf": testenv.RequireFake + `
data "fake_process" "p" { path = "where" }
output "up" { value = data.fake_process.p.content }`,
		"root/main.tf": `
module "child" {
  source = "./child"
  count  = 1
}
resource "terraform_data" "late" { input = module.child[0].up }
output "planned" {
  value = concat(
    [try(file("${module.child[0].up}/found/a.txt"), "fallback"), fileexists("${module.child[0].up}/absent")],
    sort(fileset("${module.child[0].up}/listed", "*")),
  )
}
output "late" { value = try(file("${terraform_data.late.output}/late.txt"), "fallback") }`,
	})
	r := newSandbox(t, tfrunner.Config{Dir: filepath.Join(repo, "root"), Env: testenv.NewCloud(t).Env()})
	plan := mustPlan(t, r)
	require.NoError(t, plan.Check(expect.Output("planned", []any{"a", false, "b.txt"})))
	_, err := r.Apply(t.Context(), plan)
	require.ErrorContains(t, err, "../late.txt was not in the sandbox's copy")
	assert.Equal(t, "late", mustString(t, mustDeploy(t, r)["late"]))
	assert.NoDirExists(t, filepath.Join(r.Dir(), "..", "unrelated"))
}

func TestVariablesInModuleSources(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "1.15", "1.8")
	inHCL, inJSON := "const = true", `"const": true`
	if testenv.Engine(t).Tofu {
		inHCL, inJSON = "", ""
	}
	for name, text := range map[string]string{
		"main.tf": "variable \"flavor\" {\n" + inHCL + "\n}\nmodule \"x\" { source = \"../mods/${var.flavor}\" }\noutput \"o\" { value = module.x.o }",
		"main.tf.json": `{"variable": {"flavor": {` + inJSON + `}}, "module": {"x": {"source": "../mods/${var.flavor}"}},
			"output": {"o": {"value": "${module.x.o}"}}}`,
	} {
		for mode, open := range map[string]func(*testing.T, tfrunner.Config) *tfrunner.Runner{"sandbox": newSandbox, "open": newOpen} {
			t.Run(name+" "+mode, func(t *testing.T) {
				t.Parallel()
				files := map[string]string{"root/" + name: text}
				for _, flavor := range []string{"a", "b"} {
					files["mods/"+flavor+"/main.tf"] = testenv.RequireFake +
						fmt.Sprintf("resource \"fake_object\" \"it\" { name = %q }\noutput \"o\" { value = fake_object.it.id }", flavor)
				}
				cloud := testenv.NewCloud(t)
				r := open(t, tfrunner.Config{
					Dir: filepath.Join(testenv.Files(t, files), "root"), Env: cloud.Env(), Vars: []tfvars.Source{tfvars.Flag("flavor=a")},
				})
				assert.Equal(t, "a", mustString(t, mustDeploy(t, r)["o"]))
				require.NoError(t, r.SetVars(t.Context(), tfvars.Flag("flavor=b")))
				assert.Equal(t, "b", mustString(t, mustDeploy(t, r)["o"]))
				state, err := r.State(t.Context())
				require.NoError(t, err)
				require.NoError(t, state.Check(expect.Exists("module.x.fake_object.it")))
				require.NoError(t, r.Destroy(t.Context()))
				assert.Empty(t, cloud.Objects())
			})
		}
	}
}

func TestFailedShowHasDiagnostics(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": ""})
	r := newOpen(t, tfrunner.Config{Dir: dir})
	testenv.Write(t, dir, map[string]string{"bad.tfplan": "not a plan"})
	_, err := r.LoadPlan(t.Context(), filepath.Join(dir, "bad.tfplan"), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("not a plan"))))

	failed := mustBeRunError(t, err)
	assert.Equal(t, "show", failed.Command)
	require.Len(t, failed.Diagnostics, 1)
	assert.Equal(t, "Failed to read the given file as a state or plan file", failed.Diagnostics[0].Summary)
	assert.NotContains(t, failed.Error(), "\x1b")
}

func TestProvisionerRunsTerraformAsPlain(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	inner := fakeModule(t, `resource "fake_item" "inner" { name = "inner" }`) // a type that the outer module does not name
	const clean = `test -z \"$TF_REATTACH_PROVIDERS\"`
	r := newSandbox(t, tfrunner.Config{Env: cloud.Env(), Dir: testenv.Files(t, map[string]string{
		"main.tf": testenv.RequireFake + fmt.Sprintf(`variable "fail" { default = false }
resource "fake_object" "outer" {
  name = "outer"
  provisioner "local-exec" {
    working_dir = %q
    command     = <<-EOT
      '%s' init && '%[2]s' apply -auto-approve
    EOT
  }
  provisioner "local-exec" { command = "`+clean+`" }
  provisioner "local-exec" {
    when        = destroy
    command     = "`+clean+` -a $KEPT = outer"
    environment = { KEPT = self.name }
  }
}
output "late" { value = var.fail ? tonumber("x${var.fail}") : 0 }`, inner, testenv.Engine(t).Path),
		"more.tf.json": `{"resource": {"terraform_data": {"json": {"provisioner": [
			{"local-exec": {"command": "` + clean + `"}},
			{"local-exec": {"command": "` + clean + `", "environment": {}}},
			{"local-exec": {"command": "` + clean + ` -a $KEPT = 1", "environment": {"KEPT": "1"}}},
			{"local-exec": {"command": "` + clean + ` -a $KEPT = 1", "environment": "${tomap({KEPT = 1})}"}}]}}}}`,
	})})
	mustDeploy(t, r)

	require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"fail": true}))
	_, err := r.Plan(t.Context())
	require.ErrorContains(t, err, "main.tf:22: output.late", "lines are those of the caller's file")
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"inner"}, cloud.Objects(), "what the provisioner made is not the sandbox's")
}
