package tfplan

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// An object is one that exists before the plan is applied.
type object struct {
	*Change
	hashes   []valueHash
	declared bool  // its block is still in the configuration
	scope    scope // in the present round of matching
	paired   bool
}

// A target is what a plan asks for at an address, and so where an object might move to.
type target struct {
	*Change
	arguments  Value // an object with a member for each that its block sets; absent if the plan has no configuration
	hashes     []valueHash
	computed   []string  // attributes that are only copied from the object that is there now
	omitted    []string  // what a create leaves out; if that is a list or a nested block, the cloud may have filled it in
	hasUnknown bool      // an argument is unknown, so it may turn out to be anything
	candidates []*object // every object that matches it is among these
}

func newObject(c *Change, declared bool) *object {
	return &object{Change: c, declared: declared, hashes: valueHashes(c.Address.Type, c.Before, nil)}
}

// newTarget reads c against the arguments that its block sets. An update carries
// over computed attributes, and those say nothing about which object is meant.
func newTarget(c *Change, set Value) *target {
	t, config, arguments := &target{Change: c, arguments: set}, set.doc, set.data
	for name, mask := range c.doc.members(c.After.unknown) {
		t.hasUnknown = t.hasUnknown || c.doc.touches(mask) && config.member(config.member(arguments, string(name)), "references") != span{}
	}
	if c.Action == Update && arguments != (span{}) {
		eachPair(c.Before, c.After, func(name string, before, after Value) {
			if config.member(arguments, name) == (span{}) && before.Equal(after) {
				t.computed = append(t.computed, name)
			}
		})
	}
	if c.Action == Create && arguments != (span{}) {
		for name, value := range c.doc.members(c.After.data) {
			empty := c.doc.first(value) == '[' && c.doc.next(value.start+1) == span{}
			if c.doc.first(value) == 'n' || empty && config.member(arguments, string(name)) == (span{}) {
				t.omitted = append(t.omitted, string(name))
			}
		}
	}
	t.hashes = valueHashes(c.Address.Type, c.After, t.computed)
	return t
}

// matches reports whether o has every known attribute that t asks for.
func (t *target) matches(o *object, l leniency) bool {
	if l == withEdits {
		return t.resembles(o)
	}
	for _, h := range t.hashes {
		if _, found := slices.BinarySearch(o.hashes, h); !found {
			return false
		}
	}
	same := true
	eachPair(o.Before, t.After, func(name string, have, wanted Value) {
		filledIn := l >= withOmitted && have.Kind() == List && slices.Contains(t.omitted, name)
		same = same && (filledIn || slices.Contains(t.computed, name) || valuesMatch(have, wanted))
	})
	return same
}

// resembles reports whether o has the arguments that name t or, if none does, most of those that t's block sets.
// An argument names an object if it is called "name", or is the last part of the object's id.
func (t *target) resembles(o *object) bool {
	id, named, lead := "/"+strings.ReplaceAll(o.Before.At("id").text(), ":", "/"), false, 0
	for _, argument := range t.arguments.fields() {
		key := tfaddr.Name(argument.name)
		have, wanted := o.Before.child(key), t.After.child(key)
		names := have.text() != "" && (argument.name == "name" || strings.HasSuffix(id, "/"+have.text()))
		switch {
		case !wanted.IsKnown() || have.isNothing() && wanted.isNothing():
		case valuesMatch(have, wanted):
			named, lead = named || names, lead+1
		case names:
			return false
		default:
			lead--
		}
	}
	return named || lead > 0
}

func valuesMatch(have, wanted Value) bool {
	if wanted.Kind() == Unknown {
		return true
	}
	if have.Kind() < List && wanted.Kind() < List {
		return have.Equal(wanted) || isZero(have.doc, have.data) && isZero(wanted.doc, wanted.data)
	}
	// A list or an object may stand against nothing, but not against a plain value.
	same := (have.Kind() >= List || isZero(have.doc, have.data)) && (wanted.Kind() >= List || isZero(wanted.doc, wanted.data))
	eachPair(have, wanted, func(_ string, have, wanted Value) { same = same && valuesMatch(have, wanted) })
	haveList, wantedList := have.Elements(), wanted.Elements()
	for i := range max(len(haveList), len(wantedList)) {
		same = same && valuesMatch(elementAt(haveList, i), elementAt(wantedList, i))
	}
	return same
}

// isZero reports whether s is absent, null, false, 0 or "". Providers do not keep these apart.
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

// A valueHash is a hash of a string, number or bool in an object, and of the path to
// it. An object that matches a target has all of the target's hashes.
type valueHash uint64

var hashSeed = maphash.MakeSeed()

func (h valueHash) with(text []byte) valueHash {
	return h*31 + valueHash(maphash.Bytes(hashSeed, text))
}

// valueHashes returns the sorted hashes of v, an object of the given type, outside the attributes to skip.
func valueHashes(typ string, v Value, skip []string) []valueHash {
	var hashes []valueHash
	root := valueHash(maphash.String(hashSeed, typ))
	for name, data := range v.doc.members(v.data) {
		if !slices.Contains(skip, string(name)) {
			v.doc.eachHash(root.with(name), data, func(h valueHash) { hashes = append(hashes, h) })
		}
	}
	slices.Sort(hashes)
	return hashes
}

func (d *document) eachHash(path valueHash, s span, visit func(valueHash)) {
	switch d.first(s) {
	case '{':
		for name, member := range d.members(s) {
			d.eachHash(path.with(name), member, visit)
		}
	case '[':
		for element := range d.items(s) {
			path++
			d.eachHash(path.with(nil), element, visit)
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
