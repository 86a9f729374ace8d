package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfgraph"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// graphVerdicts returns a function that asserts the lines of a check's failure, or with none that it passes.
func graphVerdicts(t *testing.T, plan *tfplan.Plan) func(tfplan.Check, ...string) {
	return func(check tfplan.Check, want ...string) {
		t.Helper()
		if err := plan.Check(check); want == nil {
			assert.NoError(t, err)
		} else {
			assert.EqualError(t, err, strings.Join(want, "\n"))
		}
	}
}

func graphWithoutSources(t *testing.T, plan *tfplan.Plan) *tfplan.Plan {
	bare, err := tfplan.Parse(plan.JSON())
	require.NoError(t, err)
	return bare
}

const graphGiveSources = "; give the sources (-dir on the command line)"

func TestGraphChecks(t *testing.T) {
	t.Parallel()
	installed := testenv.Files(t, map[string]string{"main.tf": `
		variable "subnet" {}
		locals { subnet = var.subnet }
		resource "terraform_data" "server" { input = local.subnet }`})
	dir := testenv.Files(t, map[string]string{"main.tf": testenv.RequireFake + fmt.Sprintf(`
		data "fake_process" "here" {}
		resource "fake_object" "net" { name = data.fake_process.here.region }
		locals { net = fake_object.net.id }
		resource "terraform_data" "subnet" {
		  count = 2
		  input = local.net
		}
		resource "terraform_data" "off" {
		  count = 0
		  input = fake_object.net.id
		}
		resource "fake_item" "logs" { name = "logs" }
		module "app" {
		  source = %q # not relative, so init installs it
		  subnet = terraform_data.subnet[0].id
		}`, filepath.ToSlash(installed))})
	const net, subnet, off, logs = "fake_object.net", "terraform_data.subnet", "terraform_data.off", "fake_item.logs"
	const here, server = "data.fake_process.here", "module.app.terraform_data.server"

	plan := tftest.New(t, tfrunner.Config{Dir: dir}).Plan()
	verdict := graphVerdicts(t, plan)

	verdict(expect.DependsOn(server, here))
	verdict(expect.DependsOn("**.terraform_data.*", net))
	verdict(expect.DependsOn(server, "**.terraform_data.*"))
	verdict(expect.DependsOn(subnet+"[1]", net))
	verdict(expect.DependsOn(net, subnet), net+": does not depend on "+subnet, "    it depends directly on "+here)
	verdict(expect.DependsOn(logs, logs), logs+": does not depend on "+logs+", or on anything else")
	verdict(expect.DependsOn("**.terraform_data.*", "fake_*.*"),
		server+": does not depend on "+logs, "    it depends directly on "+subnet,
		subnet+": does not depend on "+logs, "    it depends directly on "+net)
	verdict(expect.DependsOn(off, net), off+": has no instances in this plan")
	verdict(expect.DependsOn(subnet, off), off+": has no instances in this plan")
	verdict(expect.DependsOn(subnet+"[2]", net), subnet+"[2]: matches nothing; did you mean "+subnet+"[0] or "+subnet+"[1]?")
	verdict(expect.DependsOn(subnet, "fake_object.nte"), `fake_object.nte: matches no block; did you mean "fake_object.net"?`)

	verdict(expect.DependsOnSome("**.terraform_data.*", "fake_*.*"))
	verdict(expect.DependsOnSome("fake_*.*", "data.*.*"), logs+": does not depend on any data.*.*, or on anything else")

	verdict(expect.IndependentOf(net, "**.terraform_data.*"))
	verdict(expect.IndependentOf("**.terraform_data.*", net),
		server+": depends on "+net+", want it independent of "+net,
		"    "+server+" -> "+subnet+" (via module.app.local.subnet, module.app.var.subnet)",
		"    "+subnet+" -> "+net+" (via local.net)",
		off+": depends on "+net+", want it independent of "+net,
		"    "+off+" -> "+net,
		subnet+": depends on "+net+", want it independent of "+net,
		"    "+subnet+" -> "+net+" (via local.net)")
	verdict(expect.IndependentOf(net, "aws_vpc.*"), "aws_vpc.*: matches no block")

	verdict(expect.DependsOnlyOnTypes(server, "terraform_data", "fake_*", "data.fake_process"))
	verdict(expect.DependsOnlyOnTypes(logs))
	verdict(expect.DependsOnlyOnTypes(subnet, "fake_*"),
		subnet+": depends on "+here+", want it dependent only on [fake_*]",
		"    "+subnet+" -> "+net+" (via local.net)",
		"    "+net+" -> "+here)
	verdict(expect.DependsOnlyOnTypes(subnet, net), "`fake_object.net` is not a type such as aws_vpc, aws_iam_* or data.aws_ami")

	exact := expect.Graph(map[string][]string{server: {subnet}, subnet: {net}, off: {net}, net: {here}, logs: nil})
	verdict(exact)
	verdict(expect.Graph(map[string][]string{server: {subnet, net}, off: {net}, net: {here, "fake_item.log"}}),
		`fake_item.log: is no block; did you mean "fake_item.logs"?`,
		logs+": is in the graph, but not in the one wanted",
		server+" -> "+net+": this edge is missing",
		subnet+" -> "+net+" (via local.net): this edge is not wanted")

	const atLocal = "the graph is incomplete at local.net: plan JSON omits locals" + graphGiveSources
	const atRoot = "the graph is incomplete at the root module: plan JSON omits dynamic blocks, lifecycle rules and connections" + graphGiveSources
	bare := graphWithoutSources(t, plan)
	verdict = graphVerdicts(t, bare)
	verdict(expect.DependsOn(net, here))
	verdict(expect.DependsOn(subnet, net), subnet+": cannot tell that it depends on "+net+": "+atLocal)
	verdict(expect.DependsOnSome(subnet, "fake_*.*"), subnet+": cannot tell that it depends on any fake_*.*: "+atLocal)
	verdict(expect.IndependentOf(logs, net), logs+": cannot tell that it is independent of "+net+": "+atRoot)
	verdict(expect.IndependentOf(net, here), net+": depends on "+here+", want it independent of "+here, "    "+net+" -> "+here)
	verdict(expect.DependsOnlyOnTypes(logs), logs+": cannot tell that it is dependent only on []: "+atRoot)
	verdict(exact, "cannot tell the exact graph: "+atLocal)
	assert.ErrorIs(t, bare.Check(exact), tfgraph.ErrIncomplete)
}

