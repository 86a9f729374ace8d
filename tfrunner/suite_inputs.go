package tfrunner

import (
	"errors"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// suiteInputs are the variables of the engine's test command.
type suiteInputs struct {
	file     []byte
	env      tfvars.Env
	warnings []tfvars.Problem
}

// resolveForSuite completes in, whose variables are resolved as far as they can be for the root module alone.
// What is missing or wrong there is for the engine to judge, since each run may set variables and name another module.
func (r moduleReader) resolveForSuite(in *inputs, sources []tfvars.Source, unresolved error) (err error) {
	problems := in.vars.Warnings()
	if mistakes, ok := errors.AsType[*tfvars.Error](unresolved); ok {
		problems = append(problems, mistakes.Problems...)
	}
	in.suite.warnings = slices.DeleteFunc(problems, func(p tfvars.Problem) bool {
		byName := p.Origin.Layer == tfvars.FromFlag || p.Origin.Layer == tfvars.FromValues // a file may serve many modules
		return !byName || p.Summary != "Value for undeclared variable" || suite.Uses(in.tree, p.Variable)
	})
	in.missing = errors.New("a sandbox with a Suite runs only its test files")
	in.suite.file, in.suite.env, err = vars.ForSuite(in.tree.Dir, sources...)
	if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
		return &Error{Command: "load", Diagnostics: fromProblems(SeverityError, mistakes.Problems), cause: mistakes}
	}
	r.obs.hide(suite.Secrets(in.tree, sources)...)
	return err
}
