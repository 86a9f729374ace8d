package inputs

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// Misuse says what mistake of the caller's is in a smallest input that fails at a place. It returns "" for an input
// that the module's variables invite, which makes the failure the module's.
func (s *Space) Misuse(in Input, place forecast.Place) string {
	names := in.Names()
	for i, name := range names {
		if s.byName[name].isEmptiedBy(in[name], s.base[name]) {
			return name + " is given no real value"
		}
		for _, other := range names[:i] {
			if s.excludes(in, name, other) || s.excludes(in, other, name) {
				return fmt.Sprintf("%s and %s exclude each other", other, name)
			}
		}
	}
	filled := in.With(nil)
	for _, name := range place.Inputs {
		if v := s.byName[name]; v != nil {
			value := v.Convert(s.valueOf(in, name))
			for path, part := range cty.DeepValues(value) {
				if why := (suspect{s, in, filled, place, v, path, part}).mistake(); why != "" {
					return why
				}
			}
		}
	}
	return ""
}

// Guess names a variable whose made-up value may be all that is behind a failure, or returns "". That is so of a string
// if the forecast cannot follow it there, and of a number that a function refuses, unless the module counts with it or bounds it.
func (s *Space) Guess(in Input, place forecast.Place, byFunction bool) string {
	foreseen := s.Forecast(in).Fails(place)
	for _, name := range in.Only(place.Inputs).Names() {
		v, value := s.byName[name], in[name]
		decides := func(g gate) bool { return slices.Contains(g.inputs, name) }
		switch {
		case v.listed || value.IsNull():
		case value.Type() == cty.Number:
			if byFunction && v.isMadeUp(value) && !slices.ContainsFunc(slices.Concat(s.blocks, s.conditions), decides) {
				return name
			}
		case !foreseen:
			for _, part := range cty.DeepValues(value) {
				if part.Type() == cty.String && !isBlank(part) && v.isMadeUp(part) {
					return name
				}
			}
		}
	}
	return ""
}

// isEmptiedBy reports whether value is a blank that the variable's declaration does not invite. An empty list or a zero
// in the place of a default is how a caller says "none", unless the default is null and says so itself. A map that fails
// with no more than nulls in it lacks a key, and what the base had to give cannot be done without.
func (v *variable) isEmptiedBy(value, base cty.Value) bool {
	switch {
	case !v.listed && v.Type.IsMapType() && v.Type.ElementType().IsPrimitiveType() && !isBlank(value):
		return !slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !element.IsNull() })
	case v.listed || !isBlank(value) || v.Type.IsObjectType() && !value.IsNull():
		return false
	case value.IsNull():
		return !v.invitesNull && (v.Type != cty.Bool || !v.Default.IsNull()) // a switch must work as it comes
	}
	return value.Type() == cty.String || value.Type().IsObjectType() || base.IsNull() || !forecast.Same(base, v.Default)
}

// excludes reports whether one variable of an input chooses another mode than a second does. An off switch is no mode,
// since it asks for nothing: it must work beside any other setting.
func (s *Space) excludes(in Input, one, other string) bool {
	if !s.cancels(in, one, other) {
		return false
	}
	asked, neither := s.Forecast(in.without(other)), s.Forecast(in.without(one, other))
	return slices.ContainsFunc(s.blocks, func(g gate) bool {
		return g.site.Type == "resource" && asked.Reaches(g.site) == forecast.Yes && neither.Reaches(g.site) == forecast.No
	})
}

// cancels reports whether one variable of an input takes away a block that another asks for.
func (s *Space) cancels(in Input, one, other string) bool {
	both, asked, neither := s.Forecast(in), s.Forecast(in.without(one)), s.Forecast(in.without(one, other))
	return slices.ContainsFunc(s.blocks, func(g gate) bool {
		return slices.Contains(g.inputs, one) && asked.Reaches(g.site) == forecast.Yes &&
			both.Reaches(g.site) == forecast.No && neither.Reaches(g.site) == forecast.No
	})
}

// A suspect is one part of a variable's value, in an input that fails at a place.
type suspect struct {
	space    *Space
	in       Input
	filled   Input // in, with the parts that it has been found to lack, since it may lack several
	place    forecast.Place
	variable *variable
	path     cty.Path
	part     cty.Value
}

