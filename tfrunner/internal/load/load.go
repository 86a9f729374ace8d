// Package load reads a root module as its caller names it: a directory, a path in an FS, or a Terragrunt unit.
// It chooses the engine and resolves the variables, and runs no Terraform command.
package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/choose"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Module names a root module and its variables, as the fields of the same names in tfrunner.Config do.
type Module struct {
	Dir  string
	FS   fs.FS
	Vars []tfvars.Source
	Unit *terragrunt.Unit // set by [Loader.Locate], if Dir is one
}

// Origin says where the module comes from.
func (m Module) Origin() string {
	if m.FS == nil {
		dir, _ := filepath.Abs(m.Dir)
		return dir
	}
	wd, _ := os.Getwd()
	return fmt.Sprintf("%q of an FS in %s", path.Clean(m.Dir), wd)
}

// Secrets keeps those that are met, and masks them.
type Secrets interface {
	Hide(secrets ...string)
	Mask(text string) string
}

// A Loader reads the versions of one runner's module. The first of them decides the engine and the environment.
type Loader struct {
	// These are as in tfrunner.Config.
	Env    map[string]string
	Binary string
	Logger *slog.Logger
	Mocks  []mockset.Spec

	TestDir string // "" unless the test files are wanted
	InPlace bool   // Terraform runs in the module's own directory
	Scratch string // a private directory, which Locate can do without
	Secrets Secrets
	// Applied returns the states of the units whose outputs a unit may be given, by their directories.
	Applied func(context.Context) (map[string]terragrunt.Applied, error)

	Engine install.Binary // chosen by the first Read
	unit   *terragrunt.Unit
}

// A SyntaxError is what the parser found wrong with the module in Dir.
type SyntaxError struct {
	Dir string
	hcl.Diagnostics
}

// Read parses the local modules of m, which must have been located and must have some configuration.
func (l *Loader) Read(ctx context.Context, m Module) (*source.Tree, error) {
	dir, err := l.onDisk(ctx, m)
	if err != nil {
		return nil, err
	}
	tree, err := l.parse(ctx, m, dir)
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return nil, &SyntaxError{dir, diags}
	}
	if err == nil && len(tree.Files) == 0 && (tree.Suite == nil || len(tree.Suite.Files) == 0) {
		return nil, fmt.Errorf("no Terraform configuration files in %s", m.Origin())
	}
	return tree, err
}

// onDisk returns the module's directory, having unpacked it if it is in an FS, or laid it out if it is a Terragrunt unit.
func (l *Loader) onDisk(ctx context.Context, m Module) (string, error) {
	if m.FS == nil && m.Unit == nil {
		return m.Dir, CheckDir(m.Dir)
	}
	top, err := os.MkdirTemp(l.Scratch, "module")
	if err != nil {
		return "", err
	} else if m.Unit != nil {
		return m.Unit.Stage(ctx, top)
	}
	if _, err := fs.Stat(m.FS, path.Clean(m.Dir)); err != nil {
		return "", fmt.Errorf("find Dir within FS: %w", err)
	}
	if err := os.CopyFS(top, m.FS); err != nil {
		return "", fmt.Errorf("unpack FS: %w", err)
	}
	return filepath.Join(top, m.Dir), nil
}

// CheckDir fails unless dir is a directory, and says what the caller may have meant.
func CheckDir(dir string) error {
	info, err := os.Stat(dir)
	switch name, _, assigns := strings.Cut(dir, "="); {
	case dir == "":
		return errors.New(`no module is named: set Dir ("." for the working directory) or FS`)
	case err != nil && strings.Contains(filepath.ToSlash(dir), ":/") && filepath.VolumeName(dir) == "":
		return errors.New("the module must be in a local directory; to test a remote one, call it from a small root module")
	case err != nil && assigns: // the rest may be a secret that was meant for a variable
		return fmt.Errorf("unexpected argument %q", name+"=…")
	case err != nil:
		return fmt.Errorf("find the module's directory: %w", err)
	case !info.IsDir() && source.IsTestFile(info.Name(), true):
		return fmt.Errorf(`%s is a test file; name its module's directory, and pick the file with "test -filter"`, dir)
	case !info.IsDir():
		return fmt.Errorf("%s is a file; name the module's directory", dir)
	}
	return nil
}

// parse parses m in dir. The first time it also finds a binary, which depends on the modules, as they do on it.
func (l *Loader) parse(ctx context.Context, m Module, dir string) (tree *source.Tree, err error) {
	parse := func(tofu bool) (*source.Tree, error) {
		return source.LoadTree(dir, source.Options{Tofu: tofu, DataDir: filepath.Join(l.Scratch, "nothing-installed"), TestDir: l.TestDir})
	}
	if l.Engine.Path != "" {
		return parse(l.Engine.OpenTofu)
	}
	o := install.Options{Path: l.Binary, Dir: m.Dir, Env: l.Env, AnyDir: !l.InPlace, Logger: l.Logger}
	if m.FS != nil {
		o.Dir = "." // the program's own, as far as a version manager goes
	} else if m.Unit != nil {
		o.Dir = m.Unit.Files()
	}
	l.Engine, tree, err = choose.Binary(ctx, o, parse)
	return tree, err
}
