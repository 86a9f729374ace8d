package tfupgrade_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfupgrade"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// Each archive holds two releases, below the verdict and the start of every finding.
// After those, "!" marks text that the details must have, and "?" text that they must not.
func TestKindsOfRelease(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("testdata/releases/*.txtar")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(paths), 25)
	quick := []string{"renamed-with-moved", "replaced-anyway", "renamed", "tighter-validation", "example-behind-removed-names", "unreached"}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !slices.Contains(quick, name) && os.Getenv("TFRUNNER_TEST_MIRROR") == "" {
				t.Skip("make test-engines runs every kind")
			} else if name == "forgotten" {
				testenv.NeedVersion(t, "1.7", "1.10")
			}
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			dir := t.TempDir()
			require.NoError(t, txtar.Write(archive, dir))
			result, err := tfupgrade.Run(t.Context(), tfrunner.Config{Dir: filepath.Join(dir, "new")}, tfupgrade.Options{From: filepath.Join(dir, "old"), Cases: 3})
			require.NoError(t, err)

			got, text := describe(result)
			var want []string
			for line := range strings.Lines(string(archive.Comment)) {
				switch mark, rest, _ := strings.Cut(strings.TrimSpace(line), " "); mark {
				case "!":
					assert.Contains(t, text, rest)
				case "?":
					assert.NotContains(t, text, rest)
				default:
					if want = append(want, strings.TrimSpace(line)); len(want) <= len(got) && strings.HasPrefix(got[len(want)-1], want[len(want)-1]) {
						got[len(want)-1] = want[len(want)-1]
					}
				}
			}
			assert.Equal(t, want, got, text)
			assert.Equal(t, want[0] == "patch" || want[0] == "minor", result.Err() == nil)
		})
	}
}

// describe returns the verdict and a line for each finding, and then the whole text.
func describe(r *tfupgrade.Result) (lines []string, text string) {
	lines = []string{string(r.Verdict)}
	for i, findings := range [][]tfupgrade.Finding{r.Breaks, r.Doubts, slices.Concat(r.Violations, r.Warnings), r.Changes} {
		for _, f := range findings {
			lines, text = append(lines, []string{"break", "doubt", "rule", "safe"}[i]+": "+f.Subject+" "+f.Summary), text+f.String()+"\n"
		}
	}
	for _, caller := range r.Skipped {
		text += caller.String() + "\n"
	}
	return lines, text
}

func TestAFileBesideTheModuleIsPartOfTheRelease(t *testing.T) {
	t.Parallel()
	release := func(script string) string {
		return filepath.Join(testenv.Files(t, map[string]string{"scripts/boot.sh": script, "app/main.tf": `
			variable "on" { default = false }
			resource "terraform_data" "vm" {
			  count            = var.on ? 1 : 0
			  triggers_replace = file("${path.module}/../scripts/boot.sh")
			}`}), "app")
	}
	result, err := tfupgrade.Run(t.Context(), tfrunner.Config{Dir: release("two")}, tfupgrade.Options{From: release("one")})
	require.NoError(t, err)
	got, text := describe(result)
	assert.Equal(t, []string{"major", "break: terraform_data.vm is replaced"}, got, text)
}

func TestACheckThatIsCutShortDoesNotPass(t *testing.T) {
	t.Parallel()
	release := func(value string) string {
		return testenv.Files(t, map[string]string{"main.tf": `variable "on" { default = false }
			output "size" { value = var.on ? ` + value + ` : 0 }`})
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := tfupgrade.Run(ctx, tfrunner.Config{Dir: release("2")}, tfupgrade.Options{From: release("1"), OnProgress: func(string, int) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, tfupgrade.CannotTell, result.Verdict)
}

func TestNoProgramRunsWithAGeneratedValue(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "external")
	run := func(mocks ...tfrunner.Mock) (arguments []string) {
		log := filepath.Join(t.TempDir(), "log")
		release := func(size string) string {
			return testenv.Files(t, map[string]string{"main.tf": `
				variable "target" { default = "default" }
				resource "terraform_data" "name" { input = "${var.target}-` + size + `" }
				data "external" "script" { program = ["sh", "-c", "echo $0 >> ` + log + `; echo {}", terraform_data.name.input] }`})
		}
		result, err := tfupgrade.Run(t.Context(), tfrunner.Config{Dir: release("2"), Mocks: mocks}, tfupgrade.Options{From: release("1"), Cases: 2})
		require.NoError(t, err)
		require.Len(t, result.Callers, 2)
		text, err := os.ReadFile(log)
		require.NoError(t, err)
		return slices.DeleteFunc(strings.Fields(string(text)), func(argument string) bool { return strings.HasPrefix(argument, "default-") })
	}
	assert.Empty(t, run())
	assert.NotEmpty(t, run(tfrunner.Mock{Provider: "external", Real: true}))
}
