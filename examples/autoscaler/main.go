// Command autoscaler installs the bundled autoscaler module in a sandbox, upgrades it in place, and destroys it.
//
//	go run ./examples/autoscaler                              on the simulator
//	go run ./examples/autoscaler -real -var-file my.tfvars    on the account that the HW_ variables name
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/terraformrunner/terraform-runner/modules"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const addon = "huaweicloud_cce_addon.this"

func main() {
	useReal := flag.Bool("real", false, "use the real provider and cloud")
	varFile := flag.String("var-file", "", "variables that override the example's")
	upgrade := flag.String("upgrade", "1.32.38", "the version to upgrade to")
	flag.Parse()

	if err := run(os.Stdout, *useReal, *varFile, *upgrade); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, useReal bool, varFile, upgrade string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	config := tfrunner.Config{FS: modules.AddonAutoscaler, Vars: []tfvars.Source{tfvars.Values{"addon_version": "1.32.5"}}}
	if !useReal {
		cloud := ccesim.Start(ccesim.Cluster{Name: "prod", Version: "v1.32"})
		defer cloud.Close()
		config.Providers = cloud.Providers()
		config.Vars = append(config.Vars, tfvars.Values{"cluster_name": "prod", "region_name": ccesim.DefaultRegion})
	}
	if varFile != "" {
		config.Vars = append(config.Vars, tfvars.File(varFile))
	}
	config.OnEvent = func(e tfrunner.Event) {
		if e.Kind == tfrunner.ResourceFinished && e.Address == addon {
			fmt.Fprintln(out, e.Action, e.Address)
		}
	}

	r, err := tfrunner.Sandbox(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }() // destroys, after an error or Ctrl-C too

	outputs, err := r.Deploy(ctx, expect.Action(addon, tfplan.Create))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "version", outputs["version"], "is", outputs["status"])

	if err := r.SetVars(ctx, tfvars.Values{"addon_version": upgrade}); err != nil {
		return err
	}
	if outputs, err = r.Deploy(ctx, expect.Action(addon, tfplan.Update)); err != nil {
		return err
	}
	fmt.Fprintln(out, "version", outputs["version"], "is", outputs["status"])
	return nil
}
