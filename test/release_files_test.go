package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A reviewed plan is one that was saved in the first job of a release.
type reviewedPlan struct {
	*tfplan.Plan
	file, digest string
}

func review(t *testing.T, cfg tfrunner.Config) reviewedPlan {
	t.Helper()
	r := newOpen(t, cfg)
	p := reviewedPlan{Plan: mustPlan(t, r), file: filepath.Join(t.TempDir(), "tfplan")}
	var err error
	p.digest, err = r.SavePlan(t.Context(), p.Plan, p.file)
	require.NoError(t, err)
	return p
}

// apply is the second job.
func (p reviewedPlan) apply(t *testing.T, cfg tfrunner.Config) error {
	t.Helper()
	r := newOpen(t, cfg)
	plan, err := r.LoadPlan(t.Context(), p.file, p.digest)
	if err == nil {
		_, err = r.Apply(t.Context(), plan)
	}
	return err
}

func TestReviewedPlanIsBoundToItsFiles(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"main.tf": `
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "sh ${path.module}/scripts/deploy.sh ${self.id} > ran.txt" }
}`,
		"scripts/deploy.sh": "echo reviewed", "README.md": "old", "later.txt": "old",
	}
	cfg := tfrunner.Config{Dir: testenv.Files(t, files), Include: []string{"later.txt"}}
	p := review(t, cfg)

	r := newOpen(t, cfg)
	loaded, err := r.LoadPlan(t.Context(), p.file, p.digest)
	require.NoError(t, err)
	testenv.Write(t, cfg.Dir, map[string]string{"scripts/deploy.sh": "echo unreviewed", "later.txt": "new"})
	_, late := r.Apply(t.Context(), loaded)
	_, early := r.LoadPlan(t.Context(), p.file, p.digest)
	for _, err := range []error{early, late} {
		require.ErrorIs(t, err, tfrunner.ErrStalePlan)
		assert.ErrorContains(t, err, "later.txt has changed\n  scripts/deploy.sh has changed")
	}
	assert.NoFileExists(t, filepath.Join(cfg.Dir, "ran.txt"))

	show := exec.Command(r.Binary().Path, "show", "-no-color", p.file)
	show.Dir = cfg.Dir
	text, err := show.CombinedOutput()
	require.NoError(t, err, "%s", text)
	assert.Contains(t, string(text), "terraform_data.a will be created")

	files["README.md"] = "new"
	elsewhere := testenv.Files(t, files)
	require.NoError(t, p.apply(t, tfrunner.Config{Dir: elsewhere}))
	assert.FileExists(t, filepath.Join(elsewhere, "ran.txt"))
}

func TestStaleArchiveIsRefused(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "archive", "local")
	files := map[string]string{"src/app.txt": "v2", "main.tf": `
data "archive_file" "fn" {
  type        = "zip"
  source_dir  = "${path.module}/src"
  output_path = "${path.module}/build/fn.zip"
}
resource "local_file" "deployed" {
  source   = data.archive_file.fn.output_path
  filename = "${path.module}/deployed.zip"
}`}
	first, second := tfrunner.Config{Dir: testenv.Files(t, files)}, tfrunner.Config{Dir: testenv.Files(t, files)}
	p := review(t, first)
	require.ErrorContains(t, p.apply(t, second), "build/fn.zip is missing")
	testenv.Write(t, second.Dir, map[string]string{"build/fn.zip": "v1", "deployed.zip": "of the last release"})
	require.ErrorContains(t, p.apply(t, second), "build/fn.zip has changed")

	archive, err := os.ReadFile(filepath.Join(first.Dir, "build", "fn.zip"))
	require.NoError(t, err)
	testenv.Write(t, second.Dir, map[string]string{"build/fn.zip": string(archive)})
	require.NoError(t, p.apply(t, second))
}

// Each engine's plan was saved by that release's command, with "plan . -out FILE" in the module's directory outside any repository.
func TestPlanSavedByAnEarlierReleaseApplies(t *testing.T) {
	t.Parallel()
	engine := testenv.Engine(t)
	name := map[bool]string{false: "terraform-", true: "opentofu-"}[engine.Tofu] + engine.Version.String()
	files, err := filepath.Glob(filepath.Join("testdata", "saved-plans", "*", name+"*.tfplan"))
	require.NoError(t, err)
	if len(files) == 0 {
		t.Skip("only the engine that saved a plan can apply it, and there is none of " + name)
	}
	for _, file := range files {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "saved-plans", "module"))))
		if strings.HasSuffix(file, "-encrypted.tfplan") {
			encrypt(t, dir)
		}
		digest, err := os.ReadFile(file + ".digest")
		require.NoError(t, err)
		require.NoError(t, reviewedPlan{file: file, digest: strings.TrimSpace(string(digest))}.apply(t, tfrunner.Config{Dir: dir}), file)
		assert.FileExists(t, filepath.Join(dir, "ran.txt"))
	}
}

