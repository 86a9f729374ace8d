package tfrunner

import (
	"errors"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/static"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/vars"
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
		return !byName || p.Summary != "Value for undeclared variable" || usedBySuite(in.tree, p.Variable)
	})
	in.missing = errors.New("a sandbox with a Suite runs only its test files")
	in.suite.file, in.suite.env, err = vars.ForSuite(in.tree.Dir, sources...)
	if mistakes, ok := errors.AsType[*tfvars.Error](err); ok {
		return &Error{Command: "load", Diagnostics: fromProblems(SeverityError, mistakes.Problems), cause: mistakes}
	}
	r.hideSuiteSecrets(in.tree, sources)
	return err
}

// hideSuiteSecrets masks what the sources and the test files give to the sensitive variables of any module that a run names.
func (r moduleReader) hideSuiteSecrets(tree *source.Tree, sources []tfvars.Source) {
	secret := map[string]*source.Block{}
	declare := func(variables []*source.Block) {
		for _, v := range variables {
			if v.Literal("sensitive") == "true" || v.Literal("ephemeral") == "true" {
				secret[v.Labels[0]] = v
			}
		}
	}
	declare(tree.OfType("variable"))
	var settings []*source.Block
	for _, f := range tree.Suite.Files {
		declare(f.OfType("variable"))
		settings = append(settings, f.OfType("variables")...)
		for _, run := range f.Runs {
			if helper := tree.Calls[run.Call]; helper != nil {
				declare(helper.OfType("variable"))
			}
			settings = append(settings, run.OfType("variables")...)
		}
	}
	if len(secret) == 0 {
		return
	}
	all := &source.Module{Blocks: slices.Collect(maps.Values(secret))}
	for _, dir := range []string{tree.Dir, tree.Dir + "/" + tree.Suite.Dir} {
		set, _ := vars.Resolve(all, dir, sources...) // which holds the secrets beside any error
		r.obs.hide(set.Secrets()...)
	}
	for _, block := range settings {
		for name, attr := range block.Attrs {
			if value, diags := attr.Expr.Value(nil); secret[name] != nil && !diags.HasErrors() {
				r.obs.hide(static.Strings(value)...)
			}
		}
	}
}

// usedBySuite reports whether a test file, or a module that one runs, knows a variable that the root module does not.
func usedBySuite(tree *source.Tree, name string) bool {
	declares := func(variables []*source.Block) bool {
		return slices.ContainsFunc(variables, func(v *source.Block) bool { return v.Labels[0] == name })
	}
	for _, f := range tree.Suite.Files {
		if declares(f.OfType("variable")) || slices.ContainsFunc(f.Runs, func(run source.Run) bool {
			return run.Call != "" && (tree.Calls[run.Call] == nil || declares(tree.Calls[run.Call].OfType("variable")))
		}) {
			return true
		}
		for attr := range f.AllAttrs() {
			for _, reference := range attr.Expr.Variables() {
				if names := static.Names(reference); len(names) > 1 && names[0] == "var" && names[1] == name {
					return true
				}
			}
		}
	}
	return false
}
