package values

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// A maker makes the values of one variable, and remembers how far each string and number can be trusted.
type maker struct {
	random *rand.Rand
	trust  map[string]Trust
}

func (m maker) rate(trust Trust, values ...cty.Value) []cty.Value {
	for _, value := range values {
		for _, text := range Scalars(value) {
			// A number is too short to tell which attribute it came from, so it keeps its worst rating.
			if earlier, rated := m.trust[text]; !rated || trust < earlier != (value.Type() == cty.Number) {
				m.trust[text] = trust
			}
		}
	}
	return values
}

// known returns the values of a type that the module or the base input has for u.
func (m maker) known(u *usage, typ cty.Type) []cty.Value {
	all := slices.DeleteFunc(add(slices.Clone(u.examples), u.named...), func(v cty.Value) bool { return v.Type() != typ })
	return m.rate(Known, all...)
}

var empty = cty.StringVal("")

// scalar returns the nth ordinary value of a primitive type. As far as possible, each differs from those before it.
func (m maker) scalar(u *usage, typ cty.Type, n int) cty.Value {
	known := slices.DeleteFunc(m.known(u, typ), empty.RawEquals)
	switch {
	case n < len(known):
		return known[n]
	case typ == cty.Bool:
		return cty.BoolVal(n%2 == 0)
	case typ == cty.Number && len(known) > 0 && (len(u.named) == 0 || len(u.edges) > 0):
		return m.rate(Guessed, known[0].Add(cty.NumberIntVal(int64(n))))[0]
	case len(known) > 0 && (u.isChoice() || m.isClosed(u)):
		return known[n%len(known)]
	case typ == cty.Number && strings.HasSuffix(u.name, "port"):
		return m.rate(Guessed, cty.NumberIntVal(int64(8081+n)))[0]
	case typ == cty.Number:
		return m.rate(Guessed, cty.NumberIntVal(int64(1+n)))[0]
	}
	return m.guess(u, n)
}

func (maker) sample(u *usage, n int) string {
	return sample(u.form, append(slices.Clone(u.arguments), u.name), n)
}

// isChoice reports whether the module names several values for u, which are then likely to be all that it takes.
func (u *usage) isChoice() bool {
	return len(slices.DeleteFunc(slices.Clone(u.named), empty.RawEquals)) > 1
}

// isClosed reports whether u must have a form that nothing tells.
func (m maker) isClosed(u *usage) bool { return u.parsed && m.sample(u, 0) == "" }

// guess makes up the nth string for u.
func (m maker) guess(u *usage, n int) cty.Value {
	text, trust := m.sample(u, n), Guessed
	switch {
	case text != "":
	case len(u.guesses) > 0:
		text = u.guesses[n%len(u.guesses)] + strings.Repeat("1", n/len(u.guesses))
	default:
		text = madeUp(u.name, n)
	}
	if u.parsed && u.form == "" || u.form == "json" || u.loose && len(u.examples) == 0 {
		trust = Dubious
	}
	return m.rate(trust, cty.StringVal(text))[0]
}

// scalars returns the values of a primitive type that are worth trying.
func (m maker) scalars(u *usage, typ cty.Type) []cty.Value {
	if typ == cty.Bool {
		return []cty.Value{cty.False, cty.True}
	}
	all := m.known(u, typ)
	if typ == cty.Number {
		all = add(all, m.rate(Guessed, m.scalar(u, typ, 0), cty.Zero, cty.NumberIntVal(1), cty.NumberIntVal(2), cty.NumberIntVal(5))...)
		// Nobody writes -1 because a module asks whether something is at least 0.
		return add(all, m.rate(Guessed, slices.DeleteFunc(slices.Clone(u.edges), cty.NumberIntVal(-1).RawEquals)...)...)
	}
	if m.isClosed(u) {
		return all
	}
	all = add(all, m.scalar(u, typ, 0))
	if len(u.named) > 0 && !slices.ContainsFunc(all, func(v cty.Value) bool { return !slices.ContainsFunc(u.named, v.RawEquals) }) {
		other := m.guess(u, 0) // for the other side of the comparisons
		if all = add(all, other); u.isChoice() && len(u.guesses) == 0 {
			m.trust[other.AsString()] = Dubious
		}
	}
	if u.parsed {
		return all
	}
	for _, text := range u.guesses {
		all = add(all, m.rate(Guessed, cty.StringVal(text))...)
	}
	for _, size := range u.sizes {
		all = add(all, m.rate(Guessed, cty.StringVal(strings.Repeat("a", size)))...)
	}
	return all
}
