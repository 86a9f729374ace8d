package tfexplore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
)

func ExampleRun() {
	result, err := tfexplore.Run(context.Background(), tfrunner.Config{Dir: "testdata/queue"}, tfexplore.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range result.Findings {
		fmt.Printf("%s:%d: %s\n%s", finding.File, finding.Line, finding.Summary, finding.VarFile())
	}
	// Output:
	// main.tf:12: Invalid index
	// alarm   = true
	// logging = false
}