// mistake says what is wrong with the part, if it is the caller's to put right and that would end the failure.
func (p suspect) mistake() string {
	given, written := p.given(p.path)
	switch {
	case !p.part.IsKnown() || p.variable.listed && written:
	case p.variable.madeUp && !written && len(p.path) == 0 && p.variable.proposal.Trust(p.part) == values.Dubious:
		if p.isCuredBy(cty.DynamicVal, false) {
			return "the value of " + p.name() + " is made up"
		}
	case written && len(p.path) > 0 && isBlank(given) && !p.part.Type().IsObjectType():
		if p.isCuredBy(p.plenty(), true) {
			return p.name() + " is given no real value"
		}
	case written && p.part.Type() == cty.String && !isBlank(p.part) && p.variable.proposal.IsGuess(p.part.AsString()):
		if slices.ContainsFunc(p.space.stringsAt(p.in, p.place), func(text cty.Value) bool { return p.isCuredBy(text, false) }) {
			return p.name() + " refers to something that is not given"
		}
	case !written && len(p.path) == 0 && p.part.RawEquals(cty.False):
		if name := p.describedWith(); name != "" && p.isCuredBy(cty.True, false) {
			return "the description of " + name + " says that it goes with " + p.name()
		}
	case !written && isBlank(p.part) || isList(p.part):
		if (p.isAskedFor(!written && isBlank(p.part)) || p.isDeniedToASwitch(written)) && p.isCuredBy(p.plenty(), true) {
			return p.name() + " lacks what the rest of the input asks for"
		}
	}
	return ""
}

// given returns what the input itself has at a path of the variable, if anything.
func (p suspect) given(path cty.Path) (value cty.Value, written bool) {
	value, written = p.in[p.variable.name]
	for i := 0; i < len(path) && written; i++ {
		if value.IsNull() || !value.CanIterateElements() || value.LengthInt() == 0 {
			return cty.NilVal, false
		}
		c := takeApart(value)
		at := 0 // a set's order is lost, and its first element stands for all
		switch step := path[i].(type) {
		case cty.GetAttrStep:
			at = slices.Index(c.names, step.Name)
		case cty.IndexStep:
			if c.names != nil && step.Key.Type() == cty.String {
				at = slices.Index(c.names, step.Key.AsString())
			} else if element, err := step.Apply(value); err == nil {
				at = slices.IndexFunc(c.parts, element.RawEquals)
			}
		}
		if written = at >= 0; written {
			value = c.parts[at]
		}
	}
	return value, written
}

// name returns the variable's name, and those of the attributes that lead to the part.
func (p suspect) name() string {
	name := p.variable.name
	for _, step := range p.path {
		if attr, ok := step.(cty.GetAttrStep); ok {
			name += "." + attr.Name
		}
	}
	return name
}

// plenty returns what stands for the part with nothing lacking.
func (p suspect) plenty() cty.Value {
	const long = 8
	switch typ := p.part.Type(); {
	case typ.IsListType(): // an unknown length might leave a count open
		return cty.ListVal(slices.Repeat([]cty.Value{cty.UnknownVal(typ.ElementType())}, long))
	case len(p.path) == 0:
		return cty.DynamicVal
	default:
		return cty.UnknownVal(typ)
	}
}

// isCuredBy reports whether the failure goes, and its block stays, if the part is replaced. With keep set, the parts
// that are tried later have the benefit of it. Of a failure that the forecast cannot see, a blank variable is the cause,
// and so is a null in the place of a part that the base has.
func (p suspect) isCuredBy(other cty.Value, keep bool) bool {
	before, name := p.space.Forecast(p.in), p.variable.name
	if !before.Fails(p.place) {
		usual, err := p.path.Apply(p.space.base[name])
		return len(p.path) == 0 && isBlank(p.part) || p.part.IsNull() && err == nil && !usual.IsNull()
	}
	whole := replaced(p.variable.Convert(p.space.valueOf(p.filled, name)), p.path, other)
	after := p.space.Forecast(p.filled.With(Input{name: whole}))
	if site := p.place.Site(); site != nil && after.Reaches(site) != before.Reaches(site) {
		return false
	} else if keep {
		p.filled[name] = whole
	}
	return !after.Fails(p.place)
}

// replaced returns a value with another part at a path.
func replaced(value cty.Value, at cty.Path, other cty.Value) cty.Value {
	value, _ = cty.Transform(value, func(path cty.Path, part cty.Value) (cty.Value, error) { // which returns no error
		if path.Equals(at) {
			return other, nil
		}
		return part, nil
	})
	return value
}

var (
	demanding = regexp.MustCompile(`(?i)\b(required?|requires|must|needed|include)\b`)
	sentence  = regexp.MustCompile(`[^.\n]+`)
)

