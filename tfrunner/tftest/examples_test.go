package tftest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestFindExamples(t *testing.T) {
	t.Parallel()
	repo := testenv.Files(t, map[string]string{
		"main.tf":                                    "",
		"examples/README.md":                         "",
		"examples/basic/main.tf":                     `module "helper" { source = "./helper" }`,
		"examples/basic/helper/main.tf":              "",
		"examples/basic/.terraform/modules/m/a.tf":   "",
		"examples/broken/main.tf":                    "{",
		"examples/group/json/main.tf.json":           "{}",
		"modules/network/main.tf":                    "",
		"modules/network/examples/peering/main.tofu": "",
	})
	for root, want := range map[string][]string{
		".":        {"examples/basic", "examples/broken", "examples/group/json", "modules/network/examples/peering"},
		"examples": {"basic", "broken", "group/json"},
	} {
		found, err := findExamples(filepath.Join(repo, root))
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}
	_, err := findExamples(filepath.Join(repo, "absent"))
	require.Error(t, err)
}
