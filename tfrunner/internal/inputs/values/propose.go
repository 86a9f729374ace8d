package values

import (
	"math/rand/v2"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// A Trust says how likely it is that a real user would write a value.
type Trust int

// The degrees of trust, from the highest.
const (
	Known   Trust = iota // it is in the module or the base input, or is a bool, null or an empty collection
	Guessed              // it is made up, so a provider may reject it
	Dubious              // it is made up, though the module expects some form or shape that is not known
)

// A Proposal is the values to try for one variable, as a caller would write them.
type Proposal struct {
	Values []cty.Value // the plainest first

	trust map[string]Trust // of strings, keys and numbers, by their text
	usage *usage
	least Trust // of any value with something in it
}

// Trust returns that of the least trusted part of a value.
func (p Proposal) Trust(value cty.Value) (trust Trust) {
	if !value.IsNull() && (!value.CanIterateElements() || value.LengthInt() > 0) {
		trust = p.least
	}
	for _, text := range Scalars(value) {
		trust = max(trust, p.trust[text])
	}
	return trust
}

// Doubt notes that a string or a number has become part of the values, and is no more than a guess.
func (p Proposal) Doubt(scalar cty.Value) { maker{trust: p.trust}.rate(Guessed, scalar) }

// IsGuess reports whether a string, a key or a number with this text is made up.
func (p Proposal) IsGuess(text string) bool { return p.trust[text] != Known }

// Needs reports whether the module reads, with no fallback, a key of that name which the type does not demand.
func (p Proposal) Needs(key string) bool { return p.usage.needs(key) }

// With returns p with those values of another proposal that fits holds for, each trusted as it is there.
func (p Proposal) With(other Proposal, fits func(cty.Value) bool) Proposal {
	p.Values = slices.Clip(p.Values)
	for _, value := range other.Values {
		if !fits(value) {
			continue
		}
		for _, text := range Scalars(value) {
			if other.IsGuess(text) && !p.IsGuess(text) {
				p.trust[text] = other.trust[text]
			}
		}
		p.Values = append(p.Values, value)
	}
	return p
}

// Scalars returns the text of each string, number and key in a value.
func Scalars(value cty.Value) (all []string) {
	switch {
	case value.IsNull() || value.Type() == cty.Bool:
	case value.Type() == cty.String:
		return []string{value.AsString()}
	case value.Type() == cty.Number:
		return []string{value.AsBigFloat().Text('f', -1)}
	default:
		for key, element := range value.Elements() {
			if value.Type().IsObjectType() || value.Type().IsMapType() {
				all = append(all, key.AsString())
			}
			all = append(all, Scalars(element)...)
		}
	}
	return all
}

// Propose returns a proposal for each root variable, by name. Base holds their values in an input that plans.
// Those of sensitive variables should be left out of it, since proposals borrow from it.
func Propose(config *forecast.Config, base map[string]cty.Value, random *rand.Rand) map[string]Proposal {
	variables := slices.DeleteFunc(slices.Clone(config.Sites), func(s *forecast.Site) bool { return s.Variable == nil || s.Parent != nil })
	usages, untold := map[string]*usage{}, map[string]bool{}
	for _, site := range variables {
		name := site.Labels[0]
		u := newUsage(name, site.Variable.Type)
		if value, given := base[name]; given {
			u.learn(value)
			u.learn(site.Variable.Default)
			u.learnDefaults(site.Variable.Optionals)
		}
		u.guesses = described(site.Literal("description"))
		usages[name], untold[name] = u, u.isShapeless() // whatever type the module's use of it then suggests
	}
	readModules(config.Tree, usages)

	proposals, strict := map[string]Proposal{}, isStrictAboutNull(variables)
	for _, site := range variables {
		name, v := site.Labels[0], site.Variable
		m := maker{random: random, trust: map[string]Trust{}}
		p := Proposal{Values: m.propose(usages[name], base[name]), trust: m.trust, usage: usages[name]}
		if v.Nullable && (usages[name].null || v.Default.IsNull() || site.Attrs["nullable"] != nil || strict && v.Default.IsKnown()) {
			p.Values = slices.Insert(p.Values, 0, cty.NullVal(cty.DynamicPseudoType))
		}
		if untold[name] || usages[name].isShapeless() {
			p.least = Dubious
		}
		proposals[name] = p
	}
	return proposals
}

// isStrictAboutNull reports whether a module sets nullable = false on most of the variables that could do with it,
// one aside. Then it means the rest to take null. In other modules nobody expects null to work.
func isStrictAboutNull(variables []*forecast.Site) bool {
	strict, lax := 0, 0
	for _, site := range variables {
		if v := site.Variable; !v.Nullable {
			strict++
		} else if v.Default.IsKnown() && !v.Default.IsNull() {
			lax++
		}
	}
	return strict > 0 && strict >= 2*(lax-1)
}
