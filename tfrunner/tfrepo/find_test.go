package tfrepo_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// listed gives each directory as its path from top, and why it is skipped.
func listed(top string, dirs []tfrepo.Dir) (lines []string) {
	for _, d := range dirs {
		line := strings.TrimSuffix(d.Path+": "+d.Skip, ": ")
		line = strings.NewReplacer(top+string(filepath.Separator), "", top, ".").Replace(line)
		lines = append(lines, filepath.ToSlash(line))
	}
	return lines
}

func TestFind(t *testing.T) {
	t.Parallel()
	top := testenv.Files(t, map[string]string{
		"main.tf":                                    "",
		"tests/main.tftest.hcl":                      "run \"a\" {\nmodule { source = \"./tests/setup\" }\n}",
		"tests/setup/main.tf":                        "",
		"tests/unit/more.tftest.hcl":                 "",
		"examples/README.md":                         "",
		"examples/basic/main.tf":                     `module "helper" { source = "./helper" }`,
		"examples/basic/helper/main.tf":              "",
		"examples/basic/.terraform/modules/m/a.tf":   "",
		"examples/broken/main.tf":                    "{",
		"examples/_draft/main.tf":                    "",
		"modules/network/main.tf.json":               "{}",
		"modules/network/examples/peering/main.tofu": `module "network" { source = "../.." }`,
	})
	all := filepath.Join(top, "...")

	dirs, err := tfrepo.Roots(all, filepath.Join(top, "examples", "basic", "helper"))
	require.NoError(t, err)
	assert.Equal(t, []string{
		".", "examples/basic", "examples/basic/helper", "examples/broken",
		"modules/network: called by modules/network/examples/peering", "modules/network/examples/peering", "tests/setup: a helper of the suite in .",
	}, listed(top, dirs))

	dirs, err = tfrepo.Examples(top)
	require.NoError(t, err)
	want := []string{"examples/basic", "examples/basic/helper: called by examples/basic", "examples/broken", "modules/network/examples/peering"}
	assert.Equal(t, want, listed(top, dirs))
	dirs, err = tfrepo.Examples(filepath.Join(top, "examples"))
	require.NoError(t, err)
	assert.Equal(t, want[:3], listed(top, dirs))
	_, err = tfrepo.Examples(filepath.Join(top, "tests"))
	require.ErrorContains(t, err, "no module lies within a directory named examples")

	dirs, err = tfrepo.Suites("tests", all)
	require.NoError(t, err)
	assert.Contains(t, listed(top, dirs), "tests/unit: test files of no module; name their directory with Config.Suite")
	others, err := tfrepo.OtherTestFiles(top, "tests")
	require.NoError(t, err)
	assert.Equal(t, []string{"tests/unit/more.tftest.hcl"}, others)

	_, err = tfrepo.Modules(filepath.Join(top, "absent"))
	require.ErrorContains(t, err, "find the module's directory")
}
