package vars

import (
	"fmt"
	"strings"
)

type unitSource struct {
	file      string
	inputs    map[string]string
	arguments []Source
}

// UnitSource returns the source of a Terragrunt unit's variables, whose origins name file. Wherever it stands among the
// sources, its inputs rank just below the environment, and its arguments (each a File or a Flag) just below the other sources.
func UnitSource(file string, inputs map[string]string, arguments []Source) Source {
	return unitSource{file, inputs, arguments}
}

// Format prints the file alone.
func (u unitSource) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "Terragrunt(%s)", u.file) }

// addTo does nothing, since readLayers adds the unit's two layers in their places.
func (unitSource) addTo(*resolver, int) {}

// unitAmong returns the unit among the sources, or one that sets nothing.
func unitAmong(sources []Source) unitSource {
	for _, s := range sources {
		if u, ok := s.(unitSource); ok {
			return u
		}
	}
	return unitSource{}
}

// addInputs leaves out those that the module does not declare, since units share inputs through includes.
func (u unitSource) addInputs(r *resolver) {
	for name, text := range u.inputs {
		if r.declared == nil || r.declared[name] != nil {
			r.addText(name, text, Origin{Layer: FromInputs, File: u.file})
		}
	}
}

func (u unitSource) addArguments(r *resolver) {
	for _, s := range u.arguments {
		if arg, ok := s.(Flag); ok {
			name, text, _ := strings.Cut(string(arg), "=")
			r.addText(name, text, Origin{Layer: FromFlag, File: u.file})
		} else {
			s.addTo(r, 0)
		}
	}
}
