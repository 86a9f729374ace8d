package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/choose"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A moduleReader reads a module and resolves its variables, and runs no Terraform command.
type moduleReader struct {
	cfg     Config
	scratch string // a private directory
	obs     *observer
	binary  *install.Binary // chosen when the first module is read
	inPlace bool            // Terraform runs in the module's own directory
}

// read reads a module that must have some configuration.
func (r moduleReader) read(ctx context.Context, m Module) (*source.Tree, error) {
	dir, err := r.onDisk(ctx, m)
	if err != nil {
		return nil, err
	}
	checkout := m.Dir
	if m.FS != nil {
		checkout = "." // the program's own, as far as a version manager goes
	} else if m.unit != nil {
		checkout = m.unit.Files()
	}
	tree, err := r.parse(ctx, dir, checkout)
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return nil, &Error{Command: "load", Diagnostics: fromHCL(diags, dir)}
	}
	if err == nil && len(tree.Files) == 0 && (tree.Suite == nil || len(tree.Suite.Files) == 0) {
		return nil, fmt.Errorf("no Terraform configuration files in %s", m.origin())
	}
	return tree, err
}

// onDisk returns the module's directory, having unpacked it if it is in an FS, or laid it out if it is a Terragrunt unit.
func (r moduleReader) onDisk(ctx context.Context, m Module) (string, error) {
	if m.unit != nil {
		return r.stage(ctx, m.unit)
	}
	if m.FS == nil {
		return m.Dir, checkDir(m.Dir)
	}
	if _, err := fs.Stat(m.FS, path.Clean(m.Dir)); err != nil {
		return "", fmt.Errorf("find Dir within FS: %w", err)
	}
	top, err := os.MkdirTemp(r.scratch, "fs")
	if err == nil {
		err = os.CopyFS(top, m.FS)
	}
	if err != nil {
		return "", fmt.Errorf("unpack FS: %w", err)
	}
	return filepath.Join(top, m.Dir), nil
}

func checkDir(dir string) error {
	switch info, err := os.Stat(dir); {
	case dir == "":
		return errors.New(`no module is named: set Dir ("." for the working directory) or FS`)
	case err != nil && strings.Contains(dir, "://"):
		return errors.New("the module must be in a local directory; to test a remote one, call it from a small root module")
	case err != nil:
		return fmt.Errorf("find the module's directory: %w", err)
	case !info.IsDir():
		return fmt.Errorf("%s is a file; name the module's directory", dir)
	}
	return nil
}

// origin says where the module comes from.
func (m Module) origin() string {
	if m.FS == nil {
		dir, _ := filepath.Abs(m.Dir)
		return dir
	}
	wd, _ := os.Getwd()
	return fmt.Sprintf("%q of an FS in %s", path.Clean(m.Dir), wd)
}

// parse parses the local modules. The first time it also finds a binary, which depends on them, as they do on it.
func (r moduleReader) parse(ctx context.Context, dir, checkout string) (*source.Tree, error) {
	load := func(tofu bool) (*source.Tree, error) {
		return source.LoadTree(dir, source.Options{Tofu: tofu, DataDir: filepath.Join(r.scratch, "nothing-installed"), TestDir: r.cfg.Suite.directory()})
	}
	if r.binary.Path != "" {
		return load(r.binary.OpenTofu)
	}
	o := install.Options{Path: r.cfg.Binary, Dir: checkout, Env: r.cfg.Env, AnyDir: !r.inPlace, Logger: r.obs.logger}
	binary, tree, err := choose.Binary(ctx, o, load)
	*r.binary = binary
	return tree, err
}

// resolve resolves the variables. If all that is wrong is that some are missing, the inputs are usable and say so.
func (r moduleReader) resolve(m Module, tree *source.Tree) (*inputs, error) {
	m.Vars = vars.Snapshot(m.Vars)
	in := &inputs{Module: m, tree: tree}

	// Config.Env goes last so that origins count the caller's sources from 1. It ranks the same anywhere.
	sources := append(slices.Clone(m.Vars), tfvars.Env(r.cfg.Env))
	if m.unit != nil {
		sources = append(sources, m.unit.Vars(tree.Dir))
	}
	if len(r.cfg.Mocks) > 0 && tree.Suite == nil {
		sources = append(sources, vars.MockFiles{})
	}
	set, err := vars.Resolve(tree.Module, tree.Dir, sources...)
	in.vars = (*tfvars.Set)(set)
	in.stored, in.ephemeral = set.SplitEphemeral()
	r.obs.hide(in.vars.Secrets()...)
	in.unitWarnings = r.unitWarnings(m)
	if tree.Suite != nil {
		return in, r.resolveForSuite(in, sources, err)
	}
	if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
		err = &Error{Command: "load", Diagnostics: fromProblems(SeverityError, mistakes.Problems), cause: mistakes}
		if vars.OnlyMissing(mistakes) {
			in.missing, err = err, nil
		}
	}
	if err != nil {
		in.missing = nil
		return in, err
	}
	return in, in.missing
}
