package tfvars_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/varcases"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// BenchmarkResolve does what the runner does before a plan, and then explains the result.
func BenchmarkResolve(b *testing.B) {
	for _, c := range varcases.Large() {
		b.Run(c.Name, func(b *testing.B) {
			dir := c.Write(b)
			for b.Loop() {
				set, err := tfvars.Resolve(tfvars.Module{Dir: dir})
				require.NoError(b, err)
				set.Render(tfvars.JSON)
				_, err = set.MarshalJSON()
				require.NoError(b, err)
			}
		})
	}
}
