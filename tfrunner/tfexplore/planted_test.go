package tfexplore_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfexplore"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func isLong() bool { return os.Getenv("TFRUNNER_TEST_LONG") == "1" }

// A fixture is a module with one planted fault, or its mended twin. In testdata/planted, a line whose comment says
// "faulty" or "mended" belongs to that version alone, and "fails" marks where the finding must be.
type fixture struct {
	files map[string]string
	file  string
	line  int
}

func readFixture(t *testing.T, path, leftOut string) fixture {
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	f := fixture{files: map[string]string{"bystanders.tf": bystanders(4)}}
	for _, file := range archive.Files {
		lines := slices.DeleteFunc(strings.Split(string(file.Data), "\n"), func(line string) bool { return strings.Contains(line, "# "+leftOut) })
		f.files[file.Name] = strings.Join(lines, "\n")
		if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, " fails") }); i >= 0 {
			f.file, f.line = file.Name, i+1
		}
	}
	return f
}

// bystanders returns five variables for each of n resources. They have nothing to do with any fault.
func bystanders(n int) (text string) {
	for i := range n {
		text += strings.ReplaceAll(`
variable "b#_on" { default = false }
variable "b#_label" { default = "x" }
variable "b#_size" { default = 1 }
variable "b#_items" {
  type    = list(string)
  default = []
}
variable "b#_options" {
  type    = object({ fast = optional(bool), tags = optional(map(string)) })
  default = {}
}
resource "terraform_data" "b#" {
  count = var.b#_on ? 1 : 0
  input = [var.b#_label, var.b#_size, var.b#_items, var.b#_options]
}
`, "#", fmt.Sprint(i))
	}
	return text
}

func (f fixture) explore(t *testing.T, o tfexplore.Options) *tfexplore.Result {
	if text := f.files["rules.hcl"]; text != "" {
		set, err := rules.Parse("rules.hcl", []byte(text))
		require.NoError(t, err)
		o.Rules = rules.NewGate(set)
	}
	result, err := tfexplore.Run(t.Context(), tfrunner.Config{Dir: testenv.Files(t, f.files), Env: testenv.NewCloud(t).Env()}, o)
	require.NoError(t, err)
	return result
}

func varsOf(t *testing.T, f tfexplore.Finding) string {
	text, err := json.Marshal(f.Vars)
	require.NoError(t, err)
	return regexp.MustCompile(`(my-[a-z]+)-\d`).ReplaceAllString(string(text), "$1") // any of the made-up names will do
}

// TestPlantedFaults tries a few fixtures briefly. With TFRUNNER_TEST_LONG it tries them all, with 100 cases.
func TestPlantedFaults(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/planted/*.txtar")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(paths), 10)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		options := func(t *testing.T) tfexplore.Options {
			t.Parallel()
			if !isLong() && slices.Contains([]string{"two-switches", "optional-attribute"}, name) {
				return tfexplore.Options{Cases: 5}
			}
			testenv.Long(t)
			return tfexplore.Options{}
		}
		t.Run(name+"/faulty", func(t *testing.T) {
			o, f, foundAt := options(t), readFixture(t, path, "mended"), 0
			o.OnProgress = func(p tfexplore.Progress) {
				if foundAt == 0 && p.Findings > 0 {
					foundAt = p.Cases
				}
			}
			result := f.explore(t, o)
			if name == "provider" {
				result.Findings, result.Advice = result.Advice, result.Findings
			}
			assert.Empty(t, result.Advice)
			require.Len(t, result.Findings, 1)
			found := result.Findings[0]
			assert.JSONEq(t, f.files["want.json"], varsOf(t, found))
			assert.Equal(t, []any{f.file, f.line, true}, []any{found.File, found.Line, found.Shrunk})
			assert.LessOrEqual(t, foundAt+result.Plans-result.Cases, 100, "the plans that it took to find and shrink")
			t.Logf("found in case %d, and shrunk in %d plans", foundAt, result.Plans-result.Cases)
		})
		t.Run(name+"/mended", func(t *testing.T) {
			o := options(t)
			result := readFixture(t, path, "faulty").explore(t, o)
			assert.Empty(t, result.Findings)
			assert.Empty(t, result.Advice)
			assert.Zero(t, result.Noise)
		})
	}
}
