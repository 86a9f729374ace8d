package inputs

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs/values"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// borrow adds to the proposals those for another version of the module, which may test for values that this one does
// not name. It leaves out what could hold a key that only the other version reads.
func (s *Space) borrow(proposals map[string]values.Proposal, other *forecast.Config, public map[string]cty.Value, random *rand.Rand) {
	if other == nil {
		return
	}
	theirs, borrowed := map[string]cty.Type{}, map[string]cty.Value{}
	for _, site := range other.Sites {
		if name := site.Labels; site.Variable != nil && site.Parent == nil && s.byName[name[0]] != nil {
			if theirs[name[0]] = site.Variable.Type; site.Variable.Type.Equals(s.byName[name[0]].Type) && public[name[0]] != cty.NilVal {
				borrowed[name[0]] = public[name[0]]
			}
		}
	}
	for name, proposal := range values.Propose(other, borrowed, random) {
		if v := s.byName[name]; v != nil {
			closed := v.Type.Equals(theirs[name]) && !v.Type.HasDynamicTypes() && !v.Type.IsMapType()
			proposals[name] = proposals[name].With(proposal, func(value cty.Value) bool {
				return closed && !value.IsNull() || value.Type().IsPrimitiveType() && (v.Type.IsPrimitiveType() || s.base[name].Type().IsPrimitiveType())
			})
		}
	}
}

// With returns in with another input laid over it.
func (in Input) With(other Input) Input {
	both := Input{}
	maps.Copy(both, in)
	maps.Copy(both, other)
	return both
}

// Required returns a value for each variable that has none in the base.
func (s *Space) Required() Input {
	in := Input{}
	for name, value := range s.base {
		if !value.IsKnown() {
			in[name] = s.Example(name)
		}
	}
	return in
}

// Example returns the plainest value for a variable that has something in it, if there is one.
func (s *Space) Example(name string) cty.Value {
	v, example := s.byName[name], cty.NullVal(cty.DynamicPseudoType)
	if v.Type == cty.String && !slices.ContainsFunc(v.choices[1:], func(c *choice) bool { return !c.banned }) {
		return cty.StringVal("demo") // a validation may only have found the made-up names too long
	}
	for _, c := range v.choices[1:] {
		if !c.banned && !isBlank(c.value) {
			return c.value
		} else if !c.banned && example.IsNull() {
			example = c.value
		}
	}
	return example
}

func isBlank(value cty.Value) bool {
	return value.IsNull() || value.RawEquals(cty.StringVal("")) || value.RawEquals(cty.Zero) || value.CanIterateElements() && value.LengthInt() == 0
}

// Around returns the space whose base is in, and in which a search varies only the named variables and aims only at the sites.
func (s *Space) Around(in Input, names []string, sites []*forecast.Site) *Space {
	around := *s
	around.base = Input(s.base).With(in)
	around.variables = slices.DeleteFunc(slices.Clone(s.variables), func(v *variable) bool { return !slices.Contains(names, v.name) })
	around.blocks = slices.DeleteFunc(slices.Clone(s.blocks), func(g gate) bool { return !slices.Contains(sites, g.site) })
	return &around
}

// Offer makes the values of an input that someone has written the first choices of their variables.
func (s *Space) Offer(in Input) {
	for _, name := range in.Names() {
		v := s.byName[name]
		if slices.ContainsFunc(v.choices, func(c *choice) bool { return v.key(c.value) == v.key(in[name]) }) {
			continue
		}
		if v.choices = slices.Insert(v.choices, 1, &choice{value: in[name]}); len(v.choices) == 2 {
			s.variables = append(s.variables, v)
		}
	}
}

// corrected is [Space.Correct], and returns in with the same corrections.
func (s *Space) corrected(in Input, summary, detail string) Input {
	own, corrected := map[string]*choice{}, Input{}
	for name, value := range in {
		own[name] = &choice{value: value}
		s.byName[name].choices = append(s.byName[name].choices, own[name])
	}
	s.Correct(in, KindOf(summary, detail), summary, detail)
	for name, c := range own {
		v := s.byName[name]
		v.choices, corrected[name] = v.choices[:len(v.choices)-1], c.value
	}
	return corrected
}

