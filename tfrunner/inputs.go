package tfrunner

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/cover"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/terragrunt"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// A Module names a root module and its variables, as the fields of the same names in [Config] do.
type Module struct {
	Dir  string
	FS   fs.FS
	Vars []tfvars.Source

	unit *terragrunt.Unit // once Dir has been read as one
}

// inputs is a module as it was read, with its variables resolved. It never changes.
type inputs struct {
	Module
	tree *source.Tree // the local modules alone, where the caller has them or as unpacked from FS

	coverage *cover.Recorder // nil unless it is measured

	vars      *tfvars.Set
	stored    []byte // as JSON, without the ephemeral ones
	ephemeral []byte // likewise; nil if there are none
	missing   error  // of required variables, where that is not fatal at once
	suite     suite.Variables

	unitWarnings []Diagnostic
}

// Vars returns the module's variables, each with its value and where that came from.
func (r *Runner) Vars() *tfvars.Set { return r.inputs.Load().vars }

// SetVars lays more sources over the present ones, for the plans that follow. Earlier plans go stale.
func (r *Runner) SetVars(ctx context.Context, sources ...tfvars.Source) error {
	return r.setVars(ctx, func(present []tfvars.Source) []tfvars.Source { return slices.Concat(present, sources) })
}

// ResetVars is [Runner.SetVars] over Config.Vars alone: it drops the sources that were set since.
func (r *Runner) ResetVars(ctx context.Context, sources ...tfvars.Source) error {
	return r.setVars(ctx, func([]tfvars.Source) []tfvars.Source { return slices.Concat(r.cfg.Vars, sources) })
}

func (r *Runner) setVars(ctx context.Context, change func(present []tfvars.Source) []tfvars.Source) error {
	ctx, end, err := r.begin(ctx)
	if err != nil {
		return err
	}
	defer end()

	present := r.inputs.Load()
	m := present.Module
	m.Vars = change(m.Vars)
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
	if !r.place.isPrivate() {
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
	m, err := r.reader().withUnit(ctx, m)
	if err != nil {
		return err
	}
	tree, err := r.reader().read(ctx, m)
	if err != nil {
		return err
	}
	if m.FS == nil && m.unit == nil {
		m.Dir = tree.Dir // the working directory may change
	}
	in, err := r.resolve(m, tree)
	if err != nil {
		return err
	}
	r.tree = nil
	return errors.Join(r.use(in), r.place.receive(in))
}

func (r *Runner) reader() moduleReader {
	return moduleReader{cfg: r.cfg, scratch: r.scratch, obs: r.obs, binary: &r.binary, inPlace: !r.place.isPrivate()}
}

// resolve lets required variables be missing where a saved plan may bring its own.
func (r *Runner) resolve(m Module, tree *source.Tree) (*inputs, error) {
	reader := r.reader()
	in, err := reader.resolve(m, tree)
	if reader.inPlace && in.missing != nil {
		err = nil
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
	return r.writeVariables(r.private(varFileName), r.place.variables(in))
}

// allVariables returns the variable file, with the ephemeral ones.
func (in *inputs) allVariables() []byte {
	if in.ephemeral == nil {
		return in.stored
	}
	return in.vars.Render(tfvars.JSON)
}

func (in *inputs) warnings() []Diagnostic {
	problems := in.vars.Warnings()
	if in.tree.Suite != nil {
		problems = in.suite.Warnings
	}
	return slices.Concat(in.unitWarnings, fromProblems(SeverityWarning, problems))
}

// home returns the directory by which the caller knows the root module.
func (in *inputs) home() string {
	switch {
	case in.FS != nil:
		return path.Clean(in.Dir)
	case in.unit != nil:
		return in.unit.Home()
	}
	return in.tree.Dir
}
