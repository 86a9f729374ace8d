package tfplan

import (
	"hash/maphash"
	"slices"
)

// An object is one that exists before the plan is applied.
type object struct {
	*Change
	traits []trait
	scope  scope // in the present round of matching
	taken  bool
}

// A want is an object that a plan asks for at an address.
type want struct {
	*Change
	traits  []trait
	carried []string  // attributes that are only copied from the object that is there now
	waits   bool      // an argument is unknown, so it may turn out to be anything
	alike   []*object // among these are all that meet it
}

func newObject(c *Change) *object {
	return &object{Change: c, traits: traitsOf(c.Address.Type, c.Before, nil)}
}

// newWant reads c against the arguments that its block sets. An update carries
// over computed attributes, and those say nothing about which object is meant.
func newWant(c *Change, config *document, arguments span) *want {
	w := &want{Change: c}
	for name, mask := range c.doc.members(c.After.unknown) {
		w.waits = w.waits || c.doc.touches(mask) && config.member(config.member(arguments, string(name)), "references") != span{}
	}
	if c.Action == Update && arguments != (span{}) {
		eachPair(c.Before, c.After, func(name string, before, after Value) {
			if config.member(arguments, name) == (span{}) && before.Equal(after) {
				w.carried = append(w.carried, name)
			}
		})
	}
	w.traits = traitsOf(c.Address.Type, c.After, w.carried)
	return w
}

// metBy reports whether o is what w asks for.
func (w *want) metBy(o *object) bool {
	for _, t := range w.traits {
		if _, found := slices.BinarySearch(o.traits, t); !found {
			return false
		}
	}
	met := true
	eachPair(o.Before, w.After, func(name string, have, wanted Value) {
		met = met && (slices.Contains(w.carried, name) || meets(have, wanted))
	})
	return met
}

func meets(have, wanted Value) bool {
	if wanted.Kind() == Unknown {
		return true
	}
	if have.Kind() < List && wanted.Kind() < List {
		return have.Equal(wanted) || isZero(have.doc, have.data) && isZero(wanted.doc, wanted.data)
	}
	// A list or an object may stand against nothing, but not against a plain value.
	met := (have.Kind() >= List || isZero(have.doc, have.data)) && (wanted.Kind() >= List || isZero(wanted.doc, wanted.data))
	eachPair(have, wanted, func(_ string, have, wanted Value) { met = met && meets(have, wanted) })
	haves, wanteds := have.Elements(), wanted.Elements()
	for i := range max(len(haves), len(wanteds)) {
		met = met && meets(elementAt(haves, i), elementAt(wanteds, i))
	}
	return met
}

// isZero reports whether s is one of the values that providers write for one another.
func isZero(d *document, s span) bool {
	if s == (span{}) {
		return true
	}
	switch string(d.bytes(s)) {
	case "null", "false", "0", `""`:
		return true
	default:
		return false
	}
}

// A trait is a hash of a string, number or bool in an object, and of the path to
// it. An object that meets a want has all of the want's traits.
type trait uint64

var traitSeed = maphash.MakeSeed()

func (t trait) with(text []byte) trait { return t*31 + trait(maphash.Bytes(traitSeed, text)) }

// traitsOf returns the sorted traits of v, an object of the given type, outside the attributes to skip.
func traitsOf(typ string, v Value, skip []string) []trait {
	var traits []trait
	root := trait(maphash.String(traitSeed, typ))
	for name, data := range v.doc.members(v.data) {
		if !slices.Contains(skip, string(name)) {
			v.doc.eachTrait(root.with(name), data, func(t trait) { traits = append(traits, t) })
		}
	}
	slices.Sort(traits)
	return traits
}

func (d *document) eachTrait(path trait, s span, visit func(trait)) {
	switch d.first(s) {
	case '{':
		for name, member := range d.members(s) {
			d.eachTrait(path.with(name), member, visit)
		}
	case '[':
		for element := range d.items(s) {
			path++
			d.eachTrait(path.with(nil), element, visit)
		}
	default:
		if !isZero(d, s) {
			visit(path.with(d.bytes(s)))
		}
	}
}

func elementAt(list []Value, i int) Value {
	if i < len(list) {
		return list[i]
	}
	return Value{}
}
