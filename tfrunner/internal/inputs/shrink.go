package inputs

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// Narrow returns the part of in that the failing attribute or its block refers to, if that fails too.
func Narrow(in Input, place forecast.Place, fails func(Input) bool) Input {
	for _, names := range [][]string{place.Inputs, place.BlockInputs} {
		if part := in.Only(names); fails(part) {
			return part
		}
	}
	return in
}

// Fewest returns a part of in that still fails, and from which no variable can be taken.
func Fewest(in Input, fails func(Input) bool) Input {
	const few = 4
	names := minimize(in.Names(), func(kept []string) bool { return fails(in.Only(kept)) })
	// A validation may tie two variables together, so that they can only go as a pair.
	for i := 0; i < len(names) && len(names) > 2 && len(names) <= few; i++ {
		for j := range i {
			if rest := in.Only(slices.Concat(names[:j], names[j+1:i], names[i+1:])); fails(rest) {
				return Fewest(rest, fails)
			}
		}
	}
	return in.Only(names)
}

// minimize takes items away while enough holds for the rest: large stretches first, and at last any single one.
func minimize[T any](items []T, enough func([]T) bool) []T {
	for size := max(1, len(items)/2); len(items) > 0; {
		before := len(items)
		for end := len(items); end > 0; end -= size {
			if rest := slices.Concat(items[:max(0, end-size)], items[end:]); enough(rest) {
				items = rest
			}
		}
		if size == 1 && len(items) == before {
			break
		}
		size = max(1, min(size, len(items))/2)
	}
	return items
}

// Simplest takes from each value of in the elements and attributes that it does not need in order to fail.
func (s *Space) Simplest(in Input, fails func(Input) bool) Input {
	in = maps.Clone(in)
	for _, name := range in.Names() {
		valid := func(value cty.Value) bool { return s.byName[name].Convert(value).IsWhollyKnown() }
		in[name] = simplify(in[name], s.base[name], valid, func(value cty.Value) bool {
			trial := maps.Clone(in)
			trial[name] = value
			return fails(trial)
		})
	}
	return in
}

// simplify returns a smaller value that is valid and still fails. Its scalars go back to those of base if they can.
func simplify(value, base cty.Value, valid, fails func(cty.Value) bool) cty.Value {
	if value.IsNull() || !value.CanIterateElements() {
		if base != cty.NilVal && !base.IsNull() && base.Type().IsPrimitiveType() && !forecast.Same(value, base) && valid(base) && fails(base) {
			return base
		}
		return value
	}
	c := takeApart(value)
	var inBase map[string]cty.Value
	if c.names != nil && base != cty.NilVal && !base.IsNull() && (base.Type().IsObjectType() || base.Type().IsMapType()) {
		inBase = base.AsValueMap()
	}
	// To drop an entry that a map has in the base too would be a step away from the base.
	settled := func(i int) bool {
		if inBase == nil || !base.Type().IsMapType() {
			return false
		}
		entry, has := inBase[c.names[i]]
		return has && forecast.Same(c.parts[i], entry)
	}
	optional := slices.DeleteFunc(slices.Clone(c.present), func(i int) bool { return settled(i) || !valid(c.without([]int{i}, nil).value()) })
	kept := minimize(optional, func(kept []int) bool { return fails(c.without(optional, kept).value()) })
	c = c.without(optional, kept)
	for _, i := range slices.DeleteFunc(slices.Clone(c.present), settled) {
		within := func(test func(cty.Value) bool) func(cty.Value) bool {
			return func(part cty.Value) bool { return test(c.with(i, part).value()) }
		}
		var basePart cty.Value
		if inBase != nil {
			basePart = inBase[c.names[i]]
		}
		c = c.with(i, simplify(c.parts[i], basePart, within(valid), within(fails)))
	}
	return c.value()
}

// A composite is a list or an object whose parts can be replaced or left out.
type composite struct {
	names   []string // nil for a list
	parts   []cty.Value
	present []int
}

func takeApart(value cty.Value) (c composite) {
	named := value.Type().IsObjectType() || value.Type().IsMapType()
	if named {
		c.names = []string{}
	}
	for key, part := range value.Elements() {
		if c.present, c.parts = append(c.present, len(c.parts)), append(c.parts, part); named {
			c.names = append(c.names, key.AsString())
		}
	}
	return c
}

func (c composite) with(i int, part cty.Value) composite {
	c.parts = slices.Clone(c.parts)
	c.parts[i] = part
	return c
}

// without leaves out some parts, other than those to keep.
func (c composite) without(parts, keep []int) composite {
	c.present = slices.DeleteFunc(slices.Clone(c.present), func(i int) bool { return slices.Contains(parts, i) && !slices.Contains(keep, i) })
	return c
}

func (c composite) value() cty.Value {
	var elements []cty.Value
	members := map[string]cty.Value{}
	for _, i := range c.present {
		if elements = append(elements, c.parts[i]); c.names != nil {
			members[c.names[i]] = c.parts[i]
		}
	}
	if c.names == nil {
		return cty.TupleVal(elements)
	}
	return cty.ObjectVal(members)
}
