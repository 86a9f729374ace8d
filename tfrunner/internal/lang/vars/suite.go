package vars

import (
	"github.com/zclconf/go-cty/cty"
)

// ForSuite returns the setting that wins for each name, as a JSON variable file and environment variables, for the
// engine's test command. That command gives each run its own module and variables, so nothing is converted, no variable
// is required, and none need be declared. Text stays text, in the environment.
// Dir holds the files that are loaded automatically. It fails only if a source cannot be read.
func ForSuite(dir string, sources ...Source) (file []byte, env Env, err error) {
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

	values, env := map[string]cty.Value{}, Env{}
	for name, settings := range r.settings {
		winner := settings[len(settings)-1]
		switch {
		case winner.faults.HasErrors():
			r.fail(r.problemsIn(winner.faults, winner.origin, name)...)
		case winner.origin.Layer != FromFile && winner.origin.Layer != FromValues:
			env[envPrefix+name] = winner.value.AsString()
		default:
			values[name] = winner.value
		}
	}
	if len(r.errors) > 0 {
		return nil, nil, &Error{Problems: r.errors}
	}
	return render(values, JSON), env, nil
}
