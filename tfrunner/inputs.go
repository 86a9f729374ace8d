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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Module names a root module and its variables, as the fields of the same names in [Config] do.
type Module struct {
	Dir  string
	FS   fs.FS
	Vars []tfvars.Source
}

// inputs is a module as it was read, with its variables resolved. It never changes.
type inputs struct {
	Module
	tree *source.Tree // the local modules alone, where the caller has them or as unpacked from FS

	coverage *cover.Recorder // nil unless it is measured

	vars      *tfvars.Set
	storable  *tfvars.Set // without the ephemeral ones
	ephemeral tfvars.Env
	missing   error // of required variables, where that is not fatal at once
}

// Vars returns the module's variables, each with its value and where that came from.
func (r *Runner) Vars() *tfvars.Set { return r.inputs.Load().vars }

// SetVars lays more sources over the present ones, for the plans that follow. Earlier plans go stale.
func (r *Runner) SetVars(ctx context.Context, sources ...tfvars.Source) error {
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return err
	}
	defer end()

	present := r.inputs.Load()
	m := present.Module
	m.Vars = slices.Concat(m.Vars, sources)
	in, err := r.resolve(m, present.tree)
	if err != nil {
		return err
	}
	if hasVariableSources(in.tree) {
		return r.load(ctx, m)
	}
	return r.use(in)
}

// hasVariableSources reports whether variables may decide which modules init installs.
func hasVariableSources(tree *source.Tree) bool {
	for m := range tree.Modules() {
		for _, call := range m.OfType("module") {
			if call.Literal("source") == "" || call.Attrs["version"] != nil && call.Literal("version") == "" {
				return true
			}
		}
	}
	return false
}

// SetModule puts another module, or another version of this one, on a sandbox's state, to test an
// upgrade. Nil Vars keeps the present ones. Teardown uses whichever module was applied last.
func (r *Runner) SetModule(ctx context.Context, m Module) error {
	if _, ok := r.place.(*sandbox); !ok {
		return errors.New("only a sandbox can change its module")
	}
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return err
	}
	defer end()

	if m.Vars == nil {
		m.Vars = r.inputs.Load().Vars
	}
	return r.load(ctx, m)
}

// load reads a module and its variables, and hands them to the place.
func (r *Runner) load(ctx context.Context, m Module) error {
	tree, err := r.readModule(ctx, m)
	if err != nil {
		return err
	}
	if m.FS == nil {
		m.Dir = tree.Dir // the working directory may change
	}
	in, err := r.resolve(m, tree)
	if err != nil {
		return err
	}
	r.tree = nil
	return errors.Join(r.use(in), r.place.receive(in))
}

// readModule reads a module that must have some configuration.
func (r *Runner) readModule(ctx context.Context, m Module) (*source.Tree, error) {
	dir, err := r.onDisk(m)
	if err != nil {
		return nil, err
	}
	tree, err := r.read(ctx, dir)
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return nil, &Error{Command: "load", Diagnostics: fromHCL(diags, dir)}
	}
	if err == nil && len(tree.Files) == 0 {
		return nil, fmt.Errorf("no Terraform configuration files in %s", m.origin())
	}
	return tree, err
}

// onDisk returns the module's directory, having unpacked it if it is in an FS.
func (r *Runner) onDisk(m Module) (string, error) {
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

// read parses the local modules. The first time it also finds a binary, which depends on them, as they do on it.
func (r *Runner) read(ctx context.Context, dir string) (*source.Tree, error) {
	parse := func() (*source.Tree, error) {
		return source.LoadTree(dir, source.Options{Tofu: r.binary.OpenTofu, DataDir: r.private("nothing-installed")})
	}
	tree, fault := parse()
	if r.binary.Path != "" {
		return tree, fault
	}
	wish := install.Options{Path: r.cfg.Binary, Dir: dir, Logger: r.obs.logger}
	if fault == nil {
		wish.Constraint = tree.RequiredVersion()
	}
	var err error
	if r.binary, err = install.Find(ctx, wish); err != nil {
		return nil, errors.Join(fault, err)
	}
	if r.binary.OpenTofu {
		return parse()
	}
	return tree, fault
}

func (r *Runner) resolve(m Module, tree *source.Tree) (*inputs, error) {
	m.Vars = vars.Snapshot(m.Vars)
	in := &inputs{Module: m, tree: tree}

	var err error
	// Config.Env goes last so that origins count the caller's sources from 1. It ranks the same anywhere.
	in.vars, err = vars.Resolve(tree.Module, tree.Dir, append(slices.Clone(m.Vars), tfvars.Env(r.cfg.Env))...)
	r.obs.hide(in.vars.Secrets()...)
	if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
		err = &Error{Command: "load", Diagnostics: fromProblems(SeverityError, mistakes.Problems), cause: mistakes}
		if _, inPlace := r.place.(*checkout); inPlace && vars.OnlyMissing(mistakes) { // a saved plan brings its own
			in.missing, err = err, nil
		}
	}
	if err == nil {
		in.storable, in.ephemeral, err = vars.SplitEphemeral(in.vars)
	}
	return in, err
}

// use makes in the inputs of the commands that follow.
func (r *Runner) use(in *inputs) (err error) {
	if in.coverage, err = r.recorder(in); err != nil {
		return err
	}
	r.plans.expire()
	r.inputs.Store(in)
	r.setWarnings(in.warnings())
	r.obs.diagnose("load", in.warnings())
	return r.writeVariables(in)
}

func (in *inputs) warnings() []Diagnostic { return fromProblems(SeverityWarning, in.vars.Warnings()) }
