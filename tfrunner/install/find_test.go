//go:build unix

package install_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/install"
)

func TestOrderOfChoice(t *testing.T) {
	s := newSite(t, "1.11.5")
	addToPath(t, "terraform", []byte("#!/bin/sh\nexit 1\n"))
	addToPath(t, "terraform", script("Terraform v1.4.7"))
	addToPath(t, "tofu", script("OpenTofu v1.11.5"))
	addToPath(t, "terraform", script("a warning\nTerraform v1.9.8"))
	addToPath(t, "custom", script("Terraform v1.6.0-dev"))
	chosen := func(o install.Options) string { return find(t, o).String() }

	assert.Equal(t, "Terraform 1.9.8", chosen(install.Options{}))
	assert.Equal(t, "OpenTofu 1.11.5", chosen(install.Options{Constraint: ">= 1.10, < 2"}))
	t.Setenv("TFRUNNER_BINARY", "custom")
	assert.Equal(t, "Terraform 1.6.0-dev", chosen(install.Options{Constraint: ">= 1.10"}))
	assert.Equal(t, "OpenTofu 1.11.5", chosen(install.Options{Path: "tofu"}))
	assert.Equal(t, "Terraform 1.9.8", chosen(install.Options{Version: "1.9.8"}))
	assert.Zero(t, s.downloads.Load())
	assert.Equal(t, "Terraform 1.11.5", chosen(install.Options{Version: "1.11.5"}))
}

func TestErrorsNameTheCause(t *testing.T) {
	newSite(t, "1.9.8")
	old := addToPath(t, "terraform", script("Terraform v1.4.7"))
	addToPath(t, "tofu", script("OpenTofu v1.11.5"))
	addToPath(t, "other", script("hello"))
	for want, o := range map[string]install.Options{
		"find the chosen binary":                        {Path: "missing"},
		"is neither Terraform nor OpenTofu":             {Path: "other"},
		"is Terraform 1.4.7; tfrunner needs 1.5.0":      {Path: old},
		"is OpenTofu 1.11.5, not Terraform 1.11.5":      {Path: "tofu", Version: "1.11.5"},
		`"../1.9.8" is not a version`:                   {Version: "../1.9.8"},
		`"1.9" is not a version`:                        {Version: "1.9"},
		"version 1.4.7 is too old":                      {Version: "1.4.7"},
		"does not fit the required version >= 1.10":     {Version: "1.9.8", Constraint: ">= 1.10"},
		"required version: malformed constraint":        {Constraint: "newest"},
		old + " is Terraform 1.4.7, which does not fit": {Constraint: ">= 3"},
	} {
		_, err := install.Find(t.Context(), o)
		assert.ErrorContains(t, err, want)
	}
}

func TestShimIsAskedOncePerDirectoryAndNeverRememberedOnDisk(t *testing.T) {
	newSite(t)
	addToPath(t, "terraform", []byte("#!/bin/sh\nread v < .terraform-version\necho Terraform v$v\n"))
	for _, v := range []string{"1.6.6", "1.9.8"} {
		dir := testenv.Files(t, map[string]string{".terraform-version": v + "\n"})
		assert.Equal(t, v, find(t, install.Options{Dir: dir}).Version.String())
		require.NoError(t, os.Remove(filepath.Join(dir, ".terraform-version")))
		assert.Equal(t, v, find(t, install.Options{Dir: dir}).Version.String())
	}
	memos, _ := os.ReadDir(filepath.Join(os.Getenv("TFRUNNER_HOME"), "versions"))
	assert.Empty(t, memos)
}

// managed puts a shim on PATH that, like a version manager, looks for .version in the directory and above it.
// It returns a directory below one that asks for 1.9.8. Elsewhere the shim runs 1.5.7.
func managed(t *testing.T, comment, start string) (dir, versions string) {
	newSite(t)
	versions = t.TempDir()
	for _, v := range []string{"1.5.7", "1.9.8"} {
		require.NoError(t, os.Mkdir(filepath.Join(versions, v), 0o700))
		engine := fmt.Appendf(script("Terraform v"+v), `[ -z "$TF_LOG" ] || echo "now [INFO]  CLI args: []string{\"${AS:-$0}\", \"version\"}" >&2`)
		require.NoError(t, os.WriteFile(filepath.Join(versions, v, "terraform"), engine, 0o700))
	}
	addToPath(t, "terraform", fmt.Appendf(nil, `#!/bin/sh
		# %s
		v=1.5.7 dir=$PWD
		while [ -n "$dir" ]; do [ -f "$dir/.version" ] && read v <"$dir/.version" && break; dir=${dir%%/*}; done
		%s "%s/${WANTED:-$v}/terraform" "$@"`, comment, start, versions))
	return filepath.Join(testenv.Files(t, map[string]string{".version": "1.9.8\n", "a b/main.tf": ""}), "a b"), versions
}

func TestAnyDirLooksBehindAShim(t *testing.T) {
	t.Run("of a known manager", func(t *testing.T) {
		dir, versions := managed(t, "asdf-plugin: terraform", "exec")
		assert.Equal(t, versions+"/1.9.8/terraform", find(t, install.Options{Dir: dir, AnyDir: true}).Path)
		assert.Equal(t, versions+"/1.5.7/terraform", find(t, install.Options{Dir: dir, AnyDir: true, Env: map[string]string{"WANTED": "1.5.7"}}).Path)
		assert.NotContains(t, find(t, install.Options{Dir: dir}).Path, versions, "in place the shim stays, since it may set variables")
	})
	t.Run("of another kind, only if the directory matters", func(t *testing.T) {
		dir, versions := managed(t, "our own", "exec")
		assert.Equal(t, versions+"/1.9.8/terraform", find(t, install.Options{Dir: dir, AnyDir: true}).Path)
		assert.NotContains(t, find(t, install.Options{Dir: t.TempDir(), AnyDir: true}).Path, versions)
	})
	t.Run("and fails if it cannot", func(t *testing.T) {
		dir, _ := managed(t, "our own", "AS=terraform")
		addToPath(t, "terraform", script("Terraform v1.6.0"))
		_, err := install.Find(t.Context(), install.Options{Dir: dir, AnyDir: true})
		assert.ErrorContains(t, err, "runs Terraform 1.9.8 in "+dir+" but not in a copy")
	})
}

func TestTheWrapperOfASetupActionIsPassedOver(t *testing.T) {
	for name, banner := range map[string]string{"terraform": "Terraform v1.9.8", "tofu": "OpenTofu v1.11.5"} {
		newSite(t)
		wrapper := addToPath(t, name, []byte("#!/bin/sh\nexit 1\n"))
		require.NoError(t, os.WriteFile(wrapper+"-bin", script(banner), 0o700))
		for _, named := range []string{"", name, wrapper} {
			assert.Equal(t, wrapper+"-bin", find(t, install.Options{Path: named}).Path)
		}
	}
}

func TestWarmCallStartsNoProcess(t *testing.T) {
	engine := testenv.Engine(t)
	t.Setenv("TFRUNNER_HOME", t.TempDir())
	t.Setenv("TF_CLI_ARGS", "-json")
	o := install.Options{Path: engine.Path}
	noProcesses, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := install.Find(noProcesses, o)
	require.ErrorIs(t, err, context.Canceled)
	cold := find(t, o)
	assert.Equal(t, engine.Version.String(), cold.Version.String())
	assert.Equal(t, engine.Tofu, cold.OpenTofu)
	warm, err := install.Find(noProcesses, o)
	require.NoError(t, err)
	assert.Equal(t, cold, warm)
}
