package test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// repositoryFiles returns the text of each file with the given extension, by its path from this directory.
func repositoryFiles(t *testing.T, extension string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == "..":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case filepath.Ext(path) == extension:
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func TestCodeInTheDocsIsCompiled(t *testing.T) {
	t.Parallel()
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var compiled []string
	for _, text := range repositoryFiles(t, ".go") {
		compiled = append(compiled, squeeze(text))
	}
	fenced := regexp.MustCompile("(?s)```go\r?\n(.*?)```")
	blocks := 0
	for page, text := range repositoryFiles(t, ".md") {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			blocks++
			found := slices.ContainsFunc(compiled, func(code string) bool { return strings.Contains(code, squeeze(block[1])) })
			assert.True(t, found, "%s has code that stands in no Go file:\n%s", page, block[1])
		}
	}
	assert.NotZero(t, blocks)
}

func TestExamplesCanBeCopied(t *testing.T) {
	t.Parallel()
	for path, text := range repositoryFiles(t, ".go") {
		if strings.HasPrefix(filepath.ToSlash(path), "../examples/") {
			assert.NotRegexp(t, `/internal/|"\.\./`, text, "%s needs more of this repository than its public packages", path)
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	code := regexp.MustCompile("(?s)```.*?```|`.*?`")
	pages := repositoryFiles(t, ".md")
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(text, "code"), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, "in %s", page)
			if anchor != "" {
				assert.Contains(t, anchorsOf(pages[target]), anchor, "from %s to %s", page, target)
			}
		}
	}
}

// anchorsOf returns the names that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return anchors
}

func TestImportingTftestLinksNothingHeavy(t *testing.T) {
	t.Parallel()
	deps := func(packages ...string) string {
		out, err := exec.Command("go", append([]string{"list", "-deps"}, packages...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	heavy := regexp.MustCompile(`(?m)^.*(ccesim|terratest|graphviz|aws-sdk|cloud\.google\.com|azure|plugin-framework).*$`)
	assert.Empty(t, heavy.FindAllString(deps("../tfrunner/tftest", "../tfrunner/expect"), -1))
	assert.NotEmpty(t, heavy.FindAllString(deps("../tfrunner/ccesim"), -1))
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	const root = "github.com/terraformrunner/terraform-runner/tfrunner"
	layers := []string{"/cmd/tfrunner", "/report", "/terratestcompat", "/tftest", "/tfupgrade", "/tfmutate", "/tfrepo", "/tfexplore", "/ccesim", "", "/tfcover", "/rules", "/expect", "/tfplan", "/tfgraph", "/tfaddr", "/tfvars", "/install"}
	layer := func(path string) int {
		if rest, ours := strings.CutPrefix(path, root); ours {
			return slices.Index(layers, rest)
		}
		return -1
	}
	onlyImporter := map[string]string{
		"testing": "/tftest",
		"github.com/gruntwork-io/terratest/modules/terraform": "/terratestcompat",
		"github.com/hashicorp/terraform-exec/tfexec":          "/internal/exec/engine",
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../tfrunner/...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if only, limited := onlyImporter[imported]; limited {
				assert.Equal(t, root+only, names[0], "imports %s", imported)
			}
			assert.False(t, layer(imported) >= 0 && layer(imported) < layer(names[0]), "%s imports %s", names[0], imported)
		}
	}
}
