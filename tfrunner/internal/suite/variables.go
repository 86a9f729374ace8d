package suite

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Variables are those of the test command. What is missing or wrong in them is for
// the engine to judge, since each run may set variables and name another module.
type Variables struct {
	File     []byte        // for -var-file
	Root     *tfvars.Set   // as far as the root module declares them
	MadeUp   []tfaddr.Path // the parts of Root that a unit took from a mock
	Env      tfvars.Env
	Secrets  []string
	Warnings []tfvars.Problem // about values that nothing in the suite knows
}

// Resolve returns the variables for a tree's suite. The problems are those of resolving the sources for the root module alone.
func Resolve(tree *source.Tree, sources []tfvars.Source, problems []tfvars.Problem) (v Variables, err error) {
	v.Warnings = slices.DeleteFunc(problems, func(p tfvars.Problem) bool {
		byName := p.Origin.Layer == tfvars.FromFlag || p.Origin.Layer == tfvars.FromValues // a file may serve many modules
		return !byName || p.Variable == "" || knows(tree, p.Variable)
	})
	if v.File, v.Env, err = vars.ForSuite(tree.Dir, sources...); err == nil {
		v.Secrets = secrets(tree, sources)
	}
	return v, err
}

// secrets returns what the sources and the test files give to the sensitive variables of any module that a run names.
func secrets(tree *source.Tree, sources []tfvars.Source) (values []string) {
	secret := map[string]*source.Block{}
	declare := func(variables []*source.Block) {
		for _, v := range variables {
			if v.IsSecret() {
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
		return nil
	}
	all := &source.Module{Blocks: slices.Collect(maps.Values(secret))}
	for _, dir := range []string{tree.Dir, filepath.Join(tree.Dir, tree.Suite.Dir)} {
		set, _ := vars.Resolve(all, dir, sources...) // which holds the secrets beside any error
		values = append(values, set.Secrets()...)
	}
	for _, block := range settings {
		for name, attr := range block.Attrs {
			if value, diags := attr.Expr.Value(nil); secret[name] != nil && !diags.HasErrors() {
				values = append(values, eval.Strings(value)...)
			}
		}
	}
	return values
}

// knows reports whether the root module, a test file or a module that one runs knows a variable.
func knows(tree *source.Tree, name string) bool {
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
				if source.RefOf(reference).String() == "var."+name {
					return true
				}
			}
		}
	}
	return declares(tree.OfType("variable"))
}
