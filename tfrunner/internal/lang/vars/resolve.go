// Package vars resolves, explains and renders input variables. Package tfvars is its public face, and documents the rules.
package vars

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	advice "github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
)

// Resolve resolves the variables of a module that has been read. It searches dir for the variable files
// that Terraform loads by itself, unless dir is "". Origins in the module's directory are relative to it.
// The Set is never nil, and an error is an [*Error].
func Resolve(module *source.Module, dir string, sources ...Source) (*Set, error) {
	return (&resolver{dir: dir, relative: true}).resolveAll(module, sources)
}

// ResolveDir is [Resolve] for the module in dir. Its origins name their files with that directory.
func ResolveDir(dir string, tofu bool, sources ...Source) (*Set, error) {
	module, err := source.Load(dir, tofu)
	if diags, ok := errors.AsType[hcl.Diagnostics](err); ok {
		err = &Error{Problems: problemsOf(diags, Origin{}, "")}
	} else if err == nil && len(module.Files) == 0 {
		err = fmt.Errorf("no Terraform configuration files in %s", dir)
	}
	if err != nil {
		return &Set{}, err
	}
	return (&resolver{dir: dir}).resolveAll(module, sources)
}

func (r *resolver) resolveAll(module *source.Module, sources []Source) (*Set, error) {
	r.declared, r.settings = map[string]*declaration{}, map[string][]setting{}
	for _, block := range module.OfType("variable") {
		r.declared[block.Labels[0]] = r.declare(block)
	}
	r.names = slices.Sorted(maps.Keys(r.declared))
	r.readLayers(sources)
	r.checkUndeclared()

	set := &Set{hidden: newSecrets()}
	for _, name := range r.names {
		set.add(r.declared[name], r.settings[name], r.resolve(r.declared[name]))
	}
	set.warnings = r.warnings
	if len(r.errors) > 0 {
		return set, &Error{Problems: r.errors}
	}
	return set, nil
}

// A resolver holds the state of one call to [Resolve].
type resolver struct {
	declared map[string]*declaration
	names    []string             // of declared, sorted
	settings map[string][]setting // by variable name, the winner last

	dir      string // of the module; "" if it has none on disk
	relative bool   // origins name the module's own files without their directory

	errors, warnings []Problem
	incomplete       bool // a source could not be read, so a variable that seems missing may not be
}

func (r *resolver) fail(problems ...Problem) { r.errors = append(r.errors, problems...) }

// moduleFile returns the name by which origins know a file in the module's directory.
func (r *resolver) moduleFile(path string) string {
	if r.relative {
		return filepath.Base(path)
	}
	return path
}

// lose reports problems that keep a source from being read.
func (r *resolver) lose(problems ...Problem) {
	r.fail(problems...)
	r.incomplete = r.incomplete || len(problems) > 0
}

// notice reports a problem as an error if strict, and otherwise as a warning.
func (r *resolver) notice(p Problem, strict bool) {
	if strict {
		r.fail(p)
	} else {
		r.warnings = append(r.warnings, p)
	}
}

func (r *resolver) checkUndeclared() {
	found := 0
	for _, name := range slices.Sorted(maps.Keys(r.settings)) {
		if r.declared[name] != nil {
			continue
		}
		detail := "the module declares no such variable"
		if found++; found <= maxShown {
			detail += suggest.Hint(name, r.names)
		}
		settings := r.settings[name]
		for i, s := range settings {
			strict := s.origin.Layer == FromValues || s.origin.Layer == FromFlag && i == len(settings)-1
			r.notice(Problem{Variable: name, Origin: s.origin, Summary: "Value for undeclared variable", Detail: detail}, strict)
		}
	}
}

// resolve returns the variable's final value and where it is from, or nil if it has none.
func (r *resolver) resolve(d *declaration) *setting {
	if d.invalid {
		return nil
	}
	winner := d.fallback
	if settings := r.settings[d.name]; len(settings) > 0 {
		winner = &settings[len(settings)-1]
	}
	if winner == nil {
		if !r.incomplete {
			r.fail(Problem{Variable: d.name, Origin: d.at, Summary: missingValue, Detail: advice.Unset, missing: true})
		}
		return nil
	}

	value, ok := r.convert(d, *winner, d.typ, d.optionals)
	switch {
	case !ok:
		return nil
	case !value.IsNull() || d.nullable:
		return &setting{origin: winner.origin, value: value}
	case d.fallback == nil:
		r.fail(Problem{Variable: d.name, Origin: winner.origin, Summary: "Required variable not set", Detail: "it is null, but nullable is false"})
	}
	return d.fallback
}

// convert converts a setting to typ, and reports what is wrong with it.
func (r *resolver) convert(d *declaration, s setting, typ cty.Type, optionals *typeexpr.Defaults) (cty.Value, bool) {
	if s.faults.HasErrors() {
		r.fail(r.problemsIn(s.faults, s.origin, d.name)...)
		return cty.NilVal, false
	}
	summary := invalidValue
	if s.origin.Layer == FromDefault {
		summary = invalidDefault
	}
	value, report := conform(s.value, typ, optionals, d.secret())
	if s.origin.Layer != FromDefault && typ.HasDynamicTypes() && len(report.faults) == 0 && hasInfinity(value) {
		report.faults = append(report.faults, "a variable file cannot hold an infinite number for a type with \"any\" in it")
	}
	for _, detail := range report.faults {
		r.fail(Problem{Variable: d.name, Origin: s.origin, Summary: summary, Detail: detail})
	}
	for _, detail := range report.dropped {
		r.notice(Problem{Variable: d.name, Origin: s.origin, Summary: "Unknown object key", Detail: detail}, s.origin.Layer == FromValues)
	}
	return value, len(report.faults) == 0
}
