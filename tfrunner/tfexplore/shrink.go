package tfexplore

import (
	"context"
	"maps"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
)

// maxShrinkPlans is the number of plans for shrinking one finding.
const maxShrinkPlans = 150

// reproduces returns a test of whether Terraform gives an input a fault with the cause c, as it does the known one.
// It does not plan an input that the forecast rules out, unless the forecast is wrong about the known one.
func (e *explorer) reproduces(ctx context.Context, known inputs.Input, c cause) func(inputs.Input) bool {
	limit, place, ofKnown := e.result.Plans+maxShrinkPlans, e.causes[c].place, e.space.Forecast(known)
	needsBlock, needsFailure := c.kind != inputs.FailedCheck && !ofKnown.Skips(place), c.kind == inputs.Evaluation && ofKnown.Fails(place)
	return func(in inputs.Input) bool {
		if ctx.Err() != nil || e.result.Plans >= limit || c.kind != inputs.Rejection && e.space.IsRejected(in) {
			return false
		}
		if f := e.space.Forecast(in); needsBlock && f.Skips(place) || needsFailure && f.Passes(place) {
			return false
		}
		return e.gives(ctx, in, c)
	}
}

// gives reports whether Terraform gives an input a fault with the cause c.
func (e *explorer) gives(ctx context.Context, in inputs.Input, c cause) bool {
	return slices.ContainsFunc(e.planAll(ctx, []inputs.Input{in}), func(out outcome) bool {
		_, found := out.find(c)
		return found
	})
}

// shrink returns a small input with the same fault as in, and whether it got to the end. Terraform has confirmed the fault.
func (e *explorer) shrink(ctx context.Context, in inputs.Input, c cause) (_ inputs.Input, whole bool) {
	before, fails := e.result.Plans, e.reproduces(ctx, in, c)
	small, confirmed := e.shrinkByForecast(in, c, fails)
	if !confirmed {
		small = e.space.Simplest(inputs.Fewest(inputs.Narrow(e.smallestPlanned(in, c), e.causes[c].place, fails), fails), fails)
	}
	return inputs.Fewest(small, fails), ctx.Err() == nil && e.result.Plans < before+maxShrinkPlans
}

// shrinkByForecast shrinks without planning, if the forecast can see the fault, and reports whether Terraform agrees.
// The result may fail at an earlier place instead. It then starts again, and keeps clear of that place.
func (e *explorer) shrinkByForecast(in inputs.Input, c cause, fails func(inputs.Input) bool) (_ inputs.Input, confirmed bool) {
	const maxRounds = 3
	var earlier []forecast.Place
	foreseen := func(trial inputs.Input) bool {
		f := e.space.Forecast(trial)
		return f.Fails(e.causes[c].place) && !slices.ContainsFunc(earlier, f.Fails) && !e.space.IsRejected(trial)
	}
	for round := 0; round < maxRounds && foreseen(in); round++ {
		small := e.space.Simplest(inputs.Fewest(in, foreseen), foreseen)
		if fails(small) {
			return small, true
		}
		for _, other := range e.outcomes[e.space.Key(small)].faults {
			if place := e.config.PlaceAt(other.file, other.line); !e.space.Forecast(in).Fails(place) {
				earlier = append(earlier, place)
			}
		}
	}
	return nil, false
}

// smallestPlanned returns in, or a planned input that had the same fault with only some of its variables.
func (e *explorer) smallestPlanned(in inputs.Input, c cause) inputs.Input {
	smallest := in
	for _, key := range slices.Sorted(maps.Keys(e.outcomes)) {
		out := e.outcomes[key]
		if _, found := out.find(c); found && len(out.input) < len(smallest) && len(in.Only(out.input.Names())) == len(out.input) {
			smallest = out.input
		}
	}
	return smallest
}
