package bench

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/bigplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// BenchmarkReportOfManyPlans times one report on many plans of 100 resources, from their bytes
// to the last byte written, with a gate on each.
func BenchmarkReportOfManyPlans(b *testing.B) {
	data := bigplan.Shape{Modules: 4, Blocks: 25, Instances: 1}.JSON()
	for _, plans := range []int{20, 200} {
		for _, format := range []report.Format{report.Text, report.Markdown, report.JSON, report.JUnit, report.HTML} {
			b.Run(fmt.Sprintf("%s/%d", format, plans), func(b *testing.B) {
				for b.Loop() {
					var set report.Set
					for i := range plans {
						plan, err := tfplan.Parse(data)
						require.NoError(b, err)
						r := &report.Report{Plan: plan, Title: fmt.Sprint("service-", i)}
						r.Check("no-destroy", expect.NoDestroy())
						set.Reports = append(set.Reports, r)
					}
					require.NoError(b, set.Write(io.Discard, format))
				}
			})
		}
	}
}
