package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const (
	demoAddon   = "huaweicloud_cce_addon.this"
	demoVarFile = `cluster_name       = "staging"
addon_version      = "1.32.5"
scale_down_enabled = true
max_nodes          = 20
`
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "Run the bundled autoscaler module on a simulated cloud",
		Description: `Shows the variables, plan, graph and checks, then applies, shows the coverage and destroys.
Terraform is real, and the cloud is simulated within this process, so no account is needed.

Examples:
  tfrunner demo
  tfrunner demo -var max_nodes=500           fails a check
  tfrunner demo -var addon_version=1.33.5    fails to plan`,
		Flags:  varFlags(),
		Action: runDemo,
	}
}

// demoConfig writes the module and a terraform.tfvars into dir, and sets variables in every other way too.
func demoConfig(dir string, cloud *ccesim.Cloud) (tfrunner.Config, error) {
	err := errors.Join(
		os.CopyFS(dir, modules.AddonAutoscaler),
		os.WriteFile(filepath.Join(dir, "terraform.tfvars"), []byte(demoVarFile), 0o600),
	)
	return tfrunner.Config{
		Name:      "demo",
		Dir:       dir,
		Providers: cloud.Providers(),
		Env:       map[string]string{"TF_VAR_region_name": ccesim.DefaultRegion, "CHECKPOINT_DISABLE": "1"},
		Vars:      []tfvars.Source{tfvars.Values{"cluster_name": "prod"}, tfvars.Flag("max_nodes=50")},
	}, err
}

func demoCloud() *ccesim.Cloud {
	return ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.32"}, ccesim.Cluster{Name: "staging", Version: "v1.33"})
}

func demoReport(plan *tfplan.Plan) *report.Report {
	modest := expect.That("at most 100", func(nodes int) bool { return nodes <= 100 })

	r := &report.Report{Plan: plan}
	r.Check("creates the add-on and nothing else", expect.Action(demoAddon, tfplan.Create), expect.OnlyChanges(demoAddon))
	r.Check("installs a 1.32 release", expect.Attr(demoAddon, "version", expect.Matches(`^1\.32\.`)))
	r.Check("allows at most 100 nodes", expect.Attr(demoAddon, "values[0].custom_json.maxNodesTotal", modest))
	r.Check("depends on the project, through a local", expect.DependsOn(demoAddon, "data.huaweicloud_identity_projects.this"))
	return r
}

// A demo tells one sandbox's story, in chapters.
type demo struct {
	moduleRun
	cloud    *ccesim.Cloud
	coverage *tfcover.Profile
}

func runDemo(ctx context.Context, cmd *cli.Command) error {
	root := cmd.Root()
	d := &demo{moduleRun{job: &job{out: root.Writer, progress: newProgress(root.ErrWriter)}}, demoCloud(), &tfcover.Profile{}}
	defer d.cloud.Close()
	if _, _, watched := console.Size(root.ErrWriter); watched { // slow enough for the eye
		d.cloud.Delay(ccesim.Install, 1500*time.Millisecond)
		d.cloud.Delay(ccesim.Delete, time.Second)
	}
	if err := d.start(ctx, varSources(cmd)); err != nil {
		return err
	}
	err := d.deploy(ctx)
	if left := d.cleanUp(); left != nil {
		return errors.Join(err, left)
	}
	return err
}

// start makes the sandbox, and shows its variables.
func (d *demo) start(ctx context.Context, sources []tfvars.Source) error {
	dir, err := os.MkdirTemp("", "tfrunner-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) // the sandbox has its own copy
	cfg, err := demoConfig(dir, d.cloud)
	if err != nil {
		return err
	}
	cfg.Vars, cfg.OnEvent, cfg.Coverage = append(cfg.Vars, sources...), d.progress.event, d.coverage
	if d.runner, err = tfrunner.Sandbox(ctx, cfg); err != nil {
		return err
	}

	fmt.Fprintf(d.out, "The module addon-autoscaler, run by %s on a simulated Huawei Cloud.\n", d.runner.Binary())
	d.chapter("Variables", "each value, where it came from, and what it shadows")
	for row := range strings.Lines(d.runner.Vars().String()) {
		color := console.Plain
		if strings.HasPrefix(row, " ") || strings.Contains(row, "  default (") { // so that what was set stands out
			color = console.Dim
		}
		fmt.Fprintln(d.out, console.PainterFor(d.out).Paint(color, strings.TrimSuffix(row, "\n")))
	}
	return nil
}

func (d *demo) deploy(ctx context.Context) error {
	d.chapter("Plan", "and the checks that it must pass")
	_, err := tfrepo.Lifecycle{Check: d.review, OnStep: d.progress.step, OnApply: d.verify}.Run(ctx, d.runner)
	if err != nil {
		return err
	}
	d.confirm("A second plan is empty.")

	d.chapter("Coverage", "what this one run exercised of the module, and what it missed")
	return d.coverage.Report().WriteText(d.out)
}

// review shows the first plan, and checks it.
func (d *demo) review(plan *tfplan.Plan) error {
	checked := demoReport(plan)
	if err := checked.Write(d.out, report.Text); err != nil {
		return err
	}

	d.chapter("Graph", "what each block depends on, locals included")
	if err := checked.WriteGraph(d.out, report.Text); err != nil {
		return err
	}
	if checked.Err() != nil {
		return errCheckFailed
	}
	d.chapter("Apply", "exactly the plan that was checked")
	return nil
}

// verify shows the outputs, and asks the cloud whether the apply did its job.
func (d *demo) verify(outputs tfplan.Outputs) error {
	err := writeOutputs(d.out, outputs)
	for _, addon := range d.cloud.Addons() {
		d.confirm("The cloud has %s %s, %s, with up to %v nodes.", addon.Template, addon.Version, addon.Status, addon.Custom["maxNodesTotal"])
	}
	return err
}

// cleanUp closes the sandbox, and then looks for itself.
func (d *demo) cleanUp() error {
	d.chapter("Destroy", "which also follows a failure or Ctrl-C")
	if err := d.progress.step("Destroying", d.runner.Close); err != nil {
		return err
	}
	if left := len(d.cloud.Addons()); left > 0 {
		return fmt.Errorf("the cloud still has %s", console.Count(left, "add-on"))
	}
	if _, err := os.Stat(d.runner.Dir()); err == nil {
		return fmt.Errorf("the sandbox is still in %s", d.runner.Dir())
	}
	d.confirm("Nothing is left: no add-on in the cloud, and no sandbox on disk.")
	return nil
}

func (d *demo) chapter(title, about string) {
	paint := console.PainterFor(d.out)
	fmt.Fprintf(d.out, "\n%s %s\n\n", paint.Paint(console.Bold, "── "+title+":"), paint.Paint(console.Dim, about))
}

func (d *demo) confirm(format string, args ...any) {
	fmt.Fprintln(d.out, console.PainterFor(d.out).Paint(console.Green, "✓"), console.Line(fmt.Sprintf(format, args...)))
}
