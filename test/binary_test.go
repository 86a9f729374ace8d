//go:build unix

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

func writeScript(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o700))
	return path
}

// This test and the next are not parallel: a script cannot run while a forked child still holds it open for writing.
func TestASandboxRunsTheBinaryOfItsCheckout(t *testing.T) {
	engine := testenv.Engine(t).Path
	checkout := testenv.Files(t, map[string]string{".terraform-version": "", "infra/main.tf": `output "ran" { value = true }`})
	shim := writeScript(t, filepath.Join(t.TempDir(), "terraform"),
		fmt.Sprintf(`[ -f ../.terraform-version ] && exec '%s' "$@"; echo "no version is set" >&2; exit 1`, engine))

	tf := tftest.New(t, tfrunner.Config{Dir: filepath.Join(checkout, "infra"), Binary: shim})
	assert.Equal(t, engine, tf.Runner().Binary().Path)
	tf.Apply()
	assert.True(t, tftest.Output[bool](tf, "ran"))
}

func TestTofuFilesBearOnTheChoiceOfBinary(t *testing.T) {
	bin := t.TempDir()
	writeScript(t, filepath.Join(bin, "a", "terraform"), "echo Terraform v1.9.8")
	writeScript(t, filepath.Join(bin, "a", "tofu"), "echo OpenTofu v1.8.0")
	writeScript(t, filepath.Join(bin, "b", "tofu"), "echo OpenTofu v1.11.5")
	t.Setenv("PATH", filepath.Join(bin, "a")+":"+filepath.Join(bin, "b"))
	t.Setenv("TFRUNNER_BINARY", "")
	needs := func(constraint string) string { return fmt.Sprintf("terraform { required_version = %q }", constraint) }

	for _, c := range []struct {
		want  string
		files map[string]string
	}{
		{"Terraform 1.9.8", map[string]string{"versions.tf": needs(">= 1.9"), "versions.tofu": needs(">= 1.10")}},
		{"OpenTofu 1.11.5", map[string]string{"versions.tf": needs(">= 1.14"), "versions.tofu": needs(">= 1.10")}},
		{"OpenTofu 1.8.0", map[string]string{"versions.tf": needs(">= 1.14"), "versions.tofu": ""}},
		{"OpenTofu 1.11.5", map[string]string{"main.tf": "", "versions.tofu": needs(">= 1.10")}},
		{"Terraform 1.9.8", map[string]string{"main.tf": "", "versions.tofu": needs(">= 3")}},
		{"OpenTofu 1.8.0", map[string]string{"main.tofu": ""}},
		{"no OpenTofu >= 3 is on PATH", map[string]string{"versions.tofu": needs(">= 3")}},
	} {
		r, err := tfrunner.Open(t.Context(), tfrunner.Config{Dir: testenv.Files(t, c.files)})
		if err != nil {
			assert.ErrorContains(t, err, c.want)
			continue
		}
		assert.Equal(t, c.want, r.Binary().String(), "%v", c.files)
		require.NoError(t, r.Close())
	}
}
