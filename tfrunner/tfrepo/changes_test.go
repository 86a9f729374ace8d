package tfrepo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func runGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	_, err := git.Run(t.Context(), dir, nil, append([]string{"-c", "user.name=test", "-c", "user.email=test@tfrunner.test", "-c", "commit.gpgsign=false"}, args...)...)
	require.NoError(t, err)
}

// commit commits all of a directory on the branch main, and makes the repository if need be.
func commit(t *testing.T, dir string) {
	t.Helper()
	runGit(t, dir, "init", "--initial-branch=main")
	runGit(t, dir, "add", "--all")
	runGit(t, dir, "commit", "--message=More")
}

func TestWhatAChangeAffects(t *testing.T) {
	t.Parallel()
	top := testenv.Files(t, map[string]string{
		".gitignore":               "*.log\noverride.tf\n.terraform\n",
		"main.tf":                  "",
		"ci.tfvars":                "",
		"lib/main.tf":              "",
		"caller/main.tf":           `module "lib" { source = "../lib" }`,
		"reader/main.tf":           `output "a" { value = file("${path.module}/../data/größe 1.txt") }`,
		"globber/main.tf":          `output "a" { value = fileset("${path.module}/../policies", "*.json") }`,
		"by-var/main.tf":           `variable "path" {}`,
		"by-var/terraform.tfvars":  `path = "../data/other.txt"`,
		"linked/main.tf":           "",
		"suite/main.tf":            "",
		"suite/tests/a.tftest.hcl": "run \"a\" {\nmodule { source = \"../lib\" }\n}",
		"data/größe 1.txt":         "",
		"data/other.txt":           "",
		"data/versions.hcl":        "",
		"policies/a.json":          "",
	})
	require.NoError(t, os.Symlink("../data/versions.hcl", filepath.Join(top, "linked", "versions.tf")))
	commit(t, top)
	all := []string{".", "lib", "caller", "reader", "globber", "by-var", "linked", "suite"}
	affected := func() (dirs []string) {
		changes, err := tfrepo.ChangedSince(t.Context(), top, "main", filepath.Join(top, "rules.hcl"))
		require.NoError(t, err)
		for _, dir := range all {
			cfg := tfrunner.Config{Dir: filepath.Join(top, dir), Suite: &tfrunner.Suite{}, Vars: []tfvars.Source{tfvars.File(filepath.Join(top, "ci.tfvars"))}}
			if changes.Affect(t.Context(), cfg) {
				dirs = append(dirs, dir)
			}
		}
		return dirs
	}
	assert.Empty(t, affected())
	for file, want := range map[string][]string{
		"lib/main.tf":         {"lib", "caller", "suite"},
		"lib/templates/new":   {"lib", "caller", "suite"},
		"lib/override.tf":     {"lib", "caller", "suite"},
		"lib/debug.log":       nil,
		"lib/.terraform/a.tf": nil,
		"data/größe 1.txt":    {".", "reader"},
		"data/other.txt":      {".", "by-var"},
		"data/versions.hcl":   {".", "linked"},
		"policies/b.json":     {".", "globber"},
		"ci.tfvars":           all,
		"rules.hcl":           all,
		".terraform-version":  all,
	} {
		testenv.Write(t, top, map[string]string{file: "# changed"})
		assert.Equal(t, want, affected(), file)
		runGit(t, top, "reset", "--hard")
		runGit(t, top, "clean", "-dxf")
	}

	// What main has gained since the branch began is no change, but the branch's own commits are.
	runGit(t, top, "branch", "topic")
	testenv.Write(t, top, map[string]string{"lib/main.tf": "# later"})
	commit(t, top)
	runGit(t, top, "checkout", "topic")
	runGit(t, top, "mv", "policies/a.json", "data")
	commit(t, top)
	assert.Equal(t, []string{".", "globber"}, affected())
}

func TestWhatCannotBeToldIsAffected(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"broken/main.tf":   "{",
		"computed/main.tf": `output "a" { value = file(terraform_data.a.output) }`,
		"variable/main.tf": `variable "a" { default = "a.txt" }` + "\n" + `output "a" { value = file(var.a) }`,
		"absolute/main.tf": `output "a" { value = file("/etc/hostname") }`,
		"source/main.tf":   `module "a" { source = var.source }`,
	}
	top := testenv.Files(t, files)
	testenv.Write(t, top, map[string]string{"plain/main.tf": ""})
	plain := tfrunner.Config{Dir: filepath.Join(top, "plain")}
	since := func(ref string) *tfrepo.Changes {
		changes, err := tfrepo.ChangedSince(t.Context(), top, ref)
		require.NoError(t, err)
		return changes
	}
	commit(t, top)
	changes := since("main")
	assert.False(t, changes.Affect(t.Context(), plain))
	for name := range files {
		assert.True(t, changes.Affect(t.Context(), tfrunner.Config{Dir: filepath.Join(top, filepath.Dir(name))}), name)
	}
	assert.True(t, changes.Affect(t.Context(), tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": ""})}), "outside the repository")

	runGit(t, top, "checkout", "--orphan", "unrelated")
	testenv.Write(t, top, map[string]string{"README.md": ""})
	commit(t, top)
	changes = since("main")
	require.ErrorContains(t, changes.Unknown, "no commit in common")
	assert.True(t, changes.Affect(t.Context(), plain))

	_, err := tfrepo.ChangedSince(t.Context(), top, "--output=mian")
	require.ErrorContains(t, err, `find the commit "--output=mian"`)
}

func TestChangedLines(t *testing.T) {
	t.Parallel()
	top := testenv.Files(t, map[string]string{"[a].tf": "1\n2\n3\n4\n5\ngone\n6\n7\n", "same.tf": "1\n"})
	commit(t, top)
	testenv.Write(t, top, map[string]string{"[a].tf": "1\ntwo\n3\n4\n5\n6\n7\n", "new.tf": "1\n"})
	changes, err := tfrepo.ChangedSince(t.Context(), top, "HEAD")
	require.NoError(t, err)
	for file, want := range map[string][]int{"[a].tf": {2, 5, 6}, "same.tf": nil, "new.tf": {1, 2, 3, 4, 5, 6, 7}} {
		changed, err := changes.Lines(t.Context(), filepath.Join(top, file))
		require.NoError(t, err)
		var lines []int
		for line := 1; line <= 7; line++ {
			if changed(line, line) {
				lines = append(lines, line)
			}
		}
		assert.Equal(t, want, lines, file)
	}
}
