package tfexplore

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// maxShrinkPlans is the number of plans for shrinking one finding.
const maxShrinkPlans = 150

// reproduces returns a test of whether Terraform gives an input a fault with the cause c, as it does the known one.
// It does not plan an input that the forecast rules out, unless the forecast is wrong about the known one.
func (e *explorer) reproduces(ctx context.Context, known input, c cause) func(input) bool {
	limit, place, ofKnown := e.planner.plans+maxShrinkPlans, e.causes[c].place, e.space.forecast(known)
	needsBlock, needsFailure := c.kind != failedCheck && !ofKnown.Skips(place), c.kind == evaluation && ofKnown.Fails(place)
	return func(in input) bool {
		if ctx.Err() != nil || e.planner.plans >= limit || c.kind != rejection && e.space.isRejected(in) {
			return false
		}
		if f := e.space.forecast(in); needsBlock && f.Skips(place) || needsFailure && f.Passes(place) {
			return false
		}
		return slices.ContainsFunc(e.planAll(ctx, []input{in}), func(out outcome) bool {
			_, found := out.find(c)
			return found
		})
	}
}

// shrink returns a small input with the same fault as in, and whether it got to the end. Terraform has confirmed the fault.
func (e *explorer) shrink(ctx context.Context, in input, c cause) (_ input, whole bool) {
	before, fails := e.planner.plans, e.reproduces(ctx, in, c)
	small, confirmed := e.shrinkByForecast(in, c, fails)
	if !confirmed {
		small = e.space.simplest(fewest(narrow(e.smallestPlanned(in, c), e.causes[c].place, fails), fails), fails)
	}
	return fewest(small, fails), ctx.Err() == nil && e.planner.plans < before+maxShrinkPlans
}

// shrinkByForecast shrinks without planning, if the forecast can see the fault, and reports whether Terraform agrees.
// The result may fail at an earlier place instead. It then starts again, and keeps clear of that place.
func (e *explorer) shrinkByForecast(in input, c cause, fails func(input) bool) (_ input, confirmed bool) {
	const maxRounds = 3
	var earlier []forecast.Place
	foreseen := func(trial input) bool {
		f := e.space.forecast(trial)
		return f.Fails(e.causes[c].place) && !slices.ContainsFunc(earlier, f.Fails) && !e.space.isRejected(trial)
	}
	for round := 0; round < maxRounds && foreseen(in); round++ {
		small := e.space.simplest(fewest(in, foreseen), foreseen)
		if fails(small) {
			return small, true
		}
		for _, other := range e.planner.outcomes[e.space.key(small)].faults {
			if place := e.space.config.PlaceAt(other.file, other.line); !e.space.forecast(in).Fails(place) {
				earlier = append(earlier, place)
			}
		}
	}
	return nil, false
}

// smallestPlanned returns in, or a planned input that had the same fault with only some of its variables.
func (e *explorer) smallestPlanned(in input, c cause) input {
	smallest := in
	for _, key := range slices.Sorted(maps.Keys(e.planner.outcomes)) {
		out := e.planner.outcomes[key]
		if _, found := out.find(c); found && len(out.input) < len(smallest) && len(in.only(out.input.names())) == len(out.input) {
			smallest = out.input
		}
	}
	return smallest
}

// narrow returns the part of in that the failing attribute or its block refers to, if that fails too.
func narrow(in input, place forecast.Place, fails func(input) bool) input {
	for _, names := range [][]string{place.Inputs, place.BlockInputs} {
		if part := in.only(names); fails(part) {
			return part
		}
	}
	return in
}

// fewest returns a part of in that still fails, and from which no variable can be taken.
func fewest(in input, fails func(input) bool) input {
	const few = 4
	names := minimize(in.names(), func(kept []string) bool { return fails(in.only(kept)) })
	// A validation may tie two variables together, so that they can only go as a pair.
	for i := 0; i < len(names) && len(names) > 2 && len(names) <= few; i++ {
		for j := range i {
			if rest := in.only(slices.Concat(names[:j], names[j+1:i], names[i+1:])); fails(rest) {
				return fewest(rest, fails)
			}
		}
	}
	return in.only(names)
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

// simplest takes from each value of in the elements and attributes that it does not need in order to fail.
func (s *space) simplest(in input, fails func(input) bool) input {
	in = maps.Clone(in)
	for _, name := range in.names() {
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