// demands reports whether a sentence of the variable's description asks for an attribute.
func (v *variable) demands(attribute string) bool {
	return slices.ContainsFunc(sentence.FindAllString(v.description, -1), func(text string) bool {
		return strings.Contains(text, attribute) && demanding.MatchString(text)
	})
}

// isAskedFor reports whether the input has a setting that a caller can tell goes with the part.
// Lists go with counts and other collections. A part that is left out also goes with the choices made beside it in an
// object, and with a variable that its name or description speaks of. Or its own description may demand it.
func (p suspect) isAskedFor(leftOut bool) bool {
	pairsWith := func(other cty.Value) bool {
		return p.part.Type().IsCollectionType() && !isBlank(other) && (other.Type() == cty.Number || other.CanIterateElements()) ||
			isList(p.part) && (isList(other) || other.Type() == cty.Number)
	}
	if last := len(p.path) - 1; last >= 0 {
		own, isAttribute := p.path[last].(cty.GetAttrStep)
		if isAttribute && leftOut && p.variable.demands(own.Name) {
			return true
		}
		if object, written := p.given(p.path[:last]); isAttribute && written && !object.IsNull() {
			for key, other := range object.Elements() {
				name := key.AsString()
				chosen := !p.variable.proposal.Needs(name) && isOptional(p.variable.Type, p.path[:last], name) ||
					other.Type().IsPrimitiveType() && p.variable.proposal.Trust(other) == values.Known
				if name != own.Name && (pairsWith(other) || leftOut && chosen) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(p.in.without(p.variable.name).Names(), func(name string) bool {
		spoken := sharesAWord(name, p.name()+" "+p.variable.description) || demanding.MatchString(p.variable.description) ||
			strings.Contains(p.space.byName[name].description, p.variable.name)
		return pairsWith(p.in[name]) || leftOut && spoken
	})
}

// describedWith returns a variable of the input whose description names this one, or "". A name of one word must be marked as code there.
func (p suspect) describedWith() string {
	before := "(var\\.|`)"
	if strings.Contains(p.variable.name, "_") {
		before = `\b`
	}
	named := regexp.MustCompile(before + regexp.QuoteMeta(p.variable.name) + `\b`)
	for _, name := range p.in.Names() {
		if named.MatchString(p.space.byName[name].description) {
			return name
		}
	}
	return ""
}

// isDeniedToASwitch reports whether the input switches on something for the elements of a collection, and gives none:
// it empties the collection, or leaves empty one that the module makes its objects from.
func (p suspect) isDeniedToASwitch(written bool) bool {
	makesObjects := func(g gate) bool {
		return g.site.Type == "resource" && slices.Contains(g.inputs, p.variable.name) && p.space.Forecast(p.in).Reaches(g.site) == forecast.No
	}
	return len(p.path) == 0 && p.part.CanIterateElements() && isBlank(p.part) &&
		slices.ContainsFunc(slices.Collect(maps.Values(p.in)), cty.True.RawEquals) && (written || slices.ContainsFunc(p.space.blocks, makesObjects))
}

// isOptional reports whether a type lets the object at a path do without an attribute.
func isOptional(typ cty.Type, path cty.Path, name string) bool {
	for _, step := range path {
		if attr, ok := step.(cty.GetAttrStep); ok && typ.IsObjectType() {
			typ = typ.AttributeType(attr.Name)
		} else if typ.IsCollectionType() {
			typ = typ.ElementType()
		}
	}
	return !typ.IsObjectType() || !typ.HasAttribute(name) || typ.AttributeOptional(name)
}

func isList(value cty.Value) bool {
	return !value.IsNull() && (value.Type().IsListType() || value.Type().IsTupleType())
}

var stem = regexp.MustCompile(`([a-z]{3,5})[a-z]*`)

// sharesAWord reports whether a text has a word that starts as one of a name does.
func sharesAWord(name, text string) bool {
	words := stem.FindAllString(strings.ToLower(text), -1)
	return slices.ContainsFunc(stem.FindAllStringSubmatch(name, -1), func(match []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, match[1]) })
	})
}

// stringsAt returns some of the strings and keys that the variables of a place hold.
func (s *Space) stringsAt(in Input, place forecast.Place) (all []cty.Value) {
	var texts []string
	for _, name := range place.Inputs {
		if value := s.valueOf(in, name); s.byName[name] != nil && value.IsWhollyKnown() {
			texts = append(texts, values.Scalars(value)...)
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	for _, text := range texts[:min(len(texts), maxChoices)] {
		all = append(all, cty.StringVal(text))
	}
	return all
}
