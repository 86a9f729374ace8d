package cover

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

var site = map[string]string{
	"main.tf": `variable "on" { default = false }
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
data "x_zone" "always" {}
data "x_zone" "switched" { count = var.on ? 1 : 0 }
resource "x_db" "main" {
  name     = "orders"
  password = "hunter2"
}
module "child" { source = "./child" }`,
	"child/main.tf": `data "x_zone" "inner" {}`,
}

func record(t *testing.T, p *Profile) (*Recorder, *source.Tree) {
	tree, err := source.LoadTree(testenv.Files(t, site), source.Options{})
	require.NoError(t, err)
	r, err := NewRecorder(p, tree, tree.Dir)
	require.NoError(t, err)
	return r, tree
}

// planOfMain is a plan as a suite gives it, with no word of the data sources that were read.
func planOfMain(t *testing.T) *tfplan.Plan {
	plan, err := tfplan.Parse([]byte(`{"format_version": "1.0", "planned_values": {}, "resource_changes": [
		{"address": "x_db.main", "mode": "managed", "type": "x_db", "name": "main", "change": {"actions": ["create"], "after": {}}}]}`))
	require.NoError(t, err)
	return plan
}

func hits(p *Profile, measure string) string {
	var names []string
	modules, _ := Snapshot(p)
	for _, m := range modules {
		for _, item := range m.Items {
			if item.Measure == measure && item.Hits > 0 {
				names = append(names, fmt.Sprint(item.Name, ":", item.Line))
			}
		}
	}
	return strings.Join(names, " ")
}

func TestPlanned(t *testing.T) {
	for name, c := range map[string]struct {
		on         cty.Value
		partial    bool
		overridden []string
		want       string
	}{
		"off":        {on: cty.False, want: "data.x_zone.always:13 x_db.main:15 module.child:19 data.x_zone.inner:1"},
		"on":         {on: cty.True, want: "data.x_zone.always:13 data.x_zone.switched:14 x_db.main:15 module.child:19 data.x_zone.inner:1"},
		"unknown":    {on: cty.DynamicVal, want: "data.x_zone.always:13 x_db.main:15 module.child:19 data.x_zone.inner:1"},
		"targeted":   {on: cty.True, partial: true, want: "x_db.main:15"},
		"overridden": {on: cty.False, overridden: []string{"module.child"}, want: "data.x_zone.always:13 x_db.main:15 module.child:19"},
	} {
		t.Run(name, func(t *testing.T) {
			p, plan := &Profile{}, planOfMain(t)
			r, _ := record(t, p)
			plan.Incomplete = c.partial
			r.PlannedWith(plan, map[string]cty.Value{"on": c.on}, c.overridden...)
			assert.Equal(t, c.want, hits(p, Planned))
			assert.Empty(t, hits(p, Applied))
		})
	}
}

func TestChecked(t *testing.T) {
	for text, want := range map[string]string{
		"*": "", "x_db.*": "x_db.main:15", "x_db.other": "", "module.child.data.x_zone.inner": "module.child:19 data.x_zone.inner:1",
	} {
		p := &Profile{}
		r, _ := record(t, p)
		pattern, err := tfaddr.ParsePattern(text)
		require.NoError(t, err)
		r.Checked(pattern)
		assert.Equal(t, want, hits(p, Checked), text)
	}
}

func TestRejectedVariableFindsTheValidation(t *testing.T) {
	p := &Profile{}
	r, _ := record(t, p)
	r.RejectedVariable("size", map[string]cty.Value{"size": cty.DynamicVal})
	assert.Empty(t, hits(p, Validations))
	r.RejectedVariable("size", map[string]cty.Value{"size": cty.NumberIntVal(9)})
	assert.Equal(t, "var.size:8", hits(p, Validations))
}

func TestArgumentsAreMaskedUntilTheSchemasAreKnown(t *testing.T) {
	logs := t.TempDir()
	t.Setenv(envName, logs)
	r, tree := record(t, nil)
	text := func() string {
		p := &Profile{}
		require.NoError(t, Load(p, logs))
		modules, _ := Snapshot(p)
		return modules[0].Files[filepath.Join(tree.Dir, "main.tf")]
	}
	assert.NotRegexp(t, "orders|hunter2", text())

	r.Learn(schema.Listing{"resource.x_db": {Attributes: map[string]*tfjson.SchemaAttribute{"name": {}, "password": {Sensitive: true}}}}, tree)
	_, err := NewRecorder(nil, tree, tree.Dir) // one that knows less does not undo it
	require.NoError(t, err)
	assert.Contains(t, text(), `"orders"`)
	assert.NotContains(t, text(), "hunter2")
}

func TestAMutedProfileWritesNoLog(t *testing.T) {
	logs, p := t.TempDir(), &Profile{}
	t.Setenv(envName, logs)
	Mute(p)
	r, _ := record(t, p)
	r.Planned(planOfMain(t))
	require.ErrorContains(t, Load(&Profile{}, logs), "holds no coverage")
}
