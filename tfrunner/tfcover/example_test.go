package tfcover_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
)

func Example() {
	ctx := context.Background()
	var profile tfcover.Profile
	r, err := tfrunner.Sandbox(ctx, tfrunner.Config{Dir: "testdata/site", Coverage: &profile})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	if _, err := r.Deploy(ctx, expect.Attr("terraform_data.site", "input", "www")); err != nil {
		fmt.Println(err)
	}

	report := profile.Report()
	fmt.Println(report.Require(tfcover.Planned, 80))
	_ = report.WriteText(os.Stdout)
	// Output:
	// coverage (planned) is 33.3%, below the minimum of 80%
	// Coverage
	//   blocks planned                 1 of 3  33.3%
	//   blocks applied                 1 of 3  33.3%
	//   blocks checked                 1 of 3  33.3%
	//   variables changed              0 of 2   0.0%
	//   validations that rejected      0 of 1   0.0%
	//   total                          1 of 6  16.6%
	// Missed
	//   testdata/site/bucket/main.tf:1  terraform_data.bucket  never planned
	//   testdata/site/main.tf:20        module.logs            never planned
	//   testdata/site/main.tf:10        var.name               never rejected a value
	//   testdata/site/main.tf:1         var.logging            always at its default
	//   testdata/site/main.tf:6         var.name               always at its default
}
