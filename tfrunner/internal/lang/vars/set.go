package vars

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

// A Set holds a module's resolved variables. It never changes, and is safe for concurrent use.
type Set struct {
	entries  []entry // sorted by name
	warnings []Problem
	hidden   *secrets
}

// A Variable is one input variable, with its value and the reason for it.
type Variable struct {
	Name        string
	Type        string // as a type constraint, such as "list(string)"; "any" if none is declared
	Description string
	Sensitive   bool
	Ephemeral   bool

	Value    Value      // as the module sees it: converted, and with optional attributes filled in
	Origin   Origin     // of Value
	Shadowed []Shadowed // the settings that lost, from the highest precedence to the lowest
}

// Shadowed is a setting that lost to another.
type Shadowed struct {
	Origin Origin
	Value  Value // as given, with no conversion; the text itself if it does not parse
}

// An entry is a variable, and what Terraform must be told so that it arrives at the same value.
type entry struct {
	Variable
	given   *Value // the last setting, unconverted; nil if there is none
	literal bool   // whether Terraform takes text for this variable as it is
}

// add records a variable's secrets and, unless final is nil, the variable.
func (s *Set) add(d *declaration, settings []setting, final *setting) {
	all := slices.Clone(settings)
	slices.Reverse(all)
	if d.fallback != nil {
		all = append(all, *d.fallback)
	}
	if d.secret() {
		for _, from := range all {
			s.hidden.addSetting(from)
		}
	}
	if final == nil {
		return
	}
	if d.secret() {
		s.hidden.addSetting(*final)
	}

	e := entry{literal: d.literal, Variable: Variable{
		Name: d.name, Type: typeexpr.TypeString(d.typ), Description: d.description,
		Sensitive: d.sensitive, Ephemeral: d.ephemeral, Value: s.valueOf(d, *final), Origin: final.origin,
	}}
	for _, from := range all {
		if from.origin != final.origin {
			e.Shadowed = append(e.Shadowed, Shadowed{Origin: from.origin, Value: s.valueOf(d, from)})
		}
	}
	if len(settings) > 0 {
		e.given = new(s.valueOf(d, all[0]))
	}
	s.entries = append(s.entries, e)
}

func (s *Set) valueOf(d *declaration, from setting) Value {
	value := from.value
	if from.faults.HasErrors() {
		value = cty.StringVal(from.text)
	}
	return Value{get: func() cty.Value { return value }, secret: d.secret(), hidden: s.hidden}
}

// Variables returns the variables, sorted by name.
func (s *Set) Variables() []Variable {
	variables := make([]Variable, len(s.entries))
	for i, e := range s.entries {
		variables[i] = e.clone()
	}
	return variables
}

// Variable returns the variable of that name, and whether there is one.
func (s *Set) Variable(name string) (Variable, bool) {
	i, ok := slices.BinarySearchFunc(s.entries, name, func(e entry, name string) int { return strings.Compare(e.Name, name) })
	if !ok {
		return Variable{}, false
	}
	return s.entries[i].clone(), true
}

func (v Variable) clone() Variable {
	v.Shadowed = slices.Clone(v.Shadowed)
	return v
}

// Warnings returns the mistakes that do not stop Terraform, such as a misspelt name in a file.
func (s *Set) Warnings() []Problem { return slices.Clone(s.warnings) }

// Secrets returns, in clear, the text to keep out of logs: every string and number
// given for a sensitive or ephemeral variable, in the layers that lost too.
func (s *Set) Secrets() []string {
	if s.hidden == nil {
		return nil
	}
	return s.hidden.list()
}

// Reveal returns a copy of the set whose values print and marshal in clear.
func (s *Set) Reveal() *Set {
	revealed := *s
	revealed.entries = slices.Clone(s.entries)
	for i := range revealed.entries {
		v := &revealed.entries[i].Variable
		*v = v.clone()
		v.Value.hidden = nil
		for j := range v.Shadowed {
			v.Shadowed[j].Value.hidden = nil
		}
	}
	return &revealed
}

// Render returns one variable file, sorted by name, that stands in for every layer. It holds secrets in
// clear. Values are as they were given, for Terraform to convert, and defaults are left to the module.
func (s *Set) Render(format Format) []byte {
	values := map[string]cty.Value{}
	for _, e := range s.entries {
		if e.given != nil {
			values[e.Name] = e.given.cty()
		}
	}
	return render(values, format)
}

// SplitEphemeral renders the set as two JSON variable files. The second has the values of ephemeral
// variables, which must never be stored, and is nil if there are none. A null stays in the first.
func (s *Set) SplitEphemeral() (stored, ephemeral []byte) {
	rest, taken := *s, *s
	rest.entries, taken.entries = nil, nil
	for _, e := range s.entries {
		if e.Ephemeral && e.given != nil && !e.given.cty().IsNull() {
			taken.entries = append(taken.entries, e)
		} else {
			rest.entries = append(rest.entries, e)
		}
	}
	if taken.entries != nil {
		ephemeral = taken.Render(JSON)
	}
	return rest.Render(JSON), ephemeral
}
