package tfvars

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// forSuite is described by its wrapper, vars.ForSuite.
func forSuite(module *source.Module, dir string, sources []Source) (file []byte, env Env, err error) {
	read := func(declared map[string]*declaration) *resolver {
		r := &resolver{declared: declared, settings: map[string][]setting{}, dir: dir, relative: true}
		r.readLayers(sources)
		return r
	}
	anything := map[string]*declaration{}
	for name := range read(nil).settings { // a first pass, for the names
		anything[name] = &declaration{name: name, literal: true}
	}
	r := read(anything)

	own := map[string]*declaration{}
	for _, block := range module.OfType("variable") {
		own[block.Labels[0]] = new(resolver).declare(block)
	}
	values, env := map[string]cty.Value{}, Env{}
	for name, settings := range r.settings {
		winner, d := settings[len(settings)-1], own[name]
		switch text := winner.origin.Layer != FromFile && winner.origin.Layer != FromValues; {
		case winner.faults.HasErrors():
			r.fail(r.problemsIn(winner.faults, winner.origin, name)...)
		case text, d != nil && d.ephemeral && d.literal && winner.value.Type() == cty.String && !winner.value.IsNull():
			env[envPrefix+name] = winner.value.AsString()
		case d != nil && d.ephemeral && !winner.value.IsNull():
			env[envPrefix+name] = string(printer{format: HCL}.print(winner.value))
		default:
			values[name] = winner.value
		}
	}
	if len(r.errors) > 0 {
		return nil, nil, &Error{Problems: r.errors}
	}
	return render(values, JSON), env, nil
}
