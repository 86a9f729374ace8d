package guard

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestDeployed(t *testing.T) {
	t.Parallel()
	state := func(mode string) string {
		return `{"version":4,"resources":[{"mode":"` + mode + `","type":"a","name":"b","instances":[{}]}]}`
	}
	for _, c := range []struct{ file, text, want string }{
		{"main.tf", "terraform {\n cloud {}\n}", "it has a cloud block"},
		{"main.tf", "terraform {\n state_store \"fs\" {}\n}", "it has a state_store block"},
		{"main.tf.json", `{"terraform": {"backend": {"gcs": {}}}}`, `it has a backend "gcs" block`},
		{"terraform.tfstate", state("managed"), "its terraform.tfstate holds objects"},
		{"prod.tfstate", state("managed"), "its prod.tfstate holds objects"},
		{"terraform.tfstate.d/prod/terraform.tfstate", state("managed"), "its terraform.tfstate.d/prod/terraform.tfstate holds objects"},
		{"terraform.tfstate", `{"encrypted_data": "x"}`, "its terraform.tfstate cannot be read, and may hold objects"},
		{"terraform.tfstate", state("data"), ""},
		{"terraform.tfstate", "", ""},
		{"terraform.tfstate.backup", state("managed"), ""},
		{"main.tf", "terraform {}", ""},
	} {
		module, err := source.Load(testenv.Files(t, map[string]string{c.file: c.text}), false)
		require.NoError(t, err)
		assert.Equal(t, c.want, Deployed(module), c.file)
	}
}