// Mend returns in with what Terraform's complaint says of the named variables put right, or else with another value for
// one of them that keep holds for. It prefers to fill in one that the complaint names. Failing both, it returns in.
func (s *Space) Mend(in Input, names []string, summary, detail string, random *rand.Rand, keep func(Input) bool) Input {
	const tries = 32
	if corrected := in.With(s.corrected(in.Only(names), summary, detail)); s.Key(corrected) != s.Key(in) {
		return corrected
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.byName[name] == nil || len(s.byName[name].choices) < 2 })
	blank := func(name string) bool { return isBlank(s.valueOf(in, name)) }
	for _, better := range []func(string) bool{func(name string) bool { return strings.Contains(summary+" "+detail, name) }, blank, func(name string) bool { return in.SetsAny([]string{name}) }} {
		if fewer := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !better(name) }); len(fewer) > 0 {
			names = fewer
		}
	}
	fits := func(trial Input) bool { return s.Key(trial) != s.Key(in) && !s.IsRejected(trial) && keep(trial) }
	for i := 0; i < len(names) && strings.HasPrefix(summary, "Missing required"); i++ {
		name, choices := names[i], s.byName[names[i]].choices
		for _, k := range random.Perm(len(choices)) {
			if trial := in.With(Input{name: choices[k].value}); !choices[k].banned && supplies(trial[name], detail) && fits(trial) {
				return trial
			}
		}
	}
	for try := 0; try < tries && len(names) > 0; try++ {
		name := names[random.IntN(len(names))]
		v, trial := s.byName[name], in.With(nil)
		switch c := v.choices[random.IntN(len(v.choices))]; {
		case blank(name) && try < tries/2:
			trial[name] = s.Example(name)
		case c.banned || !c.value.IsKnown():
		case c == v.choices[0]:
			delete(trial, name)
		default:
			trial[name] = c.value
		}
		if fits(trial) {
			return trial
		}
	}
	return in
}

// supplies reports whether a value is an object with an attribute that a complaint names, or holds only such objects.
func supplies(value cty.Value, complaint string) bool {
	if !value.IsKnown() || isBlank(value) || !value.CanIterateElements() {
		return false
	}
	words, c := strings.FieldsFunc(complaint, func(r rune) bool { return strings.ContainsRune(" ,\"`", r) }), takeApart(value)
	for i, name := range c.names {
		if slices.Contains(words, name) && !isBlank(c.parts[i]) {
			return true
		}
	}
	return !slices.ContainsFunc(c.parts, func(part cty.Value) bool { return !supplies(part, complaint) })
}

// edges are the values at which a new validation or a narrower type is likely to differ from the old.
var edges = slices.Concat([]cty.Value{
	cty.NullVal(cty.DynamicPseudoType), cty.StringVal(""), cty.StringVal("My_Name.1"), cty.StringVal(strings.Repeat("a", 60)),
	cty.Zero, cty.NumberFloatVal(1.5), cty.StringVal(strings.Repeat("a", 300)),
}, probes)

// Seek returns a small new input that has the site, if that is not nil, and that wanted holds for. It varies the named
// variables, and plans nothing. With odd set it also tries values that few would write. It returns nil if it finds none.
func (s *Search) Seek(site *forecast.Site, names []string, odd bool, wanted func(Input) bool) Input {
	const tries = 48
	fits := func(in Input) bool { return wanted(in) && !s.made[s.Key(in)] && !s.IsAvoided(in) }
	start, variables := Input{}, s.varying(names)
	if site != nil && !s.reach(start, gate{site, s.config.Inputs(site)}, nil) {
		return nil
	}
	trials := []Input{start}
	for _, trust := range []values.Trust{values.Known, values.Guessed} {
		for _, v := range variables {
			for _, c := range v.choices[1:] {
				if !c.banned && min(c.trust, values.Guessed) == trust {
					trials = append(trials, start.With(Input{v.name: c.value}))
				}
			}
		}
	}
	for range min(tries, tries*len(variables)/4) {
		trials = append(trials, s.scatter(start.With(nil), variables, s.random.Float64()))
	}
	for _, name := range names {
		for _, value := range edges {
			if v := s.byName[name]; odd && v != nil && (value.IsNull() && v.Nullable || v.Convert(value).Type() == value.Type() && v.Convert(value).IsKnown()) {
				trials = append(trials, start.With(Input{name: value}))
			}
		}
	}
	for _, in := range trials {
		if wanted(in) && s.repair(in, nil) && fits(in) {
			return s.Simplest(Fewest(in, fits), fits)
		}
	}
	return nil
}

// Take notes that an input which Next did not make has been tried.
func (s *Search) Take(in Input) { s.made[s.Key(in)] = true }
