//go:build unix

package initcache

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// Init never runs a provider, so a line of text will do for these.
const (
	anvil  = "tfrunner.test/acme/anvil"
	rocket = "tfrunner.test/acme/rocket"
)

type files = map[string]string

// requiring returns a module that requires one provider. Being override files, several may be put together.
func requiring(address, constraint string) files {
	if constraint != "" {
		constraint = `, version = "` + constraint + `"`
	}
	name := path.Base(address)
	return files{name + "_override.tf": "terraform {\n required_providers {\n " + name + ` = { source = "` + address + `"` + constraint + " }\n }\n}\n"}
}

func with(all ...files) files {
	merged := files{}
	for _, some := range all {
		maps.Copy(merged, some)
	}
	return merged
}

// A machine has a cache, a filesystem mirror and an engine whose runs it counts.
type machine struct {
	*testing.T
	cache  *cache
	dir    string
	mirror string
	env    map[string]string
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := &machine{T: t, dir: dir, mirror: filepath.Join(dir, "mirror"), env: testenv.Environ()}
	m.cache = &cache{dir: filepath.Join(dir, "home", "init"), limit: 1 << 30, since: time.Now()}
	require.NoError(t, os.MkdirAll(m.cache.dir, 0o700))
	require.NoError(t, os.Mkdir(m.mirror, 0o700))
	m.env["TF_CLI_CONFIG_FILE"] = filepath.Join(dir, "cli.tfrc")
	m.env["RUNS"], m.env["ENGINE"] = filepath.Join(dir, "runs"), testenv.Engine(t).Path
	m.configure(testenv.CLIConfig(m.mirror))
	return m
}

func (m *machine) configure(cli string) { testenv.Write(m, m.dir, files{"cli.tfrc": cli}) }

// restart makes the next init that of a new process.
func (m *machine) restart() { m.cache.since = time.Now() }

// runs returns the commands that the engine has run since the last call.
func (m *machine) runs() []string {
	data, _ := os.ReadFile(m.env["RUNS"])
	require.NoError(m, os.RemoveAll(m.env["RUNS"]))
	return strings.Fields(strings.ReplaceAll(string(data), "version", ""))
}

// publish puts a package in the mirror, and returns the path of its program.
func (m *machine) publish(address, version, content string) string {
	dir, name := unpackedDir(m.mirror, address, version), "terraform-provider-"+path.Base(address)
	testenv.Write(m, dir, files{name: content, "docs/LICENSE": "none"})
	require.NoError(m, os.Chmod(filepath.Join(dir, name), 0o755))
	return filepath.Join(dir, name)
}

// sandbox lays out a module as a sandbox does, and returns the request to initialize it.
func (m *machine) sandbox(module files) Request {
	top, err := os.MkdirTemp(m.dir, "sand box")
	require.NoError(m, err)
	dir, state := filepath.Join(top, "tree", "root"), filepath.Join(top, "tree", "root", "terraform.tfstate")
	testenv.Write(m, dir, module)

	binary := testenv.Engine(m)
	counter, err := filepath.Abs(filepath.Join("testdata", "counting-engine"))
	require.NoError(m, err)
	tf := engine.Terraform{Binary: counter, Version: binary.Version, Tofu: binary.Tofu, Dir: dir, Env: maps.Clone(m.env)}
	req := Request{Terraform: tf, StatePath: state, Pin: top}
	req.Tree = m.reload(req)
	return req
}

func (m *machine) reload(req Request) *source.Tree {
	tree, err := source.LoadTree(req.Terraform.Dir, source.Options{Tofu: req.Terraform.Tofu})
	require.NoError(m, err)
	return tree
}

func (m *machine) try(req Request) (*Result, error) { return m.cache.init(m.Context(), req) }

func (m *machine) init(req Request) *Result {
	m.Helper()
	result, err := m.try(req)
	require.NoError(m, err)
	return result
}

// provider initializes a new sandbox of a module that has one provider, and returns that.
func (m *machine) provider(module files) Provider {
	m.Helper()
	providers := m.init(m.sandbox(module)).Providers
	require.Len(m, providers, 1)
	return providers[0]
}

// terraform runs the engine in a sandbox as a user would, without counting it.
func (m *machine) terraform(req Request, args ...string) (string, error) {
	req.Terraform.Binary = m.env["ENGINE"]
	out, err := req.Terraform.Capture(m.Context(), append(args, "-no-color")...)
	return string(out), err
}

// lockFor returns the lock file that init gives a module now.
func (m *machine) lockFor(module files) files {
	req := m.sandbox(module)
	_, err := m.terraform(req, "init")
	require.NoError(m, err)
	return files{lockName: m.read(req.Terraform.Dir, lockName)}
}

func (m *machine) read(path ...string) string {
	m.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(m, err)
	return string(data)
}

func zipped(content files) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range content {
		header := &zip.FileHeader{Name: name}
		header.SetMode(0o755)
		f, _ := w.CreateHeader(header)
		_, _ = f.Write([]byte(text))
	}
	_ = w.Close()
	return archive.Bytes()
}
