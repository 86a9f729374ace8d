package tftest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

func TestUpgradeFailsTheTestUnlessTheVerdictIsAllowed(t *testing.T) {
	t.Parallel()
	old := testenv.Files(t, map[string]string{"main.tf": `output "id" { value = 1 }`})
	cfg := tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": "locals {}"})}
	for _, allow := range []tfupgrade.Verdict{"", tfupgrade.Major} {
		log, failed := spyOn(t, func(t testing.TB) { tftest.Upgrade(t, cfg, tfupgrade.Options{From: old, Allow: allow}) })
		assert.Equal(t, allow == "", failed)
		assert.Contains(t, log, "output.id is removed")
	}
}
