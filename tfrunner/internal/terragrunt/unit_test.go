package terragrunt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestStateInTheCacheMarksAUnitAsDeployed(t *testing.T) {
	t.Parallel()
	for from, state := range map[string]string{
		"git::https://example.com/a.git//b/c?ref=v1": "b/c/terraform.tfstate",
		"git@example.com:a/b.git//c?ref=v1":          "c/terraform.tfstate",
		"tfr:///acme/vpc/aws?version=1.2.3":          "terraform.tfstate",
		"../modules//app":                            "app/terraform.tfstate.d/prod/terraform.tfstate",
	} {
		u := &Unit{Dir: testenv.Files(t, map[string]string{".terragrunt-cache/x/y/" + state: "live"})}
		u.config.Terraform.Source = from
		staged := t.TempDir()
		require.NoError(t, u.markDeployed(staged))
		copied, _ := os.ReadFile(filepath.Join(staged, "terragrunt-cache-1.tfstate"))
		assert.Equal(t, "live", string(copied), from)
	}
}

func TestLargeNumbersKeepTheirDigits(t *testing.T) {
	t.Parallel()
	rounded := []byte(`{"a":[-12345678901234567000,1.5,1.2345678901234568e+21],"b":"12345678901234567000"}`)
	restored, certain := unround(rounded, "a = [-12345678901234567890, 1.5, 1234567890123456789012]")
	assert.True(t, certain)
	assert.Equal(t, `{"a":[-12345678901234567890,1.5,1234567890123456789012],"b":"12345678901234567000"}`, string(restored)) // JSONEq would round

	_, certain = unround([]byte("12345678901234567000"), "a = 12345678901234567890\nb = 12345678901234567891")
	assert.False(t, certain)
}
