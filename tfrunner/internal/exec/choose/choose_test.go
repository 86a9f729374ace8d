//go:build unix

package choose

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestEachEngineIsHeldToTheConstraintsThatItReads(t *testing.T) {
	var path []string
	for _, engine := range []string{"tofu OpenTofu v1.11.5", "tofu OpenTofu v1.12.1", "tofu OpenTofu v1.13.0", "terraform Terraform v1.9.8"} {
		name, version, _ := strings.Cut(engine, " ")
		path = append(path, t.TempDir())
		require.NoError(t, os.WriteFile(filepath.Join(path[len(path)-1], name), []byte("#!/bin/sh\necho "+version+"\n"), 0o700))
	}
	t.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	t.Setenv("TFRUNNER_BINARY", "")
	t.Setenv("TFRUNNER_HOME", t.TempDir())

	required := func(constraint string) string { return `terraform { required_version = "` + constraint + `" }` }
	for _, c := range []struct{ want, name, text string }{
		{"Terraform 1.9.8", "main.tf", required(">= 1.5")},
		{"OpenTofu 1.11.5", "main.tf", required(">= 1.10")},
		{"OpenTofu 1.12.1", "main.tf", required(">= 1.14")},
		{"OpenTofu 1.13.0", "main.tofu", required(">= 1.13")},
		{"OpenTofu 1.12.1", "main.tf", "language {}"},
		{"OpenTofu 1.13.0", "main.tf", "language {\n compatible_with {\n opentofu = \">= 1.13\"\n other = 1\n}\n}"},
		{"OpenTofu 1.13.0", "main.tf.json", `{"language": {"compatible_with": {"opentofu": ">= 1.13"}}}`},
	} {
		binary, err := ForDir(t.Context(), testenv.Files(t, map[string]string{c.name: c.text}))
		require.NoError(t, err)
		assert.Equal(t, c.want, binary.String(), c.text)
	}
}
