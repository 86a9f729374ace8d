package tfrunner

import (
	"errors"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// resolveForSuite completes in, whose variables are resolved as far as they can be for the root module alone.
func (r moduleReader) resolveForSuite(in *inputs, sources []tfvars.Source, unresolved error) (err error) {
	problems := in.vars.Warnings()
	if mistakes, ok := errors.AsType[*tfvars.Error](unresolved); ok {
		problems = append(problems, mistakes.Problems...)
	}
	in.missing = errors.New("a sandbox with a Suite runs only its test files")
	in.suite, err = suite.Resolve(in.tree, sources, problems)
	if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
		return &Error{Command: "load", Diagnostics: fromProblems(SeverityError, mistakes.Problems), cause: mistakes}
	}
	r.obs.hide(in.suite.Secrets...)
	return err
}
