package tfcover_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// covered returns the items of one measure that have hits, as "name:line", and after a bar those that have none.
func covered(p *tfcover.Profile, m tfcover.Measure) string {
	var hit, missed []string
	for _, item := range p.Report().Items {
		if text := fmt.Sprint(item.Name, ":", item.Line); item.Measure == m && item.Hits > 0 {
			hit = append(hit, text)
		} else if item.Measure == m {
			missed = append(missed, text)
		}
	}
	return strings.TrimSpace(strings.Join(hit, " ") + " | " + strings.Join(missed, " "))
}

func text(t *testing.T, write func(io.Writer) error) string {
	var b strings.Builder
	require.NoError(t, write(&b))
	return b.String()
}

func TestBlocksAddUpAcrossSandboxes(t *testing.T) {
	t.Parallel()
	var p tfcover.Profile
	cfg := tfrunner.Config{Dir: "testdata/site", Coverage: &p}

	tf := tftest.New(t, cfg)
	tf.Apply(expect.Count("*", 1), expect.NoDestroy())
	assert.Equal(t, "terraform_data.site:16 | terraform_data.bucket:1 module.logs:20", covered(&p, tfcover.Applied))
	assert.Zero(t, p.Report().Share(tfcover.Checked).Covered, "neither check names a block")
	tf.State(expect.Exists("terraform_data.site"))
	assert.Equal(t, "terraform_data.site:16 | terraform_data.bucket:1 module.logs:20", covered(&p, tfcover.Checked))

	tf.SetVars(tfvars.Values{"name": "x"})
	tf.PlanFails(tftest.Failure{Variable: "name"})
	assert.Equal(t, "var.name:10 |", covered(&p, tfcover.Validations))

	cfg.Vars = []tfvars.Source{tfvars.Flag("logging=true"), tfvars.Values{"name": "www"}}
	tftest.New(t, cfg).Plan(expect.Exists("module.logs[0].terraform_data.bucket"))
	const all = "terraform_data.bucket:1 terraform_data.site:16 module.logs:20 |"
	assert.Equal(t, all, covered(&p, tfcover.Planned))
	assert.Equal(t, all, covered(&p, tfcover.Checked))
	assert.Equal(t, 1, p.Report().Share(tfcover.Applied).Covered)
	assert.Equal(t, "var.logging:1 | var.name:6", covered(&p, tfcover.Variables), "neither a rejected value nor the default counts")

	r := p.Report()
	require.NoError(t, r.Require(tfcover.Total, 83))
	require.EqualError(t, r.Require(tfcover.Total, 84), "coverage (total) is 83.3%, below the minimum of 84%")
	require.ErrorContains(t, r.Require("lines", 1), `no measure "lines"`)
	site, err := filepath.Abs("testdata/site")
	require.NoError(t, err)
	site, err = filepath.EvalSymlinks(site)
	require.NoError(t, err)
	assert.Contains(t, text(t, r.WriteLCOV), "SF:"+filepath.ToSlash(site)+`/main.tf
DA:1,1
DA:6,0
DA:10,1
BRDA:16,0,0,2
BRDA:16,0,1,1
BRDA:16,0,2,1
DA:16,2
BRDA:20,0,0,1
BRDA:20,0,1,0
BRDA:20,0,2,1
DA:20,1
BRF:6
BRH:5
LF:5
LH:4
end_of_record
`)
}

func TestDynamicBlocksAndChildVariables(t *testing.T) {
	t.Parallel()
	var p tfcover.Profile
	tftest.New(t, tfrunner.Config{Coverage: &p, Env: testenv.NewCloud(t).Env(), Dir: testenv.Files(t, map[string]string{
		"versions.tf": testenv.RequireFake, "child/versions.tf": testenv.RequireFake,
		"main.tf.json": `{"module": {"child": {"source": "./child", "public": [443], "tier": "${lower(\"BASIC\")}"}}}`,
		"child/main.tf": `variable "public" { default = [] }
variable "private" { default = [] }
variable "tier" { default = "basic" }
data "fake_process" "this" { env = "FAKE_DIR" }
resource "fake_object" "rivals" {
  name = "a"
  dynamic "rule" {
    for_each = var.private
    content { port = rule.value }
  }
  dynamic "rule" {
    for_each = var.public
    content { port = rule.value }
  }
}
resource "fake_object" "looked_up" {
  name = "b"
  dynamic "rule" {
    for_each = data.fake_process.this.env_value != "" ? [1] : []
    content { port = 1 }
  }
}
resource "fake_object" "only_written" {
  name = "c"
  rule { port = 22 }
  dynamic "rule" {
    for_each = data.fake_process.this.env_value == "" ? [1] : []
    content { port = 1 }
  }
}
`})}).Plan()
	assert.Equal(t, "fake_object.rivals.rule:11 fake_object.looked_up.rule:18 | fake_object.rivals.rule:7 fake_object.only_written.rule:26", covered(&p, tfcover.Dynamic))
	assert.Equal(t, "var.public:1 | var.private:2 var.tier:3", covered(&p, tfcover.Variables))
	assert.InDelta(t, 100, p.Report().Share(tfcover.Planned).Percent(), 0)
}

func TestOnlyTheModuleIsCounted(t *testing.T) {
	t.Parallel()
	var p tfcover.Profile
	dir := testenv.Files(t, map[string]string{
		"main.tf": `resource "terraform_data" "own" {}`,
		"examples/full/main.tf": `resource "terraform_data" "scaffold" {}
module "it" { source = "../.." }
module "remote" { source = "` + filepath.ToSlash(testenv.Files(t, map[string]string{"main.tf": `resource "terraform_data" "theirs" {}`})) + `" }`,
	})
	tftest.New(t, tfrunner.Config{Dir: filepath.Join(dir, "examples", "full"), Coverage: &p}).Plan(expect.Count("*", 3))
	assert.Equal(t, "terraform_data.own:1 |", covered(&p, tfcover.Planned))
}

func TestNothingCountedMeetsNoMinimum(t *testing.T) {
	t.Parallel()
	r := new(tfcover.Profile).Report()
	require.ErrorContains(t, r.Require(tfcover.Total, 1), "nothing was counted")
	assert.Contains(t, text(t, r.WriteText), "nothing was counted")
}

func TestThePageShowsSourcesAsTextAndNoSecret(t *testing.T) {
	t.Parallel()
	var p tfcover.Profile
	module := fstest.MapFS{"app/main.tf": {Data: []byte(strings.ReplaceAll(`# <script>alert(1)</script>
variable "token" {
  sensitive = true
  default = [
    "hunter2",
  ]
}
variable "size" {
  default = 1
  validation {
    condition     = var.size > 0
    error_message = "Too small."
  }
  validation {
    condition     = var.size < 9
    error_message = "Too large."
  }
}
`, "\n", "\r\n"))}}
	tftest.ValidateVars(t, tfrunner.Config{FS: module, Dir: "app", Coverage: &p}, []tftest.VarCase{{Vars: tfvars.Values{"size": 9}, Rejected: "Too large"}})
	page := text(t, p.Report().WriteHTML)
	assert.Contains(t, page, filepath.Join("app", "main.tf")+"</h2>")
	assert.Contains(t, page, `<div id="file0-10" class="missed"><span class="number">10</span>  validation {<em>never rejected a value</em></div>`)
	assert.Contains(t, page, `<a href="#file0-10">`)
	assert.Contains(t, page, `class="covered"><span class="number">14</span>`)
	assert.NotContains(t, page, "<script>")
	assert.NotContains(t, page, "hunter2")
}
