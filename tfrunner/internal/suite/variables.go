package suite

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/vars"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// Secrets returns what the sources and the test files give to the sensitive variables of any module that a run names.
func Secrets(tree *source.Tree, sources []tfvars.Source) (values []string) {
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

// Uses reports whether a test file, or a module that one runs, knows a variable that the root module does not.
func Uses(tree *source.Tree, name string) bool {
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
	return false
}
