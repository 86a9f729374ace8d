package tfmutate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfmutate"
)

func ExampleRun() {
	ctx := context.Background()
	result, err := tfmutate.Run(ctx, tfrunner.Config{Dir: "testdata/queue"}, tfmutate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, survivor := range result.Survivors {
		fmt.Println(survivor)
	}
	fmt.Println(result.Require(80))
}
