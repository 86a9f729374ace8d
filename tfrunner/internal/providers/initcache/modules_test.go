//go:build unix

package initcache

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// serveModules serves /NAME.zip on loopback, and a registry whose one module is at /registry.zip.
// Each archive has an output that holds its name and the present edition.
func (m *machine) serveModules(extra files) (url string, edition *atomic.Int32) {
	edition = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/versions"):
			fmt.Fprint(w, `{"modules":[{"versions":[{"version":"1.0.0"}]}]}`)
		case strings.HasSuffix(path, "/download"):
			w.Header().Set("X-Terraform-Get", "http://"+r.Host+"/registry.zip")
			w.WriteHeader(http.StatusNoContent)
		default:
			_, _ = w.Write(zipped(with(extra, files{
				"main.tf":       "module \"inner\" { source = \"./inner\" }\noutput \"text\" { value = module.inner.text }",
				"inner/main.tf": fmt.Sprintf(`output "text" { value = "%s edition %d" }`, path, edition.Load()),
			})))
		}
	}))
	m.Cleanup(server.Close)
	m.configure(testenv.CLIConfig(m.mirror) + fmt.Sprintf("host \"tfrunner.test\" {\n services = { \"modules.v1\" = %q }\n}\n", server.URL+"/v1/"))
	return server.URL, edition
}

func calling(arguments string) files {
	return files{"main.tf": "module \"m\" {\n" + arguments + "\n}\noutput \"text\" { value = module.m.text }"}
}

// inner returns the text of the module that the served one calls.
func inner(result *Result) string {
	return string(result.Tree.Calls["m"].Calls["inner"].Files[0].Bytes)
}

func TestAModuleThatIsNotPinnedIsFetchedOncePerProcess(t *testing.T) {
	m := newMachine(t)
	url, edition := m.serveModules(nil)
	module := calling(`source = "` + url + `/main.zip"`)
	first := m.init(m.sandbox(with(module, files{"a.tf": `module "a" { source = "./a" }`, "a/main.tf": ""})))
	assert.Equal(t, []string{"get"}, m.runs())
	testenv.Write(t, first.Tree.Calls["m"].Dir, files{"z_override.tf": `output "text" { value = "edited" }`})

	edition.Add(1)
	req := m.sandbox(with(module, files{"b.tf": `module "b" { source = "./b" }`, "b/main.tf": ""}))
	m.init(req)
	assert.Empty(t, m.runs())
	out, err := m.terraform(req, "plan")
	require.NoError(t, err)
	assert.Contains(t, out, "/main.zip edition 0")

	m.restart()
	assert.Contains(t, inner(m.init(m.sandbox(module))), "edition 1")
}

func TestAPinnedModuleIsFetchedOnceAndHeals(t *testing.T) {
	m := newMachine(t)
	m.serveModules(requiring(anvil, ""))
	m.publish(anvil, "1.0.0", "one")
	module := calling("source = \"tfrunner.test/acme/shed/anvil\"\nversion = \"1.0.0\"")
	assert.Equal(t, anvil, m.provider(module).Address)
	assert.Equal(t, []string{"get", "init"}, m.runs())

	m.restart()
	assert.Equal(t, anvil, m.provider(module).Address)
	assert.Empty(t, m.runs())

	cached, _ := filepath.Glob(m.cache.path(modulesDir, "*", filesDir, "m", "inner", "main.tf"))
	require.Len(t, cached, 1)
	require.NoError(t, os.Truncate(cached[0], 0))
	assert.Contains(t, inner(m.init(m.sandbox(module))), "/registry.zip")
	assert.Equal(t, []string{"get"}, m.runs())
}

func TestAPinnedModuleIsOnlyAsPinnedAsThoseItCalls(t *testing.T) {
	m := newMachine(t)
	url, _ := m.serveModules(nil)
	m.serveModules(files{"more.tf": `module "more" { source = "` + url + `/more.zip" }`})
	module := calling("source = \"tfrunner.test/acme/shed/anvil\"\nversion = \"1.0.0\"")
	m.init(m.sandbox(module))
	m.restart()
	m.init(m.sandbox(module))
	assert.Equal(t, []string{"get", "get"}, m.runs())
}

