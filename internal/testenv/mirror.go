package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// The source addresses of the test provider, by protocol, and its one version.
const (
	Fake6       = "tfrunner.test/v6/fake"
	Fake5       = "tfrunner.test/v5/fake"
	FakeVersion = "1.0.0"
)

// Platform is the name of the directory that holds a provider's build for this machine.
const Platform = runtime.GOOS + "_" + runtime.GOARCH

// RequireFake is a terraform block that declares [Fake6] under the name "fake".
const RequireFake = `terraform {
  required_providers {
    fake = { source = "` + Fake6 + `" }
  }
}
`

// Mirror returns the filesystem mirror that [Main] set up.
func Mirror() string { return filepath.Join(os.Getenv(rootVar), "mirror") }

// CLIConfig returns a CLI configuration that installs providers from one filesystem mirror alone.
func CLIConfig(mirror string) string {
	return fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", filepath.ToSlash(mirror))
}

// NeedProviders skips the test unless TFRUNNER_TEST_MIRROR holds the named providers of the hashicorp
// namespace, such as "aws" or "aws/5.100.0". With TFRUNNER_TEST_REQUIRE=1 it fails the test instead.
func NeedProviders(t T, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(Mirror(), "registry.terraform.io", "hashicorp", name)); err != nil {
			lacking(t)("set TFRUNNER_TEST_MIRROR to a filesystem mirror that has hashicorp/%s", name)
		}
	}
}

// lacking returns the way to end a test that lacks a program.
func lacking(t T) func(format string, args ...any) {
	if os.Getenv("TFRUNNER_TEST_REQUIRE") == "1" {
		return t.Fatalf
	}
	return t.Skipf
}

func offerTestProvider(mirror string) error {
	built, err := buildTestProvider()
	if err != nil {
		return err
	}
	return errors.Join(
		offer(filepath.Join(built, "x6"), mirror, Fake6, FakeVersion),
		offer(filepath.Join(built, "x5"), mirror, Fake5, FakeVersion),
	)
}

// offerRealProviders offers those of each mirror in TFRUNNER_TEST_MIRROR, which is a list like PATH.
func offerRealProviders(mirror string) (err error) {
	for _, from := range filepath.SplitList(os.Getenv("TFRUNNER_TEST_MIRROR")) {
		err = errors.Join(err, offerMirror(from, mirror))
	}
	return err
}

// offerMirror lists each provider under both engines' default registries.
func offerMirror(from, mirror string) error {
	from, err := filepath.Abs(filepath.Join(from, "registry.terraform.io"))
	if err != nil {
		return err
	}
	packages, err := filepath.Glob(filepath.Join(from, "*", "*", "*", Platform))
	for _, dir := range packages {
		release := filepath.Dir(dir)[len(from):]
		err = errors.Join(err,
			offer(dir, mirror, "registry.terraform.io", release),
			offer(dir, mirror, "registry.opentofu.org", release))
	}
	return err
}

// offer links a package into a mirror. Terraform follows a link only at the last level.
func offer(dir string, release ...string) error {
	parent := filepath.Join(release...)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	return os.Symlink(dir, filepath.Join(parent, Platform))
}
