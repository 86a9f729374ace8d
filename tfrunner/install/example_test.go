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

// A version that cannot be used is refused before anything is run or downloaded.
func ExampleFind_conflict() {
	_, err := install.Find(context.Background(), install.Options{Version: "1.9.8", Constraint: ">= 1.10"})
	fmt.Println(err)
	// Output: version 1.9.8 does not fit the required version >= 1.10
}