func TestAComputedSourceDependsOnTheVariables(t *testing.T) {
	testenv.NeedVersion(t, "1.15", "1.8")
	m := newMachine(t)
	url, _ := m.serveModules(nil)
	variable := `variable "name" { const = true }`
	if testenv.Engine(t).Tofu {
		variable = `variable "name" {}`
	}
	for _, name := range []string{"red", "blue", "red"} {
		req := m.sandbox(with(calling(`source = "`+url+`/${var.name}.zip"`), files{"variables.tf": variable, "../v.tfvars": `name = "` + name + `"`}))
		req.Terraform.VarFile = filepath.Join(req.Terraform.Dir, "..", "v.tfvars")
		assert.Contains(t, inner(m.init(req)), name+".zip")
	}
	assert.Equal(t, []string{"get", "get"}, m.runs())
}

func TestAModuleAtAnAbsolutePathIsCopiedAfresh(t *testing.T) {
	m := newMachine(t)
	dir := filepath.Join(m.dir, "shared")
	for _, text := range []string{"# one", "# two"} {
		testenv.Write(t, dir, files{"main.tf": `module "inner" { source = "./inner" }`, "inner/main.tf": text})
		req := m.sandbox(files{"main.tf": fmt.Sprintf(`module "m" { source = %q }`, dir)})
		result := m.init(req)
		assert.Equal(t, text, inner(result))
		for module := range result.Tree.Modules() {
			assert.True(t, strings.HasPrefix(module.Dir, req.Pin), "%s is outside the sandbox", module.Dir)
		}
		_, err := m.terraform(req, "plan")
		require.NoError(t, err)
	}
}

func TestWhichCallsArePinned(t *testing.T) {
	t.Parallel()
	const git, sha = "git::https://tfrunner.test/m.git", "0123456789abcdef0123456789abcdef01234567"
	for c, want := range map[call]bool{
		{Source: "a/b/c", Version: "1.2.3"}:                         true,
		{Source: "a/b/c", Version: "= 1.2.3-rc.1"}:                  true,
		{Source: git + "//sub?depth=1&ref=" + sha}:                  true,
		{Source: "https://tfrunner.test/m.zip?checksum=md5:" + sha}: true,
		{Source: "a/b/c", Version: "~> 1.2.3"}:                      false,
		{Source: "a/b/c", Version: "1.2.3", Computed: true}:         false,
		{Source: "a/b/c"}:             false,
		{Source: git + "?ref=main"}:   false,
		{Source: git + "?ref=v1.2.3"}: false,
	} {
		assert.Equal(t, want, c.pinned(), "%+v", c)
	}
}

func TestGitBranchesAndCommits(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	m := newMachine(t)
	repo := filepath.Join(m.dir, "repo")
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@tfrunner.test"}, args...)...)
		cmd.Dir, cmd.Env = repo, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	commit := func(text string) string {
		testenv.Write(t, repo, files{"shared.txt": text})
		git("add", ".")
		git("commit", "-m", "Change")
		return git("rev-parse", "HEAD")
	}
	testenv.Write(t, repo, files{"sub/main.tf": `module "inner" { source = "../inner" }`, "inner/unused": ""})
	require.NoError(t, os.Symlink("../shared.txt", filepath.Join(repo, "inner", "main.tf")))
	git("init", "-b", "main")
	first := commit("# one")
	at := func(ref string) string {
		return inner(m.init(m.sandbox(files{"main.tf": fmt.Sprintf(`module "m" { source = "git::file://%s//sub?ref=%s" }`, repo, ref)})))
	}
	assert.Equal(t, "# one", at("main"))
	assert.Equal(t, "# one", at(first))
	m.runs()

	commit("# two")
	m.restart()
	assert.Equal(t, "# one", at(first))
	assert.Empty(t, m.runs())
	assert.Equal(t, "# two", at("main"))
}