func TestInitIsSkippedOnlyWhenItHasNothingToDo(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	dir := fakeModule(t, `resource "fake_object" "a" { name = "a" }`)
	marker := filepath.Join(dir, ".terraform", "init.tfrunner") // which only an init writes
	inits := func() bool {
		t.Helper()
		long := time.Unix(1, 0)
		_ = os.Chtimes(marker, long, long) // at first there is none
		mustPlan(t, newOpen(t, tfrunner.Config{Dir: dir, Env: cloud.Env()}))
		info, err := os.Stat(marker)
		require.NoError(t, err)
		return !info.ModTime().Equal(long)
	}
	require.True(t, inits())
	testenv.Write(t, dir, map[string]string{"more.tf": `resource "fake_object" "b" { name = "b" }`})
	assert.False(t, inits(), "a new resource")

	testenv.Write(t, dir, map[string]string{"more.tf": `module "m" { source = "./m" }`, "m/main.tf": `output "a" { value = 1 }`})
	assert.True(t, inits(), "a new module")
	testenv.Write(t, dir, map[string]string{"backend.tf": "terraform {\n  backend \"local\" { path = \"other.tfstate\" }\n}"})
	assert.True(t, inits(), "a new backend")
	assert.False(t, inits())
	require.NoError(t, os.RemoveAll(filepath.Join(dir, ".terraform", "providers")))
	assert.True(t, inits(), "a missing provider")

	other := testenv.Files(t, map[string]string{"main.tf": strings.Replace(testenv.RequireFake, testenv.Fake6, testenv.Fake5, 1) + `resource "fake_object" "c" { name = "c" }`})
	mustDeploy(t, newOpen(t, tfrunner.Config{Dir: other, Env: cloud.Env()}))
	require.NoError(t, os.Rename(filepath.Join(other, "terraform.tfstate"), filepath.Join(dir, "other.tfstate")))
	assert.True(t, inits(), "a provider that only the state needs")
}

func TestEncryptedPlanIsCheckedAndTellsNothing(t *testing.T) {
	t.Parallel()
	testenv.NeedVersion(t, "", "1.11")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "saved-plans", "module"))))
	encrypt(t, dir)
	testenv.Write(t, dir, map[string]string{"backend.tf": "terraform {\n backend \"local\" {}\n}\nvariable \"token\" { ephemeral = true }"})
	job := func(state, token string) tfrunner.Config {
		return tfrunner.Config{Dir: dir, Backend: map[string]string{"path": state}, Vars: []tfvars.Source{tfvars.Values{"token": token}}}
	}
	p := review(t, job("prod.tfstate", "planner"))
	file, err := os.ReadFile(p.file)
	require.NoError(t, err)
	assert.NotRegexp(t, `deploy\.sh|prod\.tfstate`, string(file))

	err = p.apply(t, job("test.tfstate", "applier"))
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)
	assert.ErrorContains(t, err, "which has another path")

	testenv.Write(t, dir, map[string]string{"deploy.sh": "touch other.txt\n"})
	require.ErrorContains(t, p.apply(t, job("prod.tfstate", "applier")), "deploy.sh has changed")
	testenv.Write(t, dir, map[string]string{"deploy.sh": "touch ran.txt\n"})
	require.NoError(t, p.apply(t, job("prod.tfstate", "applier")))
}

// encrypt makes OpenTofu encrypt the plans of the module in dir.
func encrypt(t *testing.T, dir string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "saved-plans", "encryption.tf"))
	require.NoError(t, err)
	testenv.Write(t, dir, map[string]string{"encryption.tf": string(text)})
}

func TestALoadedPlanKnowsThatItWasTargeted(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": `
		resource "terraform_data" "a" {}
		resource "terraform_data" "b" {}`})
	r, file := newOpen(t, tfrunner.Config{Dir: dir}), filepath.Join(t.TempDir(), "tfplan")
	plan, err := r.Plan(t.Context(), tfrunner.Target("terraform_data.a"))
	require.NoError(t, err)
	digest, err := r.SavePlan(t.Context(), plan, file)
	require.NoError(t, err)
	loaded, err := r.LoadPlan(t.Context(), file, digest)
	require.NoError(t, err)
	assert.True(t, loaded.Incomplete)
	require.NoError(t, loaded.Check(expect.NoDrift()))
	require.NoError(t, plan.Check(expect.NoDrift()))

	shown, err := tfplan.Parse(plan.JSON(), tfplan.Sources(dir))
	require.NoError(t, err)
	assert.True(t, shown.Incomplete)
	assert.ErrorContains(t, shown.Check(expect.NoDrift()), "cannot tell")
}

func TestSourcesTellABlockWithNoInstancesFromOneThatWasLeftOut(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": `
		resource "terraform_data" "a" {}
		resource "terraform_data" "none" { for_each = toset([]) }`})
	shown, err := tfplan.Parse(mustPlan(t, newOpen(t, tfrunner.Config{Dir: dir})).JSON(), tfplan.Sources(dir))
	require.NoError(t, err)
	assert.False(t, shown.Incomplete)
}
