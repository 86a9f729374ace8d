package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hashicorp/go-version"
)

// Options says which binary is wanted. The zero value takes any supported one.
type Options struct {
	// Path names the binary, as a path or as a command on PATH. The default is TFRUNNER_BINARY.
	// A named binary is not held to Constraint: it enforces required_version itself.
	Path string

	// Version asks for exactly this release of Terraform, such as "1.9.8".
	// TFRUNNER_BINARY is passed over if it is another.
	Version string

	// Constraint limits the choice, in the syntax of required_version.
	Constraint string

	// TofuConstraint takes the place of Constraint for OpenTofu, as a .tofu file may for a .tf file.
	TofuConstraint string

	// NewTofuConstraint takes the place of both for OpenTofu 1.12 and later, which ignore required_version in .tf files.
	NewTofuConstraint string

	// OpenTofu passes over Terraform, unless it is the named binary.
	OpenTofu bool

	// Dir is where a version manager's shim is asked for its version.
	// The default is the working directory.
	Dir string

	// Env is laid over this process's environment when a shim is asked.
	Env map[string]string

	// AnyDir asks for a binary that may be run in any directory. In place of
	// a version manager's shim, Find then returns what the shim starts in Dir.
	AnyDir bool

	// Mirror is the URL of a site laid out like https://releases.hashicorp.com.
	// The default is TFRUNNER_MIRROR, or else that site.
	Mirror string

	// PublicKey is the ASCII-armoured OpenPGP key that signs releases. The default is
	// the content of the file that TFRUNNER_PUBLIC_KEY_FILE names, or else HashiCorp's key.
	PublicKey string

	// Logger is told when a download starts. Nil is silent.
	Logger *slog.Logger
}

// A Binary is a Terraform or OpenTofu executable.
type Binary struct {
	Path     string // absolute
	Version  *version.Version
	OpenTofu bool
}

// String returns the product and its version, such as "Terraform 1.9.8".
func (b Binary) String() string {
	if b.OpenTofu {
		return fmt.Sprint("OpenTofu ", b.Version)
	}
	return fmt.Sprint("Terraform ", b.Version)
}

// Find returns the first of these that fits: the named binary, a terraform on PATH,
// a tofu on PATH, the newest cached download, and the newest release on the mirror.
func Find(ctx context.Context, o Options) (Binary, error) {
	want, err := parseRequest(o)
	if err != nil {
		return Binary{}, err
	}
	if name := cmp.Or(o.Path, os.Getenv("TFRUNNER_BINARY")); name != "" {
		b, err := named(ctx, name, o)
		switch {
		case err != nil || want.exact == nil || want.isExactly(b):
			return b, err
		case o.Path != "":
			return Binary{}, fmt.Errorf("%s is %s, not Terraform %s", b.Path, b, want.exact)
		}
	}

	var passedOver string
	for _, path := range append(onPath("terraform"), onPath("tofu")...) {
		switch b, err := identify(ctx, path, o); {
		case ctx.Err() != nil && err != nil, errors.Is(err, errHiddenBinary):
			return Binary{}, err
		case err != nil:
			passedOver += "\n\t" + err.Error()
		case want.fits(b):
			return b, nil
		default:
			passedOver += fmt.Sprintf("\n\t%s is %s, which does not fit", path, b)
		}
	}

	if o.OpenTofu {
		return Binary{}, fmt.Errorf("no OpenTofu %s is on PATH%s\n\tinstall it, or set TFRUNNER_BINARY", cmp.Or(want.tofuLimits.String(), ">= "+oldest), passedOver)
	}
	b, err := fromCacheOrMirror(ctx, want, o)
	if err != nil {
		return Binary{}, fmt.Errorf("get Terraform %s: %w%s\n\tinstall it and set TFRUNNER_BINARY, or set TFRUNNER_MIRROR", want, err, passedOver)
	}
	return b, nil
}

func named(ctx context.Context, name string, o Options) (Binary, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return Binary{}, fmt.Errorf("find the chosen binary (see TFRUNNER_BINARY): %w", err)
	}
	b, err := identify(ctx, besideWrapper(path), o)
	if err == nil && !supported(b.Version) {
		return Binary{}, fmt.Errorf("%s is %s; tfrunner needs %s or later", path, b, oldest)
	}
	return b, err
}

// onPath lists every executable of that name on PATH. Like os/exec, it ignores relative entries.
func onPath(name string) []string {
	var found []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := exec.LookPath(besideWrapper(filepath.Join(dir, name))); err == nil && filepath.IsAbs(path) {
			found = append(found, path)
		}
	}
	return found
}
