//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// recipe returns the first code block under a heading of docs/pipelines.md.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/pipelines.md")
	require.NoError(t, err)
	match := regexp.MustCompile("(?s)# " + heading + "\n.*?```\\w+\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, match, heading)
	return string(match[1])
}

// A pipeline is a checkout in which a test runs shell commands.
type pipeline struct {
	t   *testing.T
	dir string
	env []string
}

func newPipeline(t *testing.T, files map[string]string) *pipeline {
	t.Parallel()
	return &pipeline{t, testenv.Files(t, files), []string{"GITHUB_ACTIONS=", "TFRUNNER_BINARY=" + testenv.Engine(t).Path}}
}

// run requires an exit status, and returns what the commands printed.
func (p *pipeline) run(status int, commands string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", commands)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.env...)
	out, _ := cmd.CombinedOutput() // the exit status is checked next
	require.Equal(p.t, status, cmd.ProcessState.ExitCode(), "%s\n%s", commands, out)
	return string(out)
}

func (p *pipeline) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p.t, err)
	return string(data)
}

const (
	planInfra  = "tfrunner plan infra -out tfplan -digest-file tfplan.digest\n"
	applyInfra = `tfrunner apply infra tfplan -digest "$(cat tfplan.digest)"`

	// bucketModule has a dependency that only its sources show.
	bucketModule = `
resource "terraform_data" "bucket" {}
locals { bucket = terraform_data.bucket.id }
resource "terraform_data" "versioning" { input = local.bucket }`
	bucketRule = `
rule "versioned" {
  resources = ["terraform_data.bucket"]
  needed_by = "terraform_data.versioning"
}`
)

func TestRecipeForSeveralEnvironments(t *testing.T) {
	p := newPipeline(t, map[string]string{"envs/a/main.tf": bucketModule, "envs/b/main.tf": `resource "terraform_data" "other" {}`, "rules.hcl": bucketRule})
	out := p.run(0, recipe(t, "Several environments"))
	assert.Equal(t, 2, strings.Count(out, "Applied: "))
	assert.Contains(t, out, "pass  versioned (1 plan)")
	assert.NotContains(t, out, "there is no gate", "on a plan in which the rule matches nothing")

	assert.Contains(t, p.run(2, "tfrunner plan ./..."), "plan takes one root module")
	assert.Contains(t, p.run(2, "tfrunner inspect envs/..."), "name the plans' files")
}

func TestRecipeForTerragrunt(t *testing.T) {
	path := testenv.NeedTerragrunt(t)
	const unit = `terraform { source = "../../modules//%s" }`
	p := newPipeline(t, map[string]string{
		"modules/good/main.tf": bucketModule, "modules/bad/main.tf": strings.Replace(bucketModule, "= terraform_data.bucket.id", "= 1", 1),
		"live/a/terragrunt.hcl": fmt.Sprintf(unit, "good"), "live/b/terragrunt.hcl": "", "live/b/main.tf": `resource "terraform_data" "other" {}`,
		"rules.hcl": bucketRule,
	})
	p.env = append(p.env, "PATH="+path, "TG_TF_PATH="+testenv.Engine(t).Path)
	const lines = "cat plans/*/tfplan.json | sed 's/}{\"format/}\\\n{\"format/g' | tfrunner inspect - -dir live -rules rules.hcl"
	assert.Contains(t, p.run(0, recipe(t, "Terragrunt")), "pass  versioned (1 plan)")
	assert.Contains(t, p.run(0, lines), "in 2 plans")
	assert.Contains(t, p.run(0, "tfrunner inspect plans/*/tfplan.tfplan -dir live -rules rules.hcl"), "pass  versioned (1 plan)")

	// The plan of this unit reads just as that of the first does.
	testenv.Write(t, p.dir, map[string]string{"live/c/terragrunt.hcl": fmt.Sprintf(unit, "bad")})
	out := p.run(1, recipe(t, "Terragrunt"))
	assert.Contains(t, out, "FAIL  plans/c/tfplan.json: versioned")
	assert.NotContains(t, out, "FAIL  plans/a")
	assert.Contains(t, p.run(1, lines), "cannot tell")
}

