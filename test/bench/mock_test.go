package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// BenchmarkMockedAWS runs a module of seven AWS objects on a mock, with the schema cached. A lifecycle is
// plan, apply, a second plan and destroy. An upgrade also plans a change that replaces four of them.
func BenchmarkMockedAWS(b *testing.B) {
	testenv.NeedProviders(b, "aws")
	run := func(b *testing.B, upgrade bool) {
		b.Helper()
		r, err := tfrunner.Sandbox(b.Context(), tfrunner.Config{Dir: "../testdata/mock/replacements", Mocks: []tfrunner.Mock{{Provider: "aws"}}})
		require.NoError(b, err)
		defer func() { require.NoError(b, r.Close()) }()
		_, err = r.Deploy(b.Context())
		require.NoError(b, err)
		if upgrade {
			require.NoError(b, r.SetVars(b.Context(), tfvars.Values{"cidr": "10.1.0.0/16", "name": "two", "enc": true}))
		}
		plan, err := r.Plan(b.Context())
		require.NoError(b, err)
		require.Equal(b, upgrade, plan.Check(expect.NoReplace()) != nil)
	}
	run(b, false)
	for _, name := range []string{"lifecycle", "upgrade"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(b, name == "upgrade")
			}
		})
	}
}
