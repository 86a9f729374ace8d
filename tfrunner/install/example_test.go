package install_test

import (
	"context"
	"fmt"
	"log"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
)

func ExampleFind() {
	ctx := context.Background()
	binary, err := install.Find(ctx, install.Options{Constraint: ">= 1.9, < 2.0"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(binary, "is at", binary.Path)
}