func TestRecipeForAPullRequestComment(t *testing.T) {
	p := newPipeline(t, map[string]string{"infra/main.tf": `resource "terraform_data" "a" {}`, "rules.hcl": `
rule "nothing new" {
  resources = ["*"]
  deny      = ["create"]
}`})
	const gh = "PR=7\ngh() { shift 6; cp \"$1\" posted.md; }\n"
	p.run(1, gh+recipe(t, "A pull request comment"))
	assert.Contains(t, p.read("posted.md"), "❌ `nothing new`")

	testenv.Write(t, p.dir, map[string]string{"rules.hcl": strings.Replace(p.read("rules.hcl"), "}", "level = \"warn\"\n}", 1)})
	p.env = append(p.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY=", "GITHUB_WORKSPACE="+p.dir)
	assert.Contains(t, p.run(0, gh+recipe(t, "A pull request comment")), "::warning file=infra/main.tf,line=1,title=nothing new::")
	assert.Contains(t, p.read("posted.md"), "⚠️ `nothing new`")
}

func TestRecipeForASmokeTest(t *testing.T) {
	testenv.NeedProviders(t, "http")
	p := newPipeline(t, map[string]string{"infra/main.tf": "variable \"url\" {}\nresource \"terraform_data\" \"a\" { input = timestamp() }\n" + recipe(t, "A smoke test")})
	var down atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer site.Close()
	p.env = append(p.env, "TF_VAR_url="+site.URL)
	p.run(0, planInfra+applyInfra+"\n"+planInfra)
	down.Store(true)
	out := p.run(1, applyInfra+" -report applied.md")
	assert.Contains(t, out, "Applied: 0 to add, 1 to change")
	assert.Contains(t, p.read("applied.md"), "Applied, but 1 check failed")
	assert.Contains(t, p.read("applied.md"), "The site is down.")
}

func TestRecipeForAFailedApply(t *testing.T) {
	p := newPipeline(t, map[string]string{"infra/main.tf": `
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  input = terraform_data.first.id
  provisioner "local-exec" { command = "exit 3" }
}
resource "terraform_data" "third" { input = terraform_data.second.id }`})
	p.run(0, planInfra+"cp tfplan first; cp tfplan.digest first.digest")
	p.env = append(p.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY=summary", "GITHUB_OUTPUT=")
	assert.Contains(t, p.run(1, recipe(t, "A failed apply")), "Apply: 1 failed, 1 not reached, 1 done")
	assert.Regexp(t, `(?s)### Failed.*second: create.*### Not reached.*third: create.*### Done.*first: create`, p.read("summary"))
	assert.Contains(t, p.read("applied.html"), "exit status 3")
	assert.Contains(t, p.read("remaining.html"), "2 to add, 0 to change, 1 to destroy")

	p.run(2, `tfrunner apply infra first -digest "$(cat first.digest)" -report applied.html`)
	assert.Contains(t, p.read("applied.html"), "nothing was applied")
}

func TestAFailedPlanReportsWhatWasNotPlanned(t *testing.T) {
	p := newPipeline(t, map[string]string{"infra/main.tf": `
resource "terraform_data" "fine" {}
resource "terraform_data" "broken" { input = tonumber(terraform_data.fine.input == null ? "x" : "1") }
resource "terraform_data" "later" { input = terraform_data.broken.id }`})
	p.run(2, "tfrunner plan infra -out tfplan -report plan.md")
	assert.Regexp(t, `(?s)2 not planned.*broken: not planned.*later: not planned.*fine: create`, p.read("plan.md"))
	assert.NoFileExists(t, filepath.Join(p.dir, "tfplan"))
}

func TestAnActionIsShownDeniedAndAccountedFor(t *testing.T) {
	testenv.NeedVersion(t, "1.14", "")
	testenv.NeedProviders(t, "local")
	p := newPipeline(t, map[string]string{"rules.hcl": `
rule "no commands" {
  resources = ["action.local_command.*"]
  deny      = ["invoke"]
}`, "infra/fail.sh": "exit 1", "infra/main.tf": `
terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}
action "local_command" "wipe" {
  config {
    command   = "sh"
    arguments = ["fail.sh"]
  }
}
resource "terraform_data" "release" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.wipe]
    }
  }
}`})
	out := p.run(1, "tfrunner plan infra -rules rules.hcl")
	assert.Contains(t, out, `arguments = ["fail.sh"]`)
	assert.Contains(t, out, "action.local_command.wipe: invoke (after_create of terraform_data.release), want no invoke")
	assert.Contains(t, p.run(2, planInfra+"echo >> infra/fail.sh\n"+applyInfra), "fail.sh has changed")
	assert.Regexp(t, `Done\n.*release: create\n\nFailed\n.*wipe: invoke`, p.run(2, planInfra+applyInfra))
}
