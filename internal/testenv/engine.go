package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
)

// A Binary is a Terraform or OpenTofu executable.
type Binary struct {
	Path    string
	Version *version.Version
	Tofu    bool
}

var findEngine = sync.OnceValues(func() (Binary, error) {
	chosen := os.Getenv("TFRUNNER_BINARY")
	path, err := exec.LookPath(cmp.Or(chosen, "terraform"))
	if err != nil && chosen == "" {
		path, err = exec.LookPath("tofu")
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return Binary{}, fmt.Errorf("put terraform on PATH or set TFRUNNER_BINARY: %w", err)
	}
	out, err := exec.Command(path, "version").Output()
	words := strings.Fields(string(out))
	if err != nil || len(words) < 2 {
		return Binary{}, fmt.Errorf("%s version printed %q: %w", path, out, err)
	}
	v, err := version.NewVersion(words[1])
	return Binary{Path: path, Version: v, Tofu: words[0] == "OpenTofu"}, err
})

// Engine returns the binary that the tests run.
func Engine(t T) Binary {
	t.Helper()
	b, err := findEngine()
	must(t, err)
	return b
}

// AtLeast reports whether b has reached the version given for its product. "" is never reached.
func (b Binary) AtLeast(terraform, tofu string) bool {
	least := terraform
	if b.Tofu {
		least = tofu
	}
	return least != "" && b.Version.Core().GreaterThanOrEqual(version.Must(version.NewVersion(least)))
}

// NeedVersion skips the test unless the engine is [Binary.AtLeast] as new as given.
func NeedVersion(t T, terraform, tofu string) {
	t.Helper()
	if b := Engine(t); !b.AtLeast(terraform, tofu) {
		t.Skipf("%s %s lacks what this test needs", filepath.Base(b.Path), b.Version)
	}
}
