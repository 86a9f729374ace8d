//go:build unix

package initcache

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
)

func TestReadCLIConfig(t *testing.T) {
	t.Parallel()
	const mixed = `
		plugin_cache_dir = "/cache"
		credentials "tfrunner.test" { token = "t" }
		provider_installation {
		  dev_overrides { "acme/anvil" = "/build" }
		  filesystem_mirror {
		    path    = "/a"
		    include = ["tfrunner.test/*/*"]
		  }
		  filesystem_mirror { path = "/b" }
		  direct {}
		}`
	a, b := testenv.CLIConfig("/a"), testenv.CLIConfig("/b")
	for name, c := range map[string]struct {
		home    files
		named   string
		tofu    bool
		mirrors []string // nil for the implied ones
		network bool
		dev     []string
	}{
		"none":                     {network: true},
		"named but missing":        {home: files{".terraformrc": a}, named: "missing", network: true},
		"named":                    {home: files{".terraformrc": a, "own": b}, named: "own", mirrors: []string{"/b"}},
		"in the home":              {home: files{".terraformrc": a, ".tofurc": b}, mirrors: []string{"/a"}},
		"in the home for OpenTofu": {home: files{".terraformrc": a, ".tofurc": b}, tofu: true, mirrors: []string{"/b"}},
		"every method":             {home: files{".terraformrc": mixed}, mirrors: []string{"/a", "/b"}, network: true, dev: []string{"registry.terraform.io/acme/anvil"}},
		"JSON":                     {home: files{".terraform.d/x.tfrc.json": `{"provider_installation": [{"filesystem_mirror": [{"path": "/a"}]}]}`}, mirrors: []string{"/a"}},
		"JSON without arrays":      {home: files{".terraformrc": `{"provider_installation": {"filesystem_mirror": {"path": "/a"}, "direct": {}}}`}, mirrors: []string{"/a"}, network: true},
		"torn":                     {home: files{".terraformrc": a[:30]}, network: true},
	} {
		home := testenv.Files(t, c.home)
		tf := engine.Terraform{Tofu: c.tofu, Dir: home, Env: map[string]string{"HOME": home, "TF_CLI_CONFIG_FILE": c.named}}
		if c.mirrors == nil {
			c.mirrors = impliedMirrors(tf)
		}
		got := readCLIConfig(tf)
		assert.Equal(t, cliConfig{got.digest, c.mirrors, c.network, c.dev}, got, name)
	}
}
