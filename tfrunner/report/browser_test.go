package report

import (
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/bigplan"
	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// browse opens the report's page in Chromium at the given view, and returns the document after its script has run.
func browse(t *testing.T, r *Report, view url.Values) string {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("TFRUNNER_TEST_REQUIRE") != "1" {
		t.Skip("chromium is not on PATH")
	}
	require.NoError(t, err)

	dir := testenv.Files(t, map[string]string{"page.html": written(t, r.Write, HTML)})
	page := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "page.html"))}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + filepath.Join(dir, "profile"), "--enable-logging=stderr", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), chromium, append(args, page.String()+"#"+view.Encode())...)
	cmd.Stderr = &log
	document, err := cmd.Output()
	require.NoError(t, err, log.String())
	require.NotRegexp(t, `CONSOLE.*page\.html`, log.String(), "the page met an error, or broke its own policy")
	return string(document)
}

// texts returns the text of each element that starts with tag and holds nothing else.
func texts(document, tag string) []string {
	var found []string
	for _, match := range regexp.MustCompile(regexp.QuoteMeta(tag)+`([^<]*)</`).FindAllStringSubmatch(document, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func TestKeysStayTextInABrowser(t *testing.T) {
	t.Parallel()
	r := shop(t)
	r.Title = `</title><img src=x>`
	document := browse(t, r, url.Values{"filter": {"ODD create"}})

	assert.Equal(t, []string{
		`terraform_data.odd["</script>\"|"]`,
		`terraform_data.odd["<img src=x onerror=alert(1)>"]`,
		"terraform_data.odd[\"a\\n```\\n@all \\u001b[2J\"]",
	}, texts(document, `<span class="address">`))
	assert.Contains(t, texts(document, "<td><div>"), `{"</script>\"|": "</script>\"|"}`)
	assert.Equal(t, []string{r.Title}, texts(document, "<h1>"))
	assert.NotContains(t, document, "<img")
}

func TestALargePageInABrowser(t *testing.T) {
	t.Parallel()
	testenv.Long(t)
	r := &Report{Plan: parse(t, bigplan.Shape{Modules: 200, Blocks: 25, Instances: 1}.JSON())}
	document := browse(t, r, nil)
	assert.Len(t, texts(document, `<span class="address">`), 200, "only the first rows are built")
	assert.False(t, strings.Contains(document, bigplan.Secret))
}

func TestTheGraphInABrowser(t *testing.T) {
	t.Parallel()
	document := browse(t, shop(t), url.Values{"view": {"graph"}, "block": {"terraform_data.database"}})
	assert.Equal(t, []string{"Show its changes", "module.network.terraform_data.vpc", "module.app.terraform_data.service"}, texts(document, `<button class="link">`))
	assert.Contains(t, texts(document, "<small>"), "via module.app.var.endpoint → local.endpoint")
	assert.Equal(t, 2, strings.Count(document, `class="edge lit"`))
}
