// Inspect-plan explains a plan and holds it to a team's rules. It needs no Terraform.
//
//	terraform show -json tfplan > plan.json
//	go run ./examples/inspect-plan plan.json
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: inspect-plan PLAN.json")
	}
	if err := inspect(os.Stdout, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func inspect(out io.Writer, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	plan, err := tfplan.Parse(data)
	if err != nil {
		return err
	}
	for _, change := range plan.Changes() {
		fmt.Fprintln(out, change)
		if change.Action == tfplan.Update || change.Action == tfplan.Replace {
			for _, difference := range change.Diff() {
				fmt.Fprintln(out, "   ", difference)
			}
		}
	}
	fmt.Fprintln(out, plan.Summary())

	return plan.Check(
		expect.NoDestroy(),
		expect.NoMissingMoves(),
		expect.NoFailedChecks(),
		atMost(20),
	)
}

// atMost is a check of the team's own: a release is small enough to review.
func atMost(changes int) tfplan.Check {
	return func(plan *tfplan.Plan) error {
		if n := len(plan.Changes()); n > changes {
			return fmt.Errorf("%d resources change, want at most %d", n, changes)
		}
		return nil
	}
}