func TestLifecycleChecks(t *testing.T) {
	t.Parallel()
	const module = `
		variable "release" { default = 1 }
		resource "terraform_data" "rolled" {
		  triggers_replace = var.release
		  lifecycle { create_before_destroy = true }
		}
		resource "terraform_data" "dropped" { triggers_replace = var.release }
		resource "terraform_data" "plain" {}
		resource "terraform_data" "kept" {
		  input = { tags = { env = "ci" }, ports = [80, 443] }
		  lifecycle {
		    create_before_destroy = true
		    prevent_destroy       = false
		    ignore_changes        = [input["tags"], input.ports[0]]
		  }
		}
		module "child" {
		  source = "./child"
		  count  = 1
		}
	`
	files := map[string]string{
		"main.tf":            module,
		"old.tf":             `resource "terraform_data" "old" {}`,
		"override.tf.json":   `{"resource": {"terraform_data": {"kept": {"lifecycle": {"prevent_destroy": true}}}}}`,
		"child/main.tf.json": `{"resource": {"terraform_data": {"frozen": {"lifecycle": {"ignore_changes": "all"}}}}}`,
	}
	const rolled, dropped, plain, kept = "terraform_data.rolled", "terraform_data.dropped", "terraform_data.plain", "terraform_data.kept"
	tf := tftest.New(t, tfrunner.Config{Dir: testenv.Files(t, files)})
	tf.Apply()
	delete(files, "old.tf")
	tf.SetModule(tfrunner.Module{Dir: testenv.Files(t, files), Vars: []tfvars.Source{tfvars.Values{"release": 2}}})
	plan := tf.Plan()
	verdict := graphVerdicts(t, plan)

	const wrongOrder = dropped + ": is destroyed before it is created again, want create_before_destroy"
	verdict(expect.CreateBeforeDestroy("terraform_data.*"), wrongOrder, plain+": create_before_destroy = false, want true",
		"module.child[0].terraform_data.frozen: create_before_destroy = false, want true")
	verdict(expect.PreventDestroy(kept))
	verdict(expect.PreventDestroy("module.child"), "module.child[0].terraform_data.frozen: prevent_destroy = false, want true")
	verdict(expect.IgnoreChanges(kept, "input.tags.env"))
	verdict(expect.IgnoreChanges(kept, "input.ports[0]"))
	verdict(expect.IgnoreChanges("module.child", "input"))
	verdict(expect.IgnoreChanges(kept, "input.ports"), kept+": ignore_changes = [input.tags, input.ports[0]], want it to cover input.ports")
	verdict(expect.IgnoreChanges(plain, ""), plain+": ignore_changes = [], want it to cover everything")
	verdict(expect.IgnoreChanges(kept, "a..b"), "path `a..b`: want a name before `.b`")

	// A block that was removed has no edges, which must prove nothing.
	verdict(expect.IndependentOf("terraform_data.old", plain), "terraform_data.old: is no longer in the configuration")
	verdict(expect.DependsOn("terraform_data.old", plain), "terraform_data.old: is no longer in the configuration")

	const omitted = kept + ": plan JSON omits lifecycle rules" + graphGiveSources
	verdict = graphVerdicts(t, graphWithoutSources(t, plan))
	verdict(expect.CreateBeforeDestroy(rolled))
	verdict(expect.CreateBeforeDestroy(dropped), wrongOrder)
	verdict(expect.CreateBeforeDestroy(kept), omitted)
	verdict(expect.PreventDestroy(kept), omitted)
	verdict(expect.IgnoreChanges(kept, "input.tags"), omitted)
}
