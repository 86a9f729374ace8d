package vars

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A setting is what one layer says about one variable, before conversion to its type.
// Terraform never looks at a setting that loses, so its faults count only if it wins.
type setting struct {
	origin Origin
	value  cty.Value // cty.NilVal if there are faults
	faults hcl.Diagnostics
	text   string // as the user wrote it, kept only if there are faults
}

func (s *setting) checkRange() {
	if !s.faults.HasErrors() && !inRange(s.value) {
		s.faults = fault(invalidValue, errRange.Error())
	}
}

// readLayers gathers every setting, from the lowest precedence to the highest.
func (r *resolver) readLayers(sources []Source) {
	unit := unitAmong(sources)
	unit.addInputs(r)
	r.readEnvironment()
	for i, s := range sources {
		if env, ok := s.(Env); ok {
			env.addTo(r, i+1)
		}
	}
	if r.dir != "" {
		r.readAutoFiles(r.dir, slices.Contains(sources, Source(MockFiles{})))
	}
	unit.addArguments(r)
	for i, s := range sources {
		if _, ok := s.(Env); !ok && s != nil {
			s.addTo(r, i+1)
		}
	}
}

func (r *resolver) readEnvironment() {
	env := Env{}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		env[name] = "" // enough to warn about an undeclared name
	}
	// The cache of "go test" notices a change only in the variables that were looked up by name.
	for name := range r.declared {
		if text, ok := os.LookupEnv(envPrefix + name); ok {
			env[envPrefix+name] = text
		}
	}
	env.addTo(r, 0)
}

func (e Env) addTo(r *resolver, position int) {
	for key, text := range e {
		if name, ok := strings.CutPrefix(key, envPrefix); ok {
			r.addText(name, text, Origin{Layer: FromEnv, EnvName: key, Position: position})
		}
	}
}

func (arg Flag) addTo(r *resolver, position int) {
	origin := Origin{Layer: FromFlag, Position: position}
	name, text, ok := strings.Cut(string(arg), "=")
	switch {
	case !ok:
		r.lose(Problem{Origin: origin, Summary: "Invalid -var option", Detail: "write it as name=value"})
	case strings.HasSuffix(name, " "):
		r.lose(Problem{Origin: origin, Summary: "Invalid -var option", Detail: fmt.Sprintf("remove the space after %q", strings.TrimSpace(name))})
	default:
		r.addText(name, text, origin)
	}
}

// addText records text from a flag or the environment.
func (r *resolver) addText(name, text string, origin Origin) {
	s := setting{origin: origin, value: cty.StringVal(text)}
	if d := r.declared[name]; d != nil && !d.literal {
		expr, diags := source.ParseExpression([]byte(text))
		if s.faults = diags; !diags.HasErrors() {
			s.value, s.faults = expr.Value(nil)
		} else if diags[0].Summary == "Extra characters after expression" {
			s.faults = fault(diags[0].Summary, "the variable's type has this text read as HCL, in which a list is [...], a map is {...} and a string is in double quotes")
		}
	}
	if !utf8.ValidString(text) {
		s.faults = fault("Invalid character encoding", "the text is not UTF-8")
	}
	r.add(name, s, []byte(text))
}

func (r *resolver) add(name string, s setting, text []byte) {
	if s.checkRange(); s.faults.HasErrors() {
		s.value, s.text = cty.NilVal, string(text)
	}
	r.settings[name] = append(r.settings[name], s)
}

func (v Values) addTo(r *resolver, position int) { v.convert().addTo(r, position) }

// convertedValues are [Values] that no longer refer to the caller's Go values.
type convertedValues map[string]setting

func (v Values) convert() convertedValues {
	converted := make(convertedValues, len(v))
	for name, goValue := range v {
		var s setting
		var err error
		if s.value, err = FromGo(goValue); err != nil {
			s.faults = fault(invalidValue, err.Error())
		}
		converted[name] = s
	}
	return converted
}

func (v convertedValues) addTo(r *resolver, position int) {
	for name, s := range v {
		s.origin = Origin{Layer: FromValues, Position: position}
		r.add(name, s, nil)
	}
}

// Format prints the names alone.
func (v convertedValues) Format(f fmt.State, _ rune) {
	fmt.Fprint(f, "Values", slices.Sorted(maps.Keys(v)))
}

// Snapshot returns sources that mean what the given ones do now, and share no Go value with them.
func Snapshot(sources []Source) []Source {
	copies := slices.Clone(sources)
	for i, s := range copies {
		copies[i] = snapshot(s)
	}
	return copies
}

func snapshot(s Source) Source {
	switch s := s.(type) {
	case Values:
		return s.convert()
	case Env:
		return maps.Clone(s)
	}
	return s
}

func fault(summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail}}
}
