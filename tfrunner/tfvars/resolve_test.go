package tfvars_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

type files = map[string]string

// resolveIn resolves the files in the working directory, so that origins are short.
func resolveIn(t *testing.T, module files, sources ...tfvars.Source) (*tfvars.Set, error) {
	t.Helper()
	t.Chdir(testenv.Files(t, module))
	return tfvars.Resolve(tfvars.Module{}, sources...)
}

func declare(name string, arguments ...string) string {
	return fmt.Sprintf("variable %q {\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

func TestEveryLayerIsExplained(t *testing.T) {
	t.Setenv("TF_VAR_v", "process")
	set, err := resolveIn(t, files{
		"main.tf":               declare("v", `default = "默认"`),
		"terraform.tfvars":      "\nv = \"tfvars\"",
		"terraform.tfvars.json": `{"v": "json"}`,
		"a.auto.tfvars":         `v = "auto"`,
		"my prod 变量.tfvars":     `v = ["` + strings.Repeat("x", 100) + `"]`,
	}, tfvars.Flag("v=flag"), tfvars.File("my prod 变量.tfvars"), tfvars.Values{"v": 1}, tfvars.Env{"TF_VAR_v": "env", "v": "ignored"})
	require.NoError(t, err)
	pad := func(text string, columns int) string { return text + strings.Repeat(" ", 62-columns) }
	assert.Equal(t, strings.Join([]string{
		"VARIABLE   " + pad("VALUE", 5) + "ORIGIN",
		"v          " + pad("1", 1) + "Values (source 3)",
		"  shadows  " + pad(`["`+strings.Repeat("x", 57)+"…", 60) + "my prod 变量.tfvars:1",
		"  shadows  " + pad(`"flag"`, 6) + "-var (source 1)",
		"  shadows  " + pad(`"auto"`, 6) + "a.auto.tfvars:1",
		"  shadows  " + pad(`"json"`, 6) + "terraform.tfvars.json:1",
		"  shadows  " + pad(`"tfvars"`, 8) + "terraform.tfvars:2",
		"  shadows  " + pad(`"env"`, 5) + "env TF_VAR_v (source 4)",
		"  shadows  " + pad(`"process"`, 9) + "env TF_VAR_v",
		"  shadows  " + pad(`"默认"`, 6) + "default (main.tf:2)\n",
	}, "\n"), set.String())
}

func TestNullForANonNullableVariableGivesTheDefault(t *testing.T) {
	set, err := resolveIn(t, files{"main.tf": declare("v", "default = 1", "nullable = false")}, tfvars.Values{"v": 2}, tfvars.Values{"v": nil})
	require.NoError(t, err)
	explained, err := json.Marshal(set)
	require.NoError(t, err)
	assert.JSONEq(t, `{"v": {"value": 1, "origin": "default (main.tf:2)", "type": "any", "sensitive": false, "ephemeral": false,
		"shadowed": [{"value": null, "origin": "Values (source 2)"}, {"value": 2, "origin": "Values (source 1)"}]}}`, string(explained))
}

func TestMistakesAreReportedTogether(t *testing.T) {
	set, err := resolveIn(t, files{
		"main.tf": declare("region", "type = string") + declare("ports", "type = list(number)") +
			declare("db", `type = object({ tier = optional(string, "small") })`) + declare("fine", "default = 1"),
		"terraform.tfvars": "\nports = [80, \"http\", []]\n",
	}, tfvars.Values{"regoin": "eu", "db": map[string]string{"teir": "large"}})
	assert.EqualError(t, err, `Values (source 1): Value for undeclared variable (regoin): the module declares no such variable; did you mean "region"?
Values (source 1): Unknown object key (db): "teir" is not in the variable's type, so Terraform drops it; did you mean "tier"?
terraform.tfvars:2: Invalid value for input variable (ports): at [1]: a number is required, and this string is not one
terraform.tfvars:2: Invalid value for input variable (ports): at [2]: a number is required, not a tuple
main.tf:1: No value for required variable (region): it has no default, and nothing sets it`)
	_, resolved := set.Variable("fine")
	assert.True(t, resolved)
}

func TestWhatTerraformLetsPassIsAWarning(t *testing.T) {
	set, err := resolveIn(t, files{
		"main.tf":          declare("db", `type = map(object({ tier = optional(string, "small") }))`),
		"terraform.tfvars": "db = { main = { teir = \"large\" } }\nDB = 1\n",
	}, tfvars.Env{"TF_VAR_bd_unrelated": "x"})
	require.NoError(t, err)
	assert.Equal(t, `[terraform.tfvars:2: Value for undeclared variable (DB): the module declares no such variable; did you mean "db"? `+
		`env TF_VAR_bd_unrelated (source 1): Value for undeclared variable (bd_unrelated): the module declares no such variable `+
		`terraform.tfvars:1: Unknown object key (db): at ["main"]: "teir" is not in the variable's type, so Terraform drops it; did you mean "tier"?]`,
		fmt.Sprint(set.Warnings()))
}

func TestOnlyMissing(t *testing.T) {
	for source, want := range map[tfvars.Source]bool{nil: true, tfvars.Flag("w=1"): false, tfvars.File("absent.tfvars"): false} {
		_, err := resolveIn(t, files{"main.tf": declare("v")}, source)
		var mistakes *tfvars.Error
		require.ErrorAs(t, err, &mistakes)
		assert.Equal(t, want, vars.OnlyMissing(mistakes), "%v", source)
	}
}

func TestBadInput(t *testing.T) {
	deep := strings.Repeat("[", 100_000)
	tests := []struct {
		name, file, text, want string
	}{
		{"UTF-16", "terraform.tfvars", "\xff\xfev\x00=\x001\x00", "The file is UTF-16"},
		{"Windows-1252", "terraform.tfvars", "v = \"caf\xe9\"", "not UTF-8"},
		{"a mark in JSON", "terraform.tfvars.json", "\ufeff{}", "byte order mark"},
		{"JSON by another name", "terraform.tfvars", `{"v": 1}`, "looks like JSON"},
		{"curly quotes", "terraform.tfvars", "\nv = “eu”", "terraform.tfvars:2: Invalid character: this is a curly quote"},
		{"lone CRs", "terraform.tfvars", "v = 1\rw = 2\r", "its lines end in a lone CR"},
		{"a bare word", "terraform.tfvars", "v = eu", "put it in double quotes"},
		{"deep HCL", "terraform.tfvars", "v = " + deep, "Nesting too deep"},
		{"deep JSON", "terraform.tfvars.json", `{"v": ` + deep, "Nesting too deep"},
		{"a long heredoc", "terraform.tfvars", "\nv = <<-EOT\r\n" + strings.Repeat("a\r\n", 20_001) + " EOT\r\n", "terraform.tfvars:2: Heredoc too long"},
		{"a huge number", "terraform.tfvars", "v = [1e999999]", "between 1e-1000 and 1e1000"},
		{"a huge default", "override.tf", declare("v", "default = 1e999999"), "between 1e-1000 and 1e1000"},
		{"a directory", "a.auto.tfvars/x", "", "a.auto.tfvars: Failed to read variables file"},
		{"a misspelt argument", "more.tf", declare("w", "sensitve = true"), `did you mean "sensitive"?`},
		{"a reserved name", "more.tf", declare("count"), "Invalid variable name"},
		{"a quoted type", "more.tf", declare("w", `type = "string"`), "more.tf:2: Invalid type specification"},
		{"a broken module", "more.tf", "variable {", "more.tf:1: "},
	}
	for _, tt := range tests {
		_, err := resolveIn(t, files{"main.tf": declare("v", "default = 1"), tt.file: tt.text})
		assert.ErrorContains(t, err, tt.want, tt.name)
	}

	_, err := resolveIn(t, files{"main.tf": declare("v", "type = any")}, tfvars.Flag("v="+deep))
	assert.ErrorContains(t, err, "-var (source 1): Nesting too deep")
	_, err = resolveIn(t, files{"README.md": ""})
	assert.EqualError(t, err, "no Terraform configuration files in .")
	_, err = tfvars.Resolve(tfvars.Module{Dir: filepath.Join("no", "such")})
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestMistakenSourcesGetAHint(t *testing.T) {
	t.Chdir(testenv.Files(t, files{"web/main.tf": declare("v", "type = list(string)"), "web/prod.tfvars": "v = []", "prod.yaml": "v: []"}))
	for source, want := range map[tfvars.Source]string{
		tfvars.File("prod.tfvars"): fmt.Sprintf("did you mean %q?", filepath.Join("web", "prod.tfvars")),
		tfvars.File("prod.yaml"):   "not YAML",
		tfvars.Flag("v=a,b"):       "a list is [...]",
	} {
		_, err := tfvars.Resolve(tfvars.Module{Dir: "web"}, source)
		assert.ErrorContains(t, err, want)
	}
	_, err := tfvars.Resolve(tfvars.Module{Dir: "web"}, tfvars.File("test.tfvars"))
	assert.NotContains(t, err.Error(), "did you mean")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	module := declare("v", "default = 1")
	set, err := resolveIn(t, files{"main.tf": module, "terraform.tfvars": "# old Mac\rv = 2\r"})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(set.Warnings()), "terraform.tfvars: File sets nothing: its lines end in a lone CR")

	_, err = resolveIn(t, files{"main.tf": module, "terraform.tfvars.json": "{\r\n\"v\": 2,\r\n}"})
	require.Len(t, problems(t, err), 1)
	assert.ErrorContains(t, err, "terraform.tfvars.json:2: Trailing comma")
}

func TestAMessageStaysShort(t *testing.T) {
	values := tfvars.Values{}
	for i := range 500 {
		values[fmt.Sprint("w", i)] = i
	}
	_, err := resolveIn(t, files{"main.tf": declare("v", "default = 1")}, values)
	assert.Len(t, problems(t, err), 500)
	assert.Equal(t, 50, strings.Count(err.Error(), "\n"))
	assert.ErrorContains(t, err, "and 450 more")
}
