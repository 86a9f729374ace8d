package tfvars

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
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
func (r *resolver) readLayers(dir string, sources []Source) {
	r.readEnvironment()
	for i, s := range sources {
		if env, ok := s.(Env); ok {
			env.addTo(r, i+1)
		}
	}
	if dir != "" {
		r.readAutoFiles(dir)
	}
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

func (v Values) addTo(r *resolver, position int) {
	for name, goValue := range v {
		s := setting{origin: Origin{Layer: FromValues, Position: position}}
		var err error
		if s.value, err = fromGo(goValue); err != nil {
			s.faults = fault(invalidValue, err.Error())
		}
		r.add(name, s, nil)
	}
}

// readAutoFiles reads the files that Terraform loads without being told to.
func (r *resolver) readAutoFiles(dir string) {
	read := func(name string) {
		path := filepath.Join(dir, name)
		r.readFile(path, Origin{Layer: FromFile, File: r.moduleFile(path)})
	}
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			read(name)
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.lose(Problem{Summary: "Failed to read variables file", Detail: err.Error()})
	}
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".auto.tfvars") {
			read(entry.Name())
		}
	}
}

func (f File) addTo(r *resolver, position int) {
	r.readFile(string(f), Origin{Layer: FromFile, File: string(f), Position: position})
}

func (r *resolver) readFile(path string, origin Origin) {
	data, err := source.ReadFile(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // the origin names the path
		}
		r.lose(Problem{Origin: origin, Summary: "Failed to read variables file", Detail: err.Error()})
		return
	}

	var attrs hcl.Attributes
	file, diags := source.Parse(path, data)
	if !diags.HasErrors() {
		attrs, diags = file.Body.JustAttributes()
	}
	r.lose(r.problemsIn(diags, origin, "")...)

	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		s := setting{origin: origin}
		s.origin.Line = attrs[name].NameRange.Start.Line
		if r.declared[name] != nil {
			s.value, s.faults = attrs[name].Expr.Value(nil)
		}
		r.add(name, s, attrs[name].Expr.Range().SliceBytes(data))
	}
}

func fault(summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail}}
}
