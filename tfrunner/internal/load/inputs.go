package load

import (
	"errors"
	"path"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Inputs is a module as it was read, with its variables resolved. It never changes.
type Inputs struct {
	Module
	Tree *source.Tree // the local modules alone, where the caller has them or as unpacked from FS

	Variables *tfvars.Set
	Stored    []byte // as JSON, without the ephemeral ones
	Ephemeral []byte // likewise; nil if there are none
	Warnings  []tfvars.Problem
	Suite     suite.Variables

	// Unplannable is why nothing can be planned. If it is a [*tfvars.Error], required variables are missing.
	Unplannable error
}

// Resolve resolves the variables of m, which was read as tree. Required ones may be missing where a saved plan can bring its own.
func (l *Loader) Resolve(m Module, tree *source.Tree) (*Inputs, error) {
	m.Vars = vars.Snapshot(m.Vars)
	if m.FS == nil && m.Unit == nil {
		m.Dir = tree.Dir // the working directory may change
	}
	// The environment goes last so that origins count the caller's sources from 1. It ranks the same anywhere.
	sources := append(slices.Clone(m.Vars), tfvars.Env(l.Env))
	if m.Unit != nil {
		sources = append(sources, m.Unit.Vars(tree.Dir))
	}
	if len(l.Mocks) > 0 && tree.Suite == nil {
		sources = append(sources, vars.MockFiles{})
	}
	set, err := vars.Resolve(tree.Module, tree.Dir, sources...)
	in := &Inputs{Module: m, Tree: tree, Variables: (*tfvars.Set)(set)}
	in.Stored, in.Ephemeral = set.SplitEphemeral()
	in.Warnings = in.Variables.Warnings()
	l.Secrets.Hide(in.Variables.Secrets()...)

	mistakes, mistaken := errors.AsType[*tfvars.Error](err)
	switch {
	case tree.Suite != nil: // whose runs may set variables, and name other modules
		if mistaken {
			in.Warnings = append(in.Warnings, mistakes.Problems...)
		}
		in.Suite, err = suite.Resolve(tree, sources, in.Warnings)
		in.Suite.Root, in.Suite.MadeUp = in.Variables, in.MadeUp()
		in.Warnings, in.Unplannable = in.Suite.Warnings, errors.New("a sandbox with a Suite runs only its test files")
		l.Secrets.Hide(in.Suite.Secrets...)
	case mistaken && l.InPlace && vars.OnlyMissing(mistakes):
		in.Unplannable, err = mistakes, nil
	}
	return in, err
}

// AllVariables returns the variable file, with the ephemeral ones.
func (in *Inputs) AllVariables() []byte {
	if in.Ephemeral == nil {
		return in.Stored
	}
	return in.Variables.Render(tfvars.JSON)
}

// MadeUp returns the parts of the variables that hold what the mock of a Terragrunt dependency made up.
func (in *Inputs) MadeUp() (paths []tfaddr.Path) {
	if in.Unit == nil {
		return nil
	}
	for _, v := range in.Variables.Variables() {
		for _, path := range in.Unit.MadeUp {
			if len(path) == 0 && v.Origin.Layer != tfvars.FromDefault {
				paths = append(paths, tfaddr.Path{tfaddr.Name(v.Name)})
			} else if len(path) > 0 && path[0] == tfaddr.Name(v.Name) && v.Origin.Layer == tfvars.FromInputs {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// HasVariableSources reports whether variables may decide which modules init installs.
func (in *Inputs) HasVariableSources() bool {
	for m := range in.Tree.Modules() {
		for _, call := range m.OfType("module") {
			if call.Literal("source") == "" || call.Attrs["version"] != nil && call.Literal("version") == "" {
				return true
			}
		}
	}
	return false
}

// Home returns the directory by which the caller knows the root module.
func (in *Inputs) Home() string {
	switch {
	case in.FS != nil:
		return path.Clean(in.Dir)
	case in.Unit != nil:
		return in.Unit.Home()
	}
	return in.Tree.Dir
}

// ForSandbox returns the module as a sandbox takes it.
func (in *Inputs) ForSandbox() sandbox.Module {
	m := sandbox.Module{Tree: in.Tree, Place: in.Tree.Dir, Stored: in.Stored, Ephemeral: in.Ephemeral}
	if in.FS != nil {
		m.Place = path.Join("/fs", in.Dir)
	} else if in.Unit != nil {
		m.Unappliable = in.Unit.Unappliable
	}
	return m
}
