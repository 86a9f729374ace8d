// Package testenv gives a test package an environment of its own, in which Terraform finds
// the test provider (see internal/testprovider) and reaches no registry.
//
//	func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
//
// These variables adjust the tests:
//
//	TFRUNNER_BINARY        the engine; by default terraform or tofu on PATH
//	TFRUNNER_TEST_MIRROR   a filesystem mirror with real providers, unpacked
//	TFRUNNER_TEST_MOTO     moto's server, a simulated AWS; by default moto_server on PATH
//	TFRUNNER_TEST_TERRAGRUNT  Terragrunt; by default the one on PATH
//	TFRUNNER_TEST_KUBERNETES  a directory with etcd, kube-apiserver and kube-controller-manager
//	TFRUNNER_TEST_REQUIRE  1 fails, rather than skips, a test whose real provider or moto is missing
//	TFRUNNER_TEST_LONG     1 runs the long tests too
package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/terraformrunner/terraform-runner/internal/testenv/offline" // sets CHECKPOINT_DISABLE
)

// rootVar names the directory that Main made. A child process that finds it set changes nothing.
const rootVar = "TFRUNNER_TEST_ROOT"

// T is the part of testing.TB that the helpers use.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
	TempDir() string
}

// Main runs the tests with a temporary TFRUNNER_HOME and a CLI configuration that names only
// filesystem mirrors, and without the Terraform, tfrunner, AWS and Kubernetes settings of the caller's shell.
// It returns the exit status.
func Main(m interface{ Run() int }) int {
	if os.Getenv(rootVar) != "" {
		return m.Run()
	}
	root, err := os.MkdirTemp("", "tft")
	if err == nil {
		defer os.RemoveAll(root)
		err = isolate(root)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		return 1
	}
	return m.Run()
}

func isolate(root string) error {
	mirror := filepath.Join(root, "mirror")
	if err := errors.Join(offerTestProvider(mirror), offerRealProviders(mirror)); err != nil {
		return err
	}
	for name := range Environ() {
		if isForeign(name) {
			os.Unsetenv(name)
		}
	}
	config := filepath.Join(root, "cli.tfrc")
	return errors.Join(
		os.WriteFile(config, []byte(CLIConfig(mirror)), 0o600),
		os.Setenv(rootVar, root),
		os.Setenv("TFRUNNER_HOME", filepath.Join(root, "home")),
		os.Setenv("TFRUNNER_STOP_GRACE", "200ms"),                // tests interrupt creates that would take an hour
		os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0"), // so that a race in a supervisor fails its test
		os.Setenv("TF_CLI_CONFIG_FILE", config),
		os.Setenv("AWS_EC2_METADATA_DISABLED", "true"),
		os.Setenv("AWS_CONFIG_FILE", os.DevNull),
		os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull),
	)
}

func isForeign(name string) bool {
	switch prefix, _, _ := strings.Cut(name, "_"); prefix {
	case "TFRUNNER":
		return name != "TFRUNNER_BINARY" && !strings.HasPrefix(name, "TFRUNNER_TEST_")
	case "TF", "TOFU", "TG", "AWS", "KUBE", "KUBECONFIG", "HELM", "FAKE":
		return true
	}
	return false
}

// Environ returns a copy of the process's environment.
func Environ() map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// Long skips the test unless TFRUNNER_TEST_LONG is 1.
func Long(t T) {
	t.Helper()
	if os.Getenv("TFRUNNER_TEST_LONG") != "1" {
		t.Skipf("set TFRUNNER_TEST_LONG=1 to run this test")
	}
}

// Slow skips the test under -short, as `make test` has it. It still runs on each engine in CI.
func Slow(t T) {
	t.Helper()
	if testing.Short() {
		t.Skipf("leave out -short to run this test")
	}
}

// Files writes the files, keyed by slash-separated path, into a new temporary directory and returns it.
func Files(t T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return dir
}

// Write writes the files, keyed by slash-separated path, below dir.
func Write(t T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
}
