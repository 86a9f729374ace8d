package main

import (
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

func rulesFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "rules", Usage: "fail if a plan breaks a rule in `FILE`; may be repeated", TakesFile: true}
}

// gateFlags returns -rules, and the flags that are short for a common rule.
func gateFlags() []cli.Flag {
	return []cli.Flag{
		rulesFlag(),
		&cli.BoolFlag{Name: "no-destroy", Usage: "fail if a plan destroys anything"},
		&cli.StringSliceFlag{Name: "protect", Usage: "fail if a plan destroys an address that matches `PATTERN`; may be repeated"},
	}
}

// loadGate returns the gate that -rules and the other gateFlags ask for, as far as cmd has them. It may be empty.
func loadGate(cmd *cli.Command) (*rules.Gate, error) {
	var set rules.Set
	if cmd.Bool("no-destroy") {
		set = append(set, rules.Rule{Name: "no-destroy", Check: expect.NoDestroy()})
	}
	for _, pattern := range cmd.StringSlice("protect") {
		if _, err := tfaddr.ParsePattern(pattern); err != nil {
			return nil, usageError(cmd, fmt.Errorf("-protect: %w", err))
		}
		set = append(set, rules.Rule{Name: "protect " + pattern, Check: expect.NoDestroy(pattern)})
	}
	if cmd.Bool("fail-on-changes") {
		check := expect.NoChanges()
		if cmd.Bool("refresh-only") { // which plans no change, but finds those made outside Terraform
			check = expect.NoDrift()
		}
		set = append(set, rules.Rule{Name: "fail-on-changes", Check: check})
	}
	loaded, err := rules.Load(cmd.StringSlice("rules")...)
	return rules.NewGate(append(set, loaded...)), err
}

// checkGate adds to a report the results of the rules that match something in its plan.
func checkGate(gate *rules.Gate, r *report.Report) {
	r.Results = append(r.Results, gate.Results(r.Plan)...)
	r.Gated = !gate.Empty()
}

// checkAlone is checkGate for the only plan, or the last: it adds the rules that have matched nothing.
func checkAlone(gate *rules.Gate, r *report.Report) {
	checkGate(gate, r)
	r.Results = append(r.Results, gate.Unmatched()...)
}
