package terragrunt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestStateInTheCacheMarksAUnitAsDeployed(t *testing.T) {
	t.Parallel()
	for from, state := range map[string]string{
		"git::https://example.com/a.git//b/c?ref=v1": "b/c/terraform.tfstate",
		"git@example.com:a/b.git//c?ref=v1":          "c/terraform.tfstate",
		"tfr:///acme/vpc/aws?version=1.2.3":          "terraform.tfstate",
		"../modules//app":                            "app/terraform.tfstate.d/prod/terraform.tfstate",
	} {
		u := &Unit{view: &View{root: t.TempDir()}, Dir: testenv.Files(t, map[string]string{".terragrunt-cache/x/y/" + state: "live"})}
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

func TestCopyFollowsTerragruntsRules(t *testing.T) {
	t.Parallel()
	copied := map[string]bool{
		"main.tf": true, ".terraform.lock.hcl": true, ".hidden": false,
		"a/b/.cfg/x.yaml": true, "a/b/.cfg/x.json": false, "a/.other/x.yaml": false,
		"charts/.helmignore": true, "charts/deep/.dir/x": true,
		"docs/x.md": false, "docs.md": false,
	}
	files := map[string]string{}
	for name := range copied {
		files[name] = ""
	}
	u, to := &Unit{}, t.TempDir()
	u.config.Terraform.Include, u.config.Terraform.Exclude = []string{"**/.cfg/*.yaml", "chart*", "absent"}, []string{"docs"}
	require.NoError(t, u.copyTree(testenv.Files(t, files), to))
	for name, want := range copied {
		assert.Equal(t, want, exists(filepath.Join(to, name)), name)
	}
}

func TestRewriteKeepsLinesAndNotesTraits(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]traits{
		"terraform {\r\n  source = \"${get_terraform_command()}\"\r\n}":  {Source: true},
		"dependency \"a\" { config_path = values.a }":                    {NeedsValues: true},
		"inputs = { a = try(values.a, 1), b = [for values in [] : 1] }":  {},
		"locals { a = read_terragrunt_config(\"a.hcl\") }":               {},
		"inputs = read_terragrunt_config(\"a.hcl\").inputs":              {Reach: DataFiles},
		"generate \"a\" { contents = file(\"provider.tf\") }":            {Reach: AnyFile},
		"locals { a = run_cmd(\"date\") }\nremote_state {}":              {Reach: AnyFile, Backend: true},
		"generate \"a\" { contents = \"terraform { backend \\\"s3\" }\n": {Backend: true},
	} {
		want.From = filepath.Join(t.TempDir(), unitFile)
		edited := rewrite([]byte(text), want.From, false)
		_, diags := source.Parse(unitFile, edited)
		require.Empty(t, diags, "%s", edited)
		assert.Equal(t, strings.Count(text, "\n")+2, strings.Count(string(edited), "\n"), text)
		assert.Equal(t, edited, rewrite(edited, "elsewhere.hcl", false))

		require.NoError(t, os.WriteFile(want.From, edited, 0o600))
		got, _ := readTraits(want.From)
		assert.Equal(t, want, got, text)
	}
}

func TestValuesAreLeftOutOfTerragruntsComplaints(t *testing.T) {
	t.Parallel()
	_, others := readLog(`{"level": "error", "msg": "Error: Error in function call"}
{"level": "error", "msg": "  41: a = run_cmd(\"hunter2\")"}
{"level": "error", "msg": "with local.a as \"hunter2\""}
{"level": "error", "msg": ","}
{"level": "error", "msg": "     local.b[\"a b\"] as \"hunter2\""}
`)
	assert.Equal(t, []string{"Error: Error in function call"}, others)
}
