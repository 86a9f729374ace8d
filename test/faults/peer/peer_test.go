// Package peer is the victim that uses Terratest, for the comparison in the fault tests.
package peer

import (
	"os"
	"testing"

	"github.com/gruntwork-io/terratest/modules/terraform"
	"github.com/stretchr/testify/require"

	_ "github.com/terraformrunner/terraform-runner/internal/testenv/offline" // before Terratest starts Terraform
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
)

func TestVictim(t *testing.T) {
	if os.Getenv(victim.ModuleVar) == "" {
		t.Skip("runs only as a child of the fault tests")
	}
	done := victim.Obey()
	options := &terraform.Options{TerraformDir: os.Getenv(victim.ModuleVar), TerraformBinary: os.Getenv("TFRUNNER_BINARY")}
	defer terraform.DestroyContext(t, t.Context(), options)
	require.Contains(t, terraform.InitAndApplyContext(t, t.Context(), options), "Apply complete")
	victim.Applied(done)
}
