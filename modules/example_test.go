package modules_test

import (
	"fmt"
	"io/fs"

	"github.com/terraformrunner/terraform-runner/modules"
)

func Example() {
	fmt.Println(fs.Glob(modules.AddonAutoscaler, "*.tf"))
	// Output: [locals.tf main.tf outputs.tf variables.tf versions.tf] <nil>
}
