package values

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// A flow is one thing that an expression may evaluate to: a constant, part of an input, or a collection of flows.
type flow struct {
	constant *cty.Value

	input *usage
	via   transform

	built *collection
}

// A transform is what has been done to an input on its way.
type transform int

const (
	unchanged transform = iota
	measured            // its length was taken
	derived             // it went into a string, or through a function
)

// A collection is an object, a map or a list that the module builds.
type collection struct {
	members        map[string]flows
	keys, elements flows // those without a constant name
}

// flows is all that an expression may evaluate to, as far as can be told.
type flows []flow

func constant(value cty.Value) flows { return flows{{constant: &value}} }

func listOf(elements flows) flows { return flows{{built: &collection{elements: elements}}} }

// union joins flows, up to a number that keeps the analysis linear.
func union(all ...flows) (joined flows) {
	for _, f := range slices.Concat(all...) {
		if len(joined) < 4*maxNoted && !slices.Contains(joined, f) {
			joined = append(joined, f)
		}
	}
	return joined
}

// inputs returns the parts of inputs that arrive by way of one of the transforms.
func (fs flows) inputs(via ...transform) (all []*usage) {
	for _, f := range fs {
		if f.input != nil && slices.Contains(via, f.via) {
			all = append(all, f.input)
		}
	}
	return all
}

func (fs flows) constants() (all []cty.Value) {
	for _, f := range fs {
		if f.constant != nil {
			all = append(all, *f.constant)
		}
	}
	return all
}

func (fs flows) through(via transform) (changed flows) {
	for _, u := range fs.inputs(unchanged, via) {
		changed = append(changed, flow{input: u, via: via})
	}
	return changed
}

// parts returns what the inputs and the built collections among fs have within them.
func (fs flows) parts(ofInput func(*usage) *usage, ofBuilt func(*collection) flows) (all flows) {
	for _, f := range fs {
		if f.built != nil {
			all = union(all, ofBuilt(f.built))
		} else if f.input != nil && f.via == unchanged && !f.input.typ.IsPrimitiveType() {
			all = union(all, flows{{input: ofInput(f.input)}})
		}
	}
	return all
}

func (fs flows) member(name string, needed bool) flows {
	return fs.parts(func(u *usage) *usage {
		member := u.member(name)
		member.needed = member.needed || needed
		return member
	}, func(c *collection) flows { return union(c.members[name], c.elements) })
}

func (fs flows) elements() flows {
	return fs.parts((*usage).anyElement, func(c *collection) flows {
		all := []flows{c.elements}
		for _, name := range slices.Sorted(maps.Keys(c.members)) {
			all = append(all, c.members[name])
		}
		return union(all...)
	})
}

func (fs flows) keys() flows {
	return fs.parts((*usage).anyKey, func(c *collection) flows {
		all := []flows{c.keys}
		for _, name := range slices.Sorted(maps.Keys(c.members)) {
			all = append(all, constant(cty.StringVal(name)))
		}
		return union(all...)
	})
}

// index returns the elements of fs at key, and notes what that says of both. Needed means that there is no fallback.
func (fs flows) index(key flows, needed bool) flows {
	if names := key.constants(); len(key) == 1 && len(names) == 1 && !names[0].IsNull() && names[0].Type() == cty.String {
		return fs.member(names[0].AsString(), needed)
	}
	for _, table := range fs.inputs(unchanged) {
		if len(key.inputs(unchanged)) > 0 && table.key != nil && len(table.key.examples) > 0 && !slices.Contains(key.inputs(unchanged), table.key) {
			table.table = true
			for _, name := range table.key.examples {
				equate(key, constant(name))
			}
		}
	}
	keys := fs.keys()
	equate(key, keys)
	if needed {
		slices.DeleteFunc(slices.Clone(key), func(f flow) bool { return slices.Contains(keys, f) }).parse("")
	}
	return fs.elements()
}

// parse notes that the module takes the values apart. Form says as what, if that is known.
func (fs flows) parse(form string) {
	for _, f := range fs {
		if f.input != nil && f.via != measured {
			if f.input.parsed = true; f.via == unchanged && form != "" {
				f.input.form = form
			}
		}
	}
}

// equate notes that the module compares a with b.
func equate(a, b flows) {
	for _, sides := range [][2]flows{{a, b}, {b, a}} {
		for _, value := range sides[1].constants() {
			for _, u := range sides[0].inputs(unchanged) {
				u.compare(value)
			}
			sides[0].measure(value)
		}
	}
}

// measure notes that the module compares lengths with limit.
func (fs flows) measure(limit cty.Value) {
	if limit.IsNull() || limit.Type() != cty.Number {
		return
	}
	if n, _ := limit.AsBigFloat().Int64(); n > 0 && n < maxSize {
		for _, u := range fs.inputs(measured) {
			u.sizes = append(u.sizes, int(n), int(n)+1)
		}
	}
}

// bound notes that the module asks whether fs lies beyond limits: above them if step is 1, and below if it is -1.
func (fs flows) bound(limits flows, step int64, inclusive bool) {
	for _, limit := range limits.constants() {
		if limit.IsNull() || limit.Type() != cty.Number {
			continue
		}
		fs.measure(limit)
		inside, outside := limit.Add(cty.NumberIntVal(step)), limit
		if inclusive {
			inside, outside = limit, limit.Subtract(cty.NumberIntVal(step))
		}
		for _, u := range fs.inputs(unchanged) {
			u.compare(inside)
			u.edges = add(u.edges, outside)
		}
	}
}
